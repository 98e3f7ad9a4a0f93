package physics_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/physics"
)

// tileMap reads rows from the top down.
func tileMap(size float64, rows ...string) physics.Shape {
	var tiles []physics.Tile
	for _, row := range slices.Backward(rows) {
		for _, letter := range row {
			tiles = append(tiles, physics.Tile(strings.IndexRune(".#-/`FT", letter)))
		}
	}
	return physics.TileMap(len(rows[0]), len(rows), q(size), tiles)
}

// floors are level at a height of 0 from X = 0 to 30, with a seam at every metre, and end in a wall of the same make.
var floors = map[string]func(*lab){
	"tiles": func(l *lab) {
		wall := strings.Repeat(".", 30) + "#"
		l.add(physics.Body{Kind: physics.Static, Shape: tileMap(1, wall, wall, strings.Repeat("#", 31)), Pos: xy(0, -1)})
	},
	"tiles and platforms": func(l *lab) {
		wall := strings.Repeat(".", 30) + "#"
		l.add(physics.Body{Kind: physics.Static, Shape: tileMap(1, wall, wall, strings.Repeat("#--", 10)+"#"), Pos: xy(0, -1)})
	},
	"a chain": func(l *lab) {
		var points []fixed.Vec2
		for x := range 31 {
			points = append(points, xy(float64(x), 0))
		}
		l.add(physics.Body{Kind: physics.Static, Shape: physics.Chain(append(points, xy(30, 1), xy(30, 2))...)})
	},
	"separate boxes": func(l *lab) {
		for _, at := range []fixed.Vec2{xy(30.5, 0.5), xy(30.5, 1.5)} {
			l.add(physics.Body{Kind: physics.Static, Shape: box(0.5, 0.5), Pos: at})
		}
		for x := range 31 {
			l.add(physics.Body{Kind: physics.Static, Shape: box(0.5, 0.5), Pos: xy(float64(x)+0.5, -0.5)})
		}
	},
}

func TestABodySlidesOverSeamsAndIntoACornerWithoutCatchingOrJumping(t *testing.T) {
	shapes := map[string]physics.Shape{"box": box(0.4, 0.4), "circle": circle(0.4), "capsule": physics.Capsule(xy(0, 0), xy(0, 0.5), q(0.4))}
	for floorName, addFloor := range floors {
		for name, shape := range shapes {
			for _, speed := range []float64{1.3, 7, 43} {
				t.Run(fmt.Sprint("a ", name, " on ", floorName, " at ", speed), func(t *testing.T) {
					l := onEarth(t)
					addFloor(l)
					start := max(1, 29-4*speed)
					id := l.add(physics.Body{Shape: shape, Pos: xy(start, 0.4), Vel: xy(speed, 0), Friction: physics.None, FixedRotation: true})
					for range 5 * tickRate {
						l.Step()
						near(t, "the height", l.Pos(id).Y, 0.4, 0.002)
						if l.Pos(id).X < q(29.5) {
							near(t, "the speed", l.Vel(id).X, speed, 0.001)
						}
						if t.Failed() {
							t.Fatal("at", l.Pos(id))
						}
					}
					near(t, "where it ends", l.Pos(id).X, 29.6, 0.01)
				})
			}
		}
	}
}

func TestABallRollsDownSlopeTilesAsDownOneSlope(t *testing.T) {
	l := onEarth(t)
	l.add(physics.Body{Kind: physics.Static, Shape: tileMap(1, "`.....", "#`....", "##`...", "###`..", "####`.", "#####`")})
	ball := l.add(physics.Body{Shape: circle(0.3), Pos: xy(0.5+0.3/math.Sqrt2, 5.5+0.3/math.Sqrt2)})
	l.steps(tickRate * 3 / 2)
	along := 1.5 * 10 / 2 * 2 / 3
	nearXY(t, "the velocity", l.Vel(ball), along, -along, 0.01)
}

func TestAFastPolygonDoesNotPassTheJointOfTwoSegments(t *testing.T) {
	joints := map[string]physics.Shape{
		"flat": physics.Chain(xy(-50, 0), xy(0, 0), xy(50, 0)), "valley": physics.Chain(xy(-50, 50), xy(0, 0), xy(50, 50)),
		"peak": physics.Chain(xy(-500, -200), xy(0, 0), xy(500, -200)), "corner": physics.Chain(xy(-50, 0), xy(0, 0), xy(0, 50)),
	}
	for name, chain := range joints {
		for i := range int(testkit.SeedCount(200, 20_000)) {
			l := onEarth(t)
			l.add(physics.Body{Kind: physics.Static, Shape: chain})
			from, speed := xy(-3-float64(i%5)/7, 9), 30+6*float64(i%61)
			aim := xy(float64(i%3-1)/50, 0).Sub(from).Normalize()
			shape := []physics.Shape{box(0.1, 0.1), box(0.6, 0.05), physics.Polygon(xy(-0.2, 0), xy(0.2, 0), xy(0, 0.5))}[i%3]
			id := l.add(physics.Body{Shape: shape, Pos: from, Vel: aim.Scale(q(speed)), Angle: q(float64(i)), Spin: q(float64(i%7) * 4)})
			for range 30 {
				before := l.Center(id)
				l.Step()
				if hit, crossed := (physics.Placed{Shape: chain}).CastRay(before, l.Center(id)); crossed {
					t.Fatalf("%s, shot %d: the polygon has passed through at %v", name, i, hit.Point)
				}
			}
		}
	}
}

func TestOnlyABulletIsStoppedByAThinDynamicBody(t *testing.T) {
	for _, c := range []struct {
		wall          physics.Kind
		bullet, stops bool
	}{{physics.Static, false, true}, {physics.Kinematic, false, true}, {physics.Dynamic, false, false}, {physics.Dynamic, true, true}} {
		l := inSpace(t)
		wall := l.add(physics.Body{Kind: c.wall, Shape: box(0.02, 2), Pos: xy(10.3, 0), Density: q(1000)})
		shot := l.add(physics.Body{Shape: circle(0.02), Vel: xy(380, 0), Bullet: c.bullet})
		l.steps(10)
		if stopped := l.Pos(shot).X < l.Pos(wall).X; stopped != c.stops {
			t.Errorf("%+v: the shot is at %v", c, l.Pos(shot))
		}
	}
}

func TestAOneWayPartHoldsFromAboveOnly(t *testing.T) {
	const ghost physics.Layers = 2
	platforms := map[string]physics.Body{
		"box":   {Shape: box(2, 0.1).Moved(xy(0, -0.1), 0), OneWay: true},
		"chain": {Shape: physics.Chain(xy(-2, 0), xy(0, 0), xy(2, 0)), OneWay: true},
		"tiles": {Shape: tileMap(1, "----"), Pos: xy(-2, -1)},
	}
	for name, platform := range platforms {
		for _, rise := range []float64{0, 0.5, -0.5} {
			for story, c := range map[string]struct {
				pos, vel fixed.Vec2
				held     bool
			}{
				"from above":            {xy(0, 2), xy(0, 0), true},
				"fast from above":       {xy(0, 9), xy(0, -200), true},
				"from below":            {xy(0, -2), xy(0, 9), true},
				"from below, too short": {xy(0, -2), xy(0, 6+rise), false},
				"from the side":         {xy(-2.6, 0.1), xy(3, rise), false},
			} {
				l := onEarth(t)
				platform.Kind, platform.Vel, platform.Layer = physics.Kinematic, xy(0, rise), ghost
				l.add(platform)
				id := l.add(physics.Body{Shape: box(0.3, 0.3), Pos: c.pos, Vel: c.vel})
				l.steps(2 * tickRate)
				what := fmt.Sprintf("%s on a %s that rises at %v", story, name, rise)
				if !c.held {
					nearXY(t, "the velocity "+what, l.Vel(id).Sub(c.vel), 0, -20, 0.001)
					continue
				}
				near(t, "the height "+what, l.Pos(id).Y, 2*rise+0.3, 0.01)
				l.SetLayers(id, 0, ghost)
				l.steps(10)
				l.SetLayers(id, 0, 0)
				l.steps(tickRate)
				if l.Vel(id).Y > q(-10) {
					t.Errorf("%s: it has not dropped through", what)
				}
			}
		}
	}
}

func TestTakingATileAwayDropsWhatSleptOnIt(t *testing.T) {
	l := onEarth(t)
	level := l.add(physics.Body{Kind: physics.Static, Shape: tileMap(1, "#####", "#####")})
	dropped := l.add(physics.Body{Shape: box(0.3, 0.3), Pos: xy(1.5, 2.3)})
	other := l.add(physics.Body{Shape: box(0.3, 0.3), Pos: xy(3.5, 2.3)})
	l.steps(tickRate)
	if !l.SetTile(level, 1, 1, physics.Empty) || l.SetTile(level, 5, 1, physics.Empty) || l.Tile(level, 1, 1) != physics.Empty {
		t.Error("the tiles do not change as asked")
	}
	if l.Asleep(dropped) || !l.Asleep(other) {
		t.Error("the wrong bodies have woken")
	}
	l.steps(tickRate)
	near(t, "the height", l.Pos(dropped).Y, 1.3, 0.002)
}

func TestALoopIsARoomOrAnIsland(t *testing.T) {
	corners := []fixed.Vec2{xy(-5, -5), xy(5, -5), xy(5, 5), xy(-5, 5)}
	room := physics.Placed{Shape: physics.Loop(corners...)}
	slices.Reverse(corners)
	island := physics.Placed{Shape: physics.Loop(corners...)}
	for _, to := range []fixed.Vec2{xy(9, 0), xy(0, 9), xy(-9, 1), xy(9, -9), xy(-9, -9)} {
		_, leavesRoom := room.CastRay(xy(0, 0), to)
		_, leavesIsland := island.CastRay(xy(0, 0), to)
		_, entersIsland := island.CastRay(to, xy(0, 0))
		if !leavesRoom || leavesIsland || !entersIsland {
			t.Errorf("towards %v the hits are %v, %v and %v", to, leavesRoom, leavesIsland, entersIsland)
		}
	}
}

func TestAShapeThatIsDeepInAChainIsPushedOutWhicheverEndBends(t *testing.T) {
	// The middle of the spike is above the floor, but its shortest way out is downwards.
	spike := physics.Placed{Shape: physics.Polygon(xy(0, -0.6), xy(1, 0.4), xy(-1, 0.4))}
	for _, floor := range []physics.Shape{moverChain(-9, 0, 5, 0, 9, 0), moverChain(-9, 0, -5, 0, 9, 0)} {
		m, touches := spike.Collide(physics.Placed{Shape: floor})
		if !touches || m.Normal != xy(0, -1) {
			t.Errorf("the manifold is %+v", m)
		}
	}
}

func TestARayMirrorsOnATileMap(t *testing.T) {
	slope := physics.Placed{Shape: moverTiles("#/ ")}
	image := physics.Placed{Shape: moverTiles(" `#"), Pos: xy(-3, 0)}
	for i := range 20 {
		from := xy(1.1+float64(i)/27, 2)
		hit, found := slope.CastRay(from, from.Add(xy(0, -2)))
		mirrored, _ := image.CastRay(moverFlip(from), moverFlip(from).Add(xy(0, -2)))
		if !found || mirrored.Point != moverFlip(hit.Point) {
			t.Fatalf("the ray hits %v, and its mirror image %v", hit.Point.Y.Float64(), mirrored.Point.Y.Float64())
		}
	}
}
