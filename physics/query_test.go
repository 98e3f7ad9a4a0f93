package physics_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

func randomShape(r *rand.Rand) physics.Shape {
	size := func() float64 { return 0.1 + r.Float64() }
	switch r.IntN(5) {
	case 0:
		return circle(size())
	case 1:
		return physics.Capsule(xy(-size(), 0), xy(size(), 0), q(size()/2))
	case 2:
		return box(size(), size()).Rounded(q(size() / 4))
	case 3:
		return physics.Polygon(xy(-size(), -size()), xy(size(), -0.1), xy(0, size()))
	}
	return box(size(), size())
}

func randomPlaced(r *rand.Rand, spread float64) physics.Placed {
	return physics.Placed{Shape: randomShape(r), Pos: xy(spread*r.NormFloat64(), spread*r.NormFloat64()), Angle: q(float64(r.IntN(3)) * 7 * r.Float64())}
}

// gapInFloats is the reference: the greatest separation of two outlines over many directions.
func gapInFloats(a, b physics.Outline) float64 {
	reach := func(o physics.Outline, x, y float64) float64 {
		most := math.Inf(-1)
		for _, p := range o.Points[:o.Count] {
			most = max(most, x*p.X.Float64()+y*p.Y.Float64())
		}
		return most + o.Radius.Float64()
	}
	gap := math.Inf(-1)
	for i := range 4000 {
		y, x := math.Sincos(float64(i) * math.Pi / 2000)
		gap = max(gap, -reach(a, x, y)-reach(b, -x, -y))
	}
	return gap
}

func outlineOf(t *testing.T, p physics.Placed) physics.Outline {
	l := inSpace(t)
	l.add(physics.Body{Kind: physics.Static, Shape: p.Shape, Pos: p.Pos, Angle: p.Angle})
	return l.Outlines(fixed.Box{Min: xy(-99, -99), Max: xy(99, 99)}, nil)[0]
}

func TestDistanceOverlapAndManifoldAgreeWithASearchInFloats(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	overlaps := 0
	for range 500 {
		a, b := randomPlaced(r, 1), randomPlaced(r, 1)
		want := gapInFloats(outlineOf(t, a), outlineOf(t, b))
		near(t, "the distance", a.Distance(b, fixed.Max), want, 0.002)
		m, collides := a.Collide(b)
		if math.Abs(want) > 0.002 && (a.Overlaps(b) != (want < 0) || collides != (want < 0)) {
			t.Errorf("at a distance of %.4f: Overlaps is %v and Collide %v", want, a.Overlaps(b), collides)
		}
		if collides && want > -0.1 {
			overlaps++
			depth := max(m.Points[0].Depth, m.Points[1].Depth)
			near(t, "the depth", depth, -want, 0.003)
			b.Pos = b.Pos.Add(m.Normal.Scale(depth))
			near(t, "the distance after parting along the normal", a.Distance(b, fixed.Max), 0, 0.003)
		}
	}
	if overlaps < 10 {
		t.Errorf("only %d pairs overlap a little", overlaps)
	}
}

func TestACastStopsWhereTheShapesFirstTouch(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	hits := 0
	for range 1000 {
		a, b := randomPlaced(r, 3), randomPlaced(r, 1)
		if a.Overlaps(b) {
			continue
		}
		move := b.Pos.Sub(a.Pos).Scale(q(2 * r.Float64())).Add(xy(r.NormFloat64(), r.NormFloat64()))
		hit, found := a.Cast(move, b)
		start, end := a.Pos, fixed.One
		if found {
			hits++
			end = hit.Fraction
			a.Pos = start.Add(move.Scale(end))
			near(t, "the distance at the hit", a.Distance(b, fixed.Max), 0, 2e-5)
			near(t, "the point's distance", physics.Placed{Shape: circle(0.01), Pos: hit.Point}.Distance(a, fixed.Max), -0.01, 1e-4)
		}
		for i := range 40 {
			a.Pos = start.Add(move.Scale(end.Mul(fixed.FromRatio(i, 40))))
			if a.Distance(b, fixed.Max) < q(-2e-5) {
				t.Fatalf("the cast has passed through, with a hit: %v", found)
			}
		}
	}
	if hits < 200 {
		t.Errorf("only %d casts hit", hits)
	}
}

func TestARayHitsWhereGeometrySays(t *testing.T) {
	for name, c := range map[string]struct {
		target              physics.Placed
		from, to            fixed.Vec2
		x, y, nx, ny, share float64
	}{
		"a circle":       {physics.Placed{Shape: circle(5), Pos: xy(10, 0)}, xy(0, 3), xy(12, 3), 6, 3, -0.8, 0.6, 0.5},
		"a turned box":   {physics.Placed{Shape: box(1, 2), Angle: fixed.HalfPi}, xy(0.5, 9), xy(0.5, -7), 0.5, 1, 0, 1, 0.5},
		"a capsule, end": {physics.Placed{Shape: physics.Capsule(xy(0, 0), xy(2, 0), q(1))}, xy(7, 0), xy(-1, 0), 3, 0, 1, 0, 0.5},
		"a slope tile":   {physics.Placed{Shape: tileMap(2, "./#")}, xy(3, 5), xy(3, -3), 3, 1, -math.Sqrt2 / 2, math.Sqrt2 / 2, 0.5},
		"a seam":         {physics.Placed{Shape: tileMap(1, "####")}, xy(0, 3), xy(4, -1), 2, 1, 0, 1, 0.5},
		"far away":       {physics.Placed{Shape: box(1, 1), Pos: xy(901_501, 0)}, xy(900_000, 0), xy(906_000, 0), 901_500, 0, -1, 0, 0.25},
	} {
		hit, found := c.target.CastRay(c.from, c.to)
		if !found {
			t.Errorf("%s: no hit", name)
		}
		nearXY(t, name+": the point", hit.Point, c.x, c.y, 2e-5)
		nearXY(t, name+": the normal", hit.Normal, c.nx, c.ny, 2e-5)
		near(t, name+": the fraction", hit.Fraction, c.share, 2e-6)
	}
}

func TestACastSlidesAlongWhatItTouches(t *testing.T) {
	crate := physics.Placed{Shape: box(0.5, 0.5), Pos: xy(1, 1.5)}
	floor := physics.Placed{Shape: tileMap(1, "......#", "#######")}
	hit, _ := crate.Cast(xy(9, 0), floor)
	near(t, "the fraction at the wall", hit.Fraction, 0.5, 1e-5)
	if _, found := crate.Cast(xy(1, 1), floor); found {
		t.Error("a cast away from the floor hits it")
	}
	if hit, found := crate.Cast(xy(1, -1), floor); !found || hit.Fraction != 0 {
		t.Errorf("a cast into the floor gives %v, %v", hit, found)
	}
}

func TestAWorldsQueriesFindWhatAskingEachShapeFinds(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	l := inSpace(t)
	placed := map[kernel.Entity]physics.Placed{}
	for i := range 200 {
		p := randomPlaced(r, 20)
		if i%50 == 0 {
			p.Shape = tileMap(1.5, "#./#", "..#.", "#`F#")
		}
		placed[l.add(physics.Body{Kind: physics.Kind(1 + i%2), Shape: p.Shape, Pos: p.Pos, Angle: p.Angle})] = p
	}
	for i := range 400 {
		if i == 200 {
			l.Step() // From here on the static bodies have an index.
		}
		probe, move := randomPlaced(r, 20), xy(30*r.NormFloat64(), 30*r.NormFloat64())
		var overlapping []kernel.Entity
		first, firstRay := 2*fixed.One, 2*fixed.One
		for id := range l.Bodies() {
			if probe.Overlaps(placed[id]) {
				overlapping = append(overlapping, id)
			}
			if hit, found := probe.Cast(move, placed[id]); found {
				first = min(first, hit.Fraction)
			}
			if hit, found := placed[id].CastRay(probe.Pos, probe.Pos.Add(move)); found {
				firstRay = min(firstRay, hit.Fraction)
			}
		}
		if got := l.Overlapping(probe, physics.Filter{}, nil); !slices.Equal(got, overlapping) {
			t.Errorf("the overlaps are %v, want %v", got, overlapping)
		}
		fraction := func(hit physics.Hit, found bool) fixed.Q32 {
			if !found {
				return 2 * fixed.One
			}
			return hit.Fraction
		}
		near(t, "the cast", fraction(l.Cast(probe, move, physics.Filter{})), first.Float64(), 0)
		near(t, "the ray", fraction(l.CastRay(probe.Pos, probe.Pos.Add(move), physics.Filter{})), firstRay.Float64(), 0)
	}
}

func TestAFilterPassesThroughWhatItNames(t *testing.T) {
	l := inSpace(t)
	at := func(x float64, b physics.Body) kernel.Entity {
		b.Kind, b.Shape, b.Pos = physics.Static, box(0.5, 0.5), xy(x, 0)
		return l.add(b)
	}
	shooter, sensor, glass, wall := at(0, physics.Body{}), at(2, physics.Body{Sensor: true}), at(4, physics.Body{Layer: 4}), at(6, physics.Body{})
	for filter, want := range map[physics.Filter]kernel.Entity{
		{}: shooter, {Except: shooter}: glass, {Except: shooter, Sensors: true}: sensor, {Except: shooter, Ignore: 4}: wall,
	} {
		if hit, _ := l.CastRay(xy(0, 0), xy(9, 0), filter); hit.Body != want {
			t.Errorf("%+v hits %v, want %v", filter, hit.Body, want)
		}
	}
	if got := l.At(xy(6.2, 0.1), physics.Filter{}, nil); !slices.Equal(got, []kernel.Entity{wall}) {
		t.Errorf("the point is in %v", got)
	}
}

func TestAMirroredHitboxHitsOnTheOtherSide(t *testing.T) {
	jab := physics.Polygon(xy(0.5, 0), xy(2, 0.5), xy(0.5, 1))
	target := physics.Placed{Shape: circle(0.3), Pos: xy(-2.2, 0.5)}
	if (physics.Placed{Shape: jab}).Overlaps(target) || !(physics.Placed{Shape: jab.MirrorX()}).Overlaps(target) {
		t.Error("the jab hits on the wrong side")
	}
}

func TestAPlacedShapeHasTheOutlinesThatItHasInAWorld(t *testing.T) {
	for pieces, shape := range map[int]physics.Shape{1: box(1, 2).Rounded(q(0.1)), 2: moverChain(0, 0, 1, 1, 1900, 0), 6: moverTiles("# ", "  ", "--")} {
		l := inSpace(t)
		l.add(physics.Body{Kind: physics.Static, Shape: shape, Pos: xy(3, 4), Angle: q(1)})
		want := l.Outlines(fixed.Box{Min: xy(-7, -6), Max: xy(13, 14)}, nil)
		for i := range want {
			want[i].Body = 0
		}
		got := physics.Placed{Shape: shape, Pos: xy(3, 4), Angle: q(1)}.Outlines(nil)
		if len(got) != pieces || !slices.Equal(got, want) {
			t.Errorf("the outlines are %v, want these %d: %v", got, pieces, want)
		}
	}
	if got := (physics.Placed{}).Outlines(nil); len(got) != 0 {
		t.Errorf("no shape has the outlines %v", got)
	}
}
