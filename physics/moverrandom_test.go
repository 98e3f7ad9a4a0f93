package physics_test

import (
	"encoding/binary"
	"hash/fnv"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// moverDice makes random worlds. Coarse dice give only quarters, so that contacts often tie.
type moverDice struct {
	*rand.Rand
	coarse bool
}

func moverDiceOf(seed uint64) moverDice {
	return moverDice{rand.New(rand.NewPCG(seed, 1)), seed%2 == 0}
}

func (d moverDice) pick(count int64) int64 { return int64(d.Uint64() >> 1 % uint64(count)) }

func (d moverDice) between(least, most fixed.Q32) fixed.Q32 {
	x := fixed.Q32(d.pick(int64(most - least)))
	if d.coarse {
		x -= x % (fixed.One / 4)
	}
	return least + x
}

func (d moverDice) point(reach fixed.Q32) fixed.Vec2 {
	return fixed.Vec2{X: d.between(-reach, reach), Y: d.between(-reach, reach)}
}

func moverFlip(v fixed.Vec2) fixed.Vec2 { return fixed.Vec2{X: -v.X, Y: v.Y} }

// moverFlipAll mirrors an outline, and keeps its solid side.
func moverFlipAll(points []fixed.Vec2) (flipped []fixed.Vec2) {
	for _, p := range slices.Backward(points) {
		flipped = append(flipped, moverFlip(p))
	}
	return flipped
}

// bodies returns a random body and its mirror image.
func (d moverDice) bodies() (b, image physics.Body) {
	const one = fixed.One
	b = physics.Body{Kind: physics.Static, Pos: d.point(6 * one), OneWay: d.pick(5) == 0}
	if d.pick(3) == 0 {
		b.Kind, b.Vel = physics.Kinematic, d.point(2*one).Scale(fixed.FromInt64(d.pick(3)))
	}
	kind := d.pick(6)
	if kind != 0 && d.pick(3) == 0 {
		b.Angle = d.between(-3*one, 3*one)
		b.Spin = b.Vel.Y / 2
	}
	image = b
	image.Pos, image.Vel, image.Angle, image.Spin = moverFlip(b.Pos), moverFlip(b.Vel), -b.Angle, -b.Spin
	width, height := d.between(one/4, 2*one), d.between(one/4, 2*one)
	switch kind {
	case 0:
		b.Shape, image.Shape = d.tiles(4)
		image.Pos.X -= 4 * one
	case 1:
		b.Shape, image.Shape = physics.Circle(width), physics.Circle(width)
	case 2:
		end := d.point(2 * one).Add(xy(3, 0))
		b.Shape, image.Shape = physics.Capsule(end, fixed.Vec2{}, width/2), physics.Capsule(fixed.Vec2{}, moverFlip(end), width/2)
	case 3:
		corners := []fixed.Vec2{{X: -width}, {X: width}, {X: d.between(-one, one), Y: height}}
		flipped := moverFlipAll(corners)
		b.Shape, image.Shape = physics.Polygon(corners...), physics.Polygon(flipped[1], flipped[2], flipped[0])
	case 4:
		var points []fixed.Vec2
		for i := range 6 {
			points = append(points, fixed.Vec2{X: fixed.FromInt(i - 3), Y: d.between(-height, height)})
		}
		b.Shape, image.Shape = physics.Chain(points...), physics.Chain(moverFlipAll(points)...)
	default:
		b.Shape, image.Shape = physics.Box(width, height), physics.Box(width, height)
	}
	return b, image
}

func (d moverDice) tiles(size int) (tiles, image physics.Shape) {
	images := [...]physics.Tile{physics.Empty, physics.Solid, physics.Platform, physics.SlopeDown, physics.SlopeUp, physics.CeilingDown, physics.CeilingUp}
	cells, flipped := make([]physics.Tile, size*size), make([]physics.Tile, size*size)
	for i := range cells {
		cells[i] = physics.Tile(max(d.pick(10)-3, 0))
		flipped[i/size*size+size-1-i%size] = images[cells[i]]
	}
	return physics.TileMap(size, size, fixed.One, cells), physics.TileMap(size, size, fixed.One, flipped)
}

// moverPlayMirrored plays a random world and its mirror image, whose bodies are added in another order. It calls visit after each tick.
func moverPlayMirrored(t *testing.T, seed uint64, visit func(m *physics.Mover)) {
	d := moverDiceOf(seed)
	room := physics.Body{Kind: physics.Static, Shape: physics.Loop(moverPoints(-8, -7, 8, -7, 8, 9, -8, 9)...)}
	bodies, images := []physics.Body{room}, []physics.Body{room}
	for range 12 {
		b, image := d.bodies()
		bodies, images = append(bodies, b), append(images, image)
		if seed%4 == 0 && len(bodies) < 12 { // The world is partly its own mirror image.
			bodies, images = append(bodies, image), append(images, b)
		}
	}
	left, right := onEarth(t), onEarth(t)
	imageOf := map[kernel.Entity]kernel.Entity{}
	var ids []kernel.Entity
	for _, b := range bodies {
		ids = append(ids, left.add(b))
	}
	for _, i := range d.Perm(len(images)) {
		imageOf[ids[i]] = right.add(images[i])
	}
	m := physics.Mover{HalfWidth: d.between(q(0.25), q(0.75)), HalfHeight: d.between(q(0.25), q(1.25)), MaxSlope: d.between(q(0.25), q(1.4))}
	image := m
	var speed fixed.Q32
	for tick := range 150 {
		if tick%50 == 0 {
			m.Pos = d.point(6 * fixed.One)
			m.Pos.X *= fixed.Q32(d.pick(2))
			image.Pos = moverFlip(m.Pos)
		}
		if tick%10 == 0 {
			speed = d.between(q(-15), q(15)) * [...]fixed.Q32{0, 0, 1, 1, 1, 20}[d.pick(6)]
			m.DropThrough = d.pick(8) == 0
		}
		m.Vel = fixed.Vec2{X: speed, Y: m.Vel.Y - fixed.Half}
		if m.Grounded && d.pick(20) == 0 {
			m.Vel.Y = 15 * fixed.One
		}
		image.Vel, image.DropThrough = moverFlip(m.Vel), m.DropThrough
		left.Step()
		right.Step()
		testkit.OK(t, m.Move(&left.World))
		testkit.OK(t, image.Move(&right.World))

		want := m
		want.Pos, want.Vel, want.GroundNormal, want.Wall = moverFlip(m.Pos), moverFlip(m.Vel), moverFlip(m.GroundNormal), -m.Wall
		want.Ground = imageOf[m.Ground]
		if m.Ground != 0 && left.Kind(m.Ground) == physics.Static && right.Kind(image.Ground) == physics.Static {
			want.Ground = image.Ground // Either of two static bodies with the same claim may be named.
		}
		if image != want {
			t.Fatalf("seed %d, tick %d: the mirror image is\n%+v, want\n%+v", seed, tick, image, want)
		}
		visit(&m)
	}
}

func TestMoverMirrorsToTheBit(t *testing.T) {
	seen := map[string]int{}
	for seed := range testkit.SeedCount(32, 4000) {
		moverPlayMirrored(t, seed, func(m *physics.Mover) {
			for what, happened := range map[string]bool{"ground": m.Grounded, "wall": m.Wall != 0, "ceiling": m.Ceiling, "crush": m.Crushed} {
				if happened {
					seen[what]++
				}
			}
		})
	}
	for _, what := range []string{"ground", "wall", "ceiling", "crush"} {
		if seen[what] < 50 {
			t.Errorf("only %d ticks had a %s", seen[what], what)
		}
	}
}

func TestMoverResultsNeverChange(t *testing.T) {
	sum := fnv.New64a()
	for seed := range uint64(20) {
		moverPlayMirrored(t, seed, func(m *physics.Mover) { testkit.OK(t, binary.Write(sum, binary.LittleEndian, m)) })
	}
	if got, want := sum.Sum64(), uint64(0xc2ac69180da30ff9); got != want {
		t.Errorf("the hash of the moves is %#x, want %#x", got, want)
	}
}

func TestMoverNeverEntersAStaticBodyAndComesToRest(t *testing.T) {
	for seed := range testkit.SeedCount(40, 2000) {
		d := moverDiceOf(seed)
		r := moverAt(t, 0, 14)
		r.solid(physics.Loop(moverPoints(-8, -7, 8, -7, 8, 19, -8, 19)...), 0, 0)
		for range 12 {
			b, _ := d.bodies()
			if b.Shape.MirrorX().Err() == nil { // It is convex, and so has no side that lets things through.
				r.add(physics.Body{Kind: physics.Static, Shape: b.Shape, Pos: b.Pos, Angle: b.Angle})
			}
		}
		for range 20 {
			speed := d.between(q(-12), q(12)).Float64() * [...]float64{0, 1, 1, 30}[d.pick(4)]
			r.m.Vel.Y += d.between(q(-20), q(10))
			for range 10 {
				r.run(1, speed)
				inside := r.Overlapping(physics.Placed{Shape: box(0.499, 0.999), Pos: r.m.Pos}, physics.Filter{}, nil)
				r.expect(len(inside) == 0 && !r.m.Crushed && r.m.Pos.X.Abs() < q(8) && r.m.Pos.Y > q(-7), "it is in the open")
			}
		}
		for _, speed := range []float64{0, 7, -7} {
			r.run(300, speed)
			r.expectStill(speed)
		}
	}
}

func TestMoverRefusesWhatIsOutOfRange(t *testing.T) {
	l := onEarth(t)
	for field, m := range map[string]physics.Mover{
		"HalfWidth": {HalfWidth: 1}, "HalfHeight": {HalfHeight: q(101)}, "MaxSlope": {MaxSlope: q(45)}, "StepHeight": {StepHeight: -1},
		"Snap": {Snap: q(101)}, "Push": {Push: -1}, "Mass": {Mass: -1}, "Pos": {Pos: xy(0, -2e6)}, "Body": {Body: l.addGround()},
	} {
		m.Vel = xy(1, 1)
		before := m
		if err := m.Move(&l.World); err == nil || !strings.Contains(err.Error(), "Mover."+field) || m != before {
			t.Errorf("a wrong %s gives %v and %+v", field, err, m)
		}
	}
	if new(physics.Mover).Move(new(physics.World)) == nil {
		t.Error("the zero World is accepted")
	}
}

func TestMoverWorksAtTheEndsOfItsRange(t *testing.T) {
	for _, rate := range []int{1, 1000} {
		for _, half := range []float64{0.011, 100} {
			l := newLab(t, physics.Config{TickRate: rate})
			l.add(physics.Body{Kind: physics.Static, Shape: box(700, 700), Pos: xy(999_000, -999_700)})
			m := physics.Mover{HalfWidth: q(half), HalfHeight: q(half), MaxSlope: fixed.FromDegrees(q(85)), Pos: xy(999_000, -999_000+half)}
			for range rate {
				m.Vel = xy(300, -0.01)
				testkit.OK(t, m.Move(&l.World))
			}
			nearXY(t, "the mover", m.Pos, 999_300, -999_000+half, 1e-3)
		}
	}
}

// moverStage has a mover on a slope of a tile map, with platforms and a crate.
func moverStage(tb testing.TB) *moverRig {
	r := moverAt(tb, 2, 3)
	r.solid(moverTiles("#    ---     #", "#            #", "#            #", "#   /#`      #", "##############"), 0, 0)
	r.add(physics.Body{Kind: physics.Kinematic, Shape: box(1, 0.1), Pos: xy(7, 5.5), Spin: q(0.1)})
	r.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(10, 1.5)})
	r.addBody()
	r.run(30, 4)
	return r
}

func (r *moverRig) pace() {
	if r.m.Wall != 0 || r.m.Vel.X == 0 {
		r.m.Vel.X = q(6) * fixed.Q32(1-2*max(r.m.Wall, 0))
	}
	r.m.Vel.Y -= fixed.Half
	if err := r.m.Move(&r.World); err != nil {
		r.tb.Fatal(err)
	}
}

func TestAMoverAndWorldOfAnyBytesNeitherPanicNorHang(t *testing.T) {
	moves := 0
	for seed := range testkit.SeedCount(300, 30_000) {
		d, r := moverDiceOf(seed), moverStage(t)
		damage(d.Rand, reflect.ValueOf(&r.World).Elem(), []int{3, 15, 80, 400}[seed%4])
		damage(d.Rand, reflect.ValueOf(&r.m).Elem(), 15)
		for range 5 {
			if r.m.Move(&r.World) != nil {
				break
			}
			moves++
			r.expect(max(r.m.Pos.X.Abs(), r.m.Pos.Y.Abs()) <= physics.MaxPosition, "it stays in range")
			r.m.Vel = d.point(physics.MaxSpeed)
		}
	}
	if moves < 300 {
		t.Errorf("only %d moves were made", moves)
	}
}

func TestAMoversWeightDoesNotAllocate(t *testing.T) {
	r := moverAt(t, 1, 3)
	r.m.Mass = q(20)
	r.addBody()
	beam := r.addSeesaw(true)
	testkit.NoAllocs(t, func() {
		r.run(5, 1)
		r.run(5, -1)
	})
	r.expect(r.m.Ground == beam && r.Angle(beam) < 0, "it weighs on the beam")
}

func TestMoverDoesNotAllocate(t *testing.T) {
	r := moverStage(t)
	allocations := testing.AllocsPerRun(1, func() {
		for range 200 {
			r.pace()
		}
	})
	if allocations != 0 {
		t.Errorf("200 moves allocate %v times", allocations)
	}
}

func BenchmarkMover(b *testing.B) {
	r := moverStage(b)
	b.ReportAllocs()
	for b.Loop() {
		r.pace()
	}
}
