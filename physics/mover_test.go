package physics_test

import (
	"math"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// moverRig is a world with a mover that is 1 m wide and 2 m high, and has a gravity of 30 m/s².
type moverRig struct {
	*lab
	m physics.Mover
}

// moverAt puts the mover's feet at a place.
func moverAt(tb testing.TB, x, y float64) *moverRig {
	return &moverRig{onEarth(tb), physics.Mover{HalfWidth: fixed.Half, HalfHeight: fixed.One, Pos: xy(x, y+1)}}
}

func (r *moverRig) feet() fixed.Vec2 { return r.m.Pos.Sub(xy(0, 1)) }

func (r *moverRig) solid(s physics.Shape, x, y float64) kernel.Entity {
	return r.add(physics.Body{Kind: physics.Static, Shape: s, Pos: xy(x, y)})
}

// run plays some ticks at a speed, and returns in how many the mover was in the air.
func (r *moverRig) run(ticks int, speed float64) (airborne int) {
	r.tb.Helper()
	for range ticks {
		r.Step()
		r.m.Vel.X = q(speed)
		r.m.Vel.Y -= fixed.Half
		testkit.OK(r.tb, r.m.Move(&r.World))
		if !r.m.Grounded {
			airborne++
		}
	}
	return airborne
}

func (r *moverRig) expect(holds bool, what string) {
	r.tb.Helper()
	if !holds {
		r.tb.Fatalf("want that %s; the mover is %+v", what, r.m)
	}
}

// expectStill checks that the mover keeps its place to the bit, and stays grounded.
func (r *moverRig) expectStill(speed float64) {
	r.tb.Helper()
	before := r.m.Pos
	for range 30 {
		r.expect(r.run(1, speed) == 0 && r.m.Pos == before && !r.m.Crushed, "it stands still at "+before.X.String()+", "+before.Y.String())
	}
}

func moverPoints(coordinates ...float64) (points []fixed.Vec2) {
	for i := 0; i < len(coordinates); i += 2 {
		points = append(points, xy(coordinates[i], coordinates[i+1]))
	}
	return points
}

func moverChain(coordinates ...float64) physics.Shape {
	return physics.Chain(moverPoints(coordinates...)...)
}

// moverTiles makes a map of 1 m tiles from a drawing.
func moverTiles(rows ...string) physics.Shape {
	kinds := map[rune]physics.Tile{'#': physics.Solid, '-': physics.Platform, '/': physics.SlopeUp, '`': physics.SlopeDown}
	var tiles []physics.Tile
	for y := range rows {
		for _, c := range rows[len(rows)-1-y] {
			tiles = append(tiles, kinds[c])
		}
	}
	return physics.TileMap(len(rows[0]), len(rows), fixed.One, tiles)
}

// moverRooms each build a floor at a height of 1, and a wall at 9.
var moverRooms = map[string]func(r *moverRig){
	"tiles": func(r *moverRig) {
		const wall = "         ###"
		r.solid(moverTiles(wall, wall, wall, wall, wall, wall, "############"), 0, 0)
	},
	"boxes": func(r *moverRig) {
		for i := range 10 {
			r.solid(box(0.5, 0.5), float64(i)+0.5, 0.5)
			r.solid(box(0.5, 0.5), 9.5, float64(i)+1.5)
		}
	},
	"chain": func(r *moverRig) { r.solid(moverChain(0, 1, 2, 1, 2.1, 1, 5, 1, 9, 1, 9, 2, 9, 3.5, 9, 9), 0, 0) },
}

func TestMoverDoesNotCatchAtSeamsOrInACorner(t *testing.T) {
	for name, build := range moverRooms {
		t.Run(name, func(t *testing.T) {
			r := moverAt(t, 1, 1)
			r.m.StepHeight = physics.None
			build(r)
			for tick := range 90 {
				r.expect(r.run(1, 5) == 0 && r.feet().Y == fixed.One, "it stays on the floor")
				near(t, "the distance", r.feet().X, 1+float64(tick+1)*5/60, 1e-4)
			}
			r.run(2, 5)
			r.expect(r.feet() == xy(8.5, 1) && r.m.Wall == 1 && r.m.Vel == fixed.Vec2{}, "it stops at the wall")
			r.expectStill(5)
			r.m.Vel.Y = q(15)
			for tick := 1.0; tick < 59; tick++ {
				r.run(1, 5)
				nearXY(t, "a jump along the wall", r.feet(), 8.5, 1+(15*tick-tick*(tick+1)/4)/60, 1e-4)
			}
		})
	}
}

func TestMoverFitsAGapOfItsOwnSize(t *testing.T) {
	r := moverAt(t, 0.5, 1)
	r.solid(moverTiles("  ####", "      ", "      ", "######"), 0, 0)
	r.run(60, 5)
	nearXY(t, "the mover", r.feet(), 5.5, 1, 1e-4)
}

func TestMoverRestsAndKeepsItsSpeedOnSlopes(t *testing.T) {
	for _, degrees := range []float64{-50, -30, -3, 10, 45, 50} {
		angle := degrees * math.Pi / 180
		r := moverAt(t, 0, 2)
		r.add(physics.Body{Kind: physics.Static, Shape: box(100, 0.5), Angle: q(angle)})
		r.run(40, 0)
		r.expectStill(0)
		r.expect(r.m.Pos.X == 0, "it lands without sliding")
		nearXY(t, "the normal", r.m.GroundNormal, -math.Sin(angle), math.Cos(angle), 1e-6)
		for range 60 {
			before := r.m.Pos
			r.expect(r.run(1, 6) == 0, "it stays on the slope")
			near(t, "a tick's distance", r.m.Pos.Dist(before), 0.1, 2e-5)
		}
	}
}

func TestMoverFollowsHills(t *testing.T) {
	hills := map[string]physics.Shape{
		"chain":   moverChain(-9, 1, 2, 1, 4, 3, 6, 1, 7, 2, 7.2, 2.1, 7.3, 2.1, 9, 0.5, 10, 1, 90, 1),
		"tiles":   moverTiles("    /`        ", "   /##`/#`    ", "##############"),
		"polygon": physics.Polygon(moverPoints(2, 1, 5, 4, 6, 4, 9, 1)...),
		"circle":  circle(5).Moved(xy(6, -2.5), 0),
		"capsule": physics.Capsule(xy(5, -1.1), xy(7, -1), q(3)),
	}
	for name, hill := range hills {
		t.Run(name, func(t *testing.T) {
			for _, speed := range []float64{2, 9, 40, 150} {
				r := moverAt(t, 0.5, 1)
				r.solid(hill, 0, 0)
				if name != "chain" && name != "tiles" {
					r.solid(box(50, 1), 0, 0)
				}
				r.run(1, 0)
				for tick := 0; r.m.Pos.X < q(11); tick++ {
					r.expect(r.run(1, speed) == 0 && r.m.Wall == 0 && tick < int(16*60/speed), "it keeps to the ground at full speed")
				}
				near(t, "the height", r.feet().Y, 1, 1e-5)
			}
		})
	}
}

func TestMoverClimbsStepsUpToItsHeight(t *testing.T) {
	steps := map[string]struct {
		shape  physics.Shape
		climbs bool
	}{
		"low":      {box(5, 0.1), true},
		"highest":  {box(5, 0.25), true},
		"too high": {box(5, 0.26), false},
		"bevelled": {physics.Polygon(moverPoints(-5, 0, -4.9, 0.24, 5, 0.24, 5, 0)...), true},
		"round":    {physics.Capsule(xy(-5, 0), xy(5, 0), q(0.24)), true},
	}
	for name, step := range steps {
		t.Run(name, func(t *testing.T) {
			for _, speed := range []float64{0.5, 6} {
				r := moverAt(t, -6, 0)
				r.m.StepHeight, r.m.Snap = q(0.25), q(0.25)
				r.addGround()
				r.solid(step.shape, 0, 0)
				r.expect(r.run(int(120/speed), speed) == 0, "it stays grounded")
				r.expect(r.feet().Y > 0 == step.climbs && r.m.Wall == 0 == step.climbs, "only a low step is climbed")
			}
		})
	}
}

func TestMoverFollowsTheGroundDownOnlyAsFarAsSnap(t *testing.T) {
	for drop, follows := range map[float64]bool{0.32: true, 0.35: false} {
		r := moverAt(t, 0, drop)
		r.addGround()
		r.solid(box(1, drop), 0, 0)
		r.expect(r.run(30, 8) == 0 == follows, "only a small drop is followed")
	}
}

func TestMoverCannotClimbASteepSlope(t *testing.T) {
	for _, degrees := range []float64{51, 60, 80, 89, 90} {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		r := moverAt(t, -1, 0)
		r.solid(moverChain(-9, 0, 0, 0, cos, sin, 2*cos, 2*sin, 30*cos, 30*sin), 0, 0)
		r.run(30, 10)
		r.expectStill(10)
		jumps := 0
		for range 300 {
			if r.m.Grounded {
				r.expect(r.feet().Y < q(0.001), "only the floor is ground")
				r.m.Vel.Y = q(10)
				jumps++
			}
			r.run(1, 10)
			r.expect(r.feet().Y < q(1.6), "it gets no higher than a jump")
		}
		r.expect(jumps >= 5, "it slides back down")
	}
}

func TestMoverIsStillInValleysAndUnderSlopedCeilings(t *testing.T) {
	for _, sides := range [][2]float64{{3, 3}, {2, 5}, {15, 15}, {12, 30}, {3, 30}, {60, 70}} {
		for _, start := range []float64{0, 0.05} {
			r := moverAt(t, start, 8)
			r.solid(moverChain(-5, sides[0], 0, 0, 5, sides[1]), 0, 0)
			r.run(120, 0)
			r.expectStill(0)
			if sides[1] > 10 {
				r.run(30, 4)
				r.expectStill(4)
			}
		}
	}
	for _, slant := range []float64{0.2, 1, 5} {
		r := moverAt(t, -2, 0)
		r.addGround()
		r.solid(moverChain(10, 2-10*slant, -10, 2+10*slant), 0, 0)
		r.run(30, 6)
		r.expectStill(6)
		nearXY(t, "the mover", r.feet(), -0.5, 0, 1e-4)
	}
}

func TestMoverStopsAtACeiling(t *testing.T) {
	r := moverAt(t, 0, 0)
	r.solid(box(5, 0.5), 0, 2.6)
	r.m.Vel.Y = q(12)
	r.run(1, 6)
	r.expect(r.m.Ceiling && r.m.Vel == xy(6, 0) && r.m.Wall == 0, "the ceiling takes only its rise")
	nearXY(t, "the mover", r.feet(), 0.1, 0.1, 1e-5)
}

func TestMoverDoesNotTunnel(t *testing.T) {
	for _, wall := range []physics.Shape{box(0.01, 5), moverChain(0, -5, 0, 0, 0, 5), circle(0.01)} {
		for _, speed := range []float64{30, 170, 400, 1e6} {
			r := moverAt(t, -7.3, -1)
			r.m.HalfWidth = physics.MinSize
			r.solid(wall, 0, 0)
			r.run(15, speed)
			r.expect(r.m.Pos.X < 0 && r.m.Wall == 1, "the wall stops it")

			r = moverAt(t, -7.3, -1)
			r.add(physics.Body{Kind: physics.Kinematic, Shape: wall, Vel: xy(-min(speed, 400), 0)})
			r.run(14, 0)
			r.expect(r.m.Pos.X.Float64() < -min(speed, 400)*14/60 && !r.m.Crushed, "the wall pushes it")
		}
	}
}

func TestMoverGetsOutOfAnOverlap(t *testing.T) {
	for name, build := range moverRooms {
		t.Run(name, func(t *testing.T) {
			for _, feet := range moverPoints(3, 0.9, 3, 0.2, 3.4, 0, 8.8, 0.7, 8.9, 3) {
				r := moverAt(t, feet.X.Float64(), feet.Y.Float64())
				build(r)
				r.run(40, 0)
				r.expect(r.feet().Y == fixed.One && r.feet().X <= q(8.5) && !r.m.Crushed, "it stands in the room")
			}
		})
	}
	r := moverAt(t, 3, -0.2)
	moverRooms["tiles"](r)
	r.solid(moverTiles("######", "######"), 0, -2)
	r.solid(circle(2), 30, 0)
	r.run(1, 0)
	r.expect(r.feet() == xy(3, 1), "it leaves a tile map that holds its middle")
	r.m.Pos = xy(30, 0)
	r.run(1, 0)
	nearXY(t, "the mover that was in the middle of a circle", r.feet(), 30, 2, 1e-5)
}

func TestMoverInTheVeryMiddleOfAPillarFavoursNeitherSide(t *testing.T) {
	r := moverAt(t, 0, -1)
	r.solid(box(1, 4), 0, 0)
	r.run(1, 0)
	r.expect(r.feet() == xy(0, 4), "it leaves by the top")
}

func TestMoverGoesLittleFurtherThanItMustToGetOntoABevelledStep(t *testing.T) {
	r := moverAt(t, 0, 0)
	r.solid(moverChain(-9, 0, 1, 0, 1.06, 0.2, 9, 0.2), 0, 0)
	for range 60 {
		before := r.m.Pos.X
		r.run(1, 1)
		r.expect(r.m.Pos.X-before < q(0.11), "it does not lurch")
	}
	near(t, "the height", r.feet().Y, 0.2, 1e-4)
}
