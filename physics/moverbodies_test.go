package physics_test

import (
	"math"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// moverLedges are one-way platforms whose tops run from 0, 1 to 4, 1.
var moverLedges = map[string]physics.Body{
	"box":   {Kind: physics.Kinematic, Shape: box(2, 0.1).Moved(xy(2, 0.9), 0), OneWay: true},
	"chain": {Kind: physics.Kinematic, Shape: moverChain(0, 1, 2, 1, 4, 1), OneWay: true},
	"tiles": {Kind: physics.Kinematic, Shape: moverTiles("----")},
}

func TestOneWayPlatformHoldsAMoverFromAboveOnly(t *testing.T) {
	for name, ledge := range moverLedges {
		t.Run(name, func(t *testing.T) {
			r := moverAt(t, -2, 0)
			r.addGround()
			id := r.add(ledge)
			r.run(80, 6)
			r.run(40, -6)
			nearXY(t, "a walk through its sides", r.feet(), 2, 0, 1e-4)

			r.m.Vel.Y = q(7.5)
			r.run(40, 0)
			r.expect(r.feet().Y == 0, "a short jump falls back")
			r.m.Vel.Y = q(12)
			r.run(60, 0)
			r.expect(r.m.Ground == id, "a high jump lands on top")
			near(t, "the height", r.feet().Y, 1, 1e-5)

			r.m.DropThrough = true
			r.run(1, 0)
			r.m.DropThrough = false
			r.run(30, 0)
			r.expect(r.feet().Y == 0, "it drops through")

			r.SetVel(id, xy(0, -3))
			r.run(40, 0)
			r.expect(r.feet().Y == 0 && !r.m.Crushed, "a sinking platform passes")
			r.SetVel(id, xy(1, 50))
			r.expect(r.run(10, 0) == 0 && r.m.Ground == id, "a rising platform picks it up")
			near(t, "the height", r.feet().Y, r.Pos(id).Y.Float64()+1, 1e-5)

			r.solid(box(9, 1), 0, 12)
			for range 10 {
				r.run(1, 0)
				r.expect(!r.m.Crushed && r.feet().Y <= q(9), "the platform leaves it under a ceiling")
			}
		})
	}
}

func TestMoverRidesPlatforms(t *testing.T) {
	for name, ledge := range moverLedges {
		t.Run(name, func(t *testing.T) {
			for _, oneWay := range []bool{false, true} {
				r := moverAt(t, 2, 1)
				ledge.OneWay = oneWay
				id := r.add(ledge)
				r.run(1, 0)
				for _, vel := range moverPoints(3, 0, -7, 9, 0, -60, 200, 300, -0.001, -399) {
					r.SetVel(id, vel)
					r.expect(r.run(20, 0) == 0, "it stays on")
					nearXY(t, "its place on the platform", r.feet().Sub(r.Pos(id)), 2, 1, 1e-5)
				}
				r.expect(r.run(20, 3) == 0, "it stays on")
				nearXY(t, "a walk on the platform", r.feet().Sub(r.Pos(id)), 3, 1, 1e-4)

				for _, spin := range []float64{2, -2, -2, 2} {
					r.SetVel(id, fixed.Vec2{})
					r.SetSpin(id, q(spin))
					r.expect(r.run(20, 0) == 0 && !r.m.Crushed, "it stays on while the platform turns")
				}
				nearXY(t, "its place after the turns", r.feet().Sub(r.Pos(id)), 3, 1, 0.03)
			}
		})
	}
}

func TestMoverGoesRoundWithAWheel(t *testing.T) {
	r := moverAt(t, 0, 10)
	r.add(physics.Body{Kind: physics.Kinematic, Shape: circle(10), Spin: q(-0.3)})
	r.expect(r.run(61, 0) == 0, "it stays on")
	near(t, "the distance", r.m.Pos.X, 10*math.Sin(0.3), 0.03)
}

func TestMoverIsPushedAndThenCrushed(t *testing.T) {
	r := moverAt(t, 0, 0)
	r.solid(moverChain(-9, 0, 1, 0, 3, 1, 5, 1, 5, 9), 0, 0)
	r.add(physics.Body{Kind: physics.Kinematic, Shape: box(1, 5), Pos: xy(-1.5, 0), Vel: xy(3, 0)})
	for tick := range 90 {
		r.expect(r.run(1, -2) == 0 && !r.m.Crushed, "it is pushed over the slope")
		near(t, "the distance", r.m.Pos.X, float64(tick+1)/20, 1e-3)
	}
	r.run(3, 0)
	r.expect(r.m.Crushed, "it is crushed")
	nearXY(t, "the mover", r.feet(), 4.5, 1, 1e-4)

	for _, speed := range []float64{-1, 1, -400, 400} {
		r = moverAt(t, 0, 0)
		floor, roof := r.add(physics.Body{Kind: physics.Kinematic, Shape: box(5, 0.1), Pos: xy(0, -0.1)}), r.add(physics.Body{Kind: physics.Kinematic, Shape: box(5, 0.1), Pos: xy(0, 2.1)})
		r.expect(r.run(1, 0) == 0 && !r.m.Crushed, "it just fits")
		if speed > 0 {
			roof = floor
		}
		r.SetVel(roof, xy(0, speed))
		r.run(1, 0)
		r.expect(r.m.Crushed && r.feet().Len() < q(0.01), "it is crushed, and moves by no more than a tick's fall")
	}
}

func (r *moverRig) addBody() kernel.Entity {
	r.m.Body = r.add(physics.Body{Kind: physics.Kinematic, Shape: box(0.5, 1), Pos: r.m.Pos})
	return r.m.Body
}

func TestMoverPushesCratesWithoutLaunchingThem(t *testing.T) {
	for _, hasBody := range []bool{false, true} {
		for density, moves := range map[float64]bool{0.01: true, 1: true, 8: true, 30: false} {
			r := moverAt(t, 0, 0)
			r.addGround()
			if hasBody {
				r.addBody()
			}
			crate := r.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(1.5, 0.5), Density: q(density)})
			for range 120 {
				r.expect(r.run(1, 4) == 0 && r.feet().Y == 0, "it stays on the floor")
				r.expect(r.Vel(crate).Len() < q(4.05) && r.Pos(crate).Y < q(0.51), "the crate is no faster than the mover")
			}
			r.expect(r.m.Pos.X > q(6) == moves && r.m.Pos.X < q(0.55) != moves, "100 N moves only a light crate")
		}
	}
}

func TestMoverStandsOnCrates(t *testing.T) {
	for _, hasBody := range []bool{false, true} {
		r := moverAt(t, 0.3, 5)
		r.addGround()
		if hasBody {
			r.addBody()
		}
		r.add(physics.Body{Shape: box(1, 0.5), Pos: xy(0, 0.5)})
		crate := r.add(physics.Body{Shape: box(1, 0.5), Pos: xy(0, 1.5)})
		r.run(120, 0)
		r.expectStill(0)
		r.expect(r.m.Ground == crate && r.Asleep(crate), "the crate sleeps under it")
		r.expect(r.run(20, -3) == 0, "it walks on the crate")
		nearXY(t, "the crate", r.Pos(crate), 0, 1.5, 0.005)
	}
}

func TestMoversBodyFollowsItAndDoesNotPloughAfterARespawn(t *testing.T) {
	r := moverAt(t, 0, 0)
	r.addGround()
	body := r.addBody()
	crate := r.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(7, 0.5)})
	r.run(10, 3)
	r.m.Pos.X = q(12)
	r.run(10, 0)
	nearXY(t, "the body", r.Pos(body), 12, 1, 1e-5)
	nearXY(t, "the crate", r.Pos(crate), 7, 0.5, 0.005)
}

func TestMoverPassesThroughWhatItsFilterNames(t *testing.T) {
	r := moverAt(t, 0, 0)
	r.addGround()
	r.add(physics.Body{Kind: physics.Static, Shape: box(0.5, 5), Pos: xy(2, 0), Sensor: true})
	r.add(physics.Body{Kind: physics.Kinematic, Shape: box(0.5, 5), Pos: xy(4, 0), Vel: xy(-1, 0), Layer: 2})
	r.m.Filter = physics.Filter{Ignore: 2, Except: r.solid(box(0.5, 5), 6, 0), Sensors: true}
	r.run(60, 8)
	near(t, "the distance", r.m.Pos.X, 8, 1e-4)
}
