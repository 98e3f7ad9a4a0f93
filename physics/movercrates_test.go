package physics_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// addSeesaw adds a beam of 40 kg whose top is at a height of 3, and which a spring keeps level.
func (r *moverRig) addSeesaw(oneWay bool) kernel.Entity {
	beam := r.add(physics.Body{Shape: box(4, 0.1), Pos: xy(0, 2.9), Density: q(25), OneWay: oneWay})
	r.join(physics.Joint{B: beam, Anchor: xy(0, 2.9), Spring: physics.Spring{Frequency: q(0.5), Damping: q(0.7)}})
	return beam
}

func TestAMoversWeightTipsASeesawUntilItLeaves(t *testing.T) {
	for _, oneWay := range []bool{false, true} {
		for _, hasBody := range []bool{false, true} {
			r := moverAt(t, 2.5, 3)
			r.m.Mass = q(20)
			if hasBody {
				r.addBody()
			}
			beam := r.addSeesaw(oneWay)
			r.expect(r.run(240, 0) == 0 && r.m.Ground == beam && r.Asleep(beam), "the beam comes to rest under it")
			// The mover stands on its uphill corner. The spring's stiffness is the beam's inertia times the square of π.
			const stiffness = 40 * (64 + 0.04) / 12 * 9.8696
			near(t, "the angle", r.Angle(beam), -20*10*(r.m.Pos.X.Float64()-0.5)/stiffness, 0.005)

			r.m.DropThrough = oneWay
			if !oneWay {
				r.m.Pos.X = q(9)
			}
			r.run(1, 0)
			r.m.DropThrough = false
			r.run(180, 0)
			r.expect(!r.m.Grounded, "it has left")
			near(t, "the angle with no load", r.Angle(beam), 0, 0.005)
		}
	}
}

func TestASeesawWakesWhenTheBodyOfTheMoverOnItIsRemoved(t *testing.T) {
	r := moverAt(t, 2.5, 3)
	r.m.Mass = q(20)
	body := r.addBody()
	beam := r.addSeesaw(false)
	r.run(240, 0)
	r.expect(r.Asleep(beam), "the beam sleeps under it")
	r.Remove(body)
	r.steps(180)
	near(t, "the angle", r.Angle(beam), 0, 0.005)
}

func TestAMoversBodyPassesThroughAOneWayBodyWithTheMover(t *testing.T) {
	r := moverAt(t, 2.5, 3)
	r.addGround()
	r.addBody()
	beam := r.addSeesaw(true)
	r.run(5, 0)
	for _, dropping := range []bool{true, false} {
		r.m.DropThrough = dropping
		if !dropping {
			r.m.Vel.Y = q(15)
		}
		for range 60 {
			r.run(1, 0)
			r.expect(r.Angle(beam).Abs() < q(0.001), "the beam stays level")
		}
		r.expect(r.m.Ground == beam != dropping, "it has gone through")
	}
}

func TestATiltingOneWayBodyHoldsAMover(t *testing.T) {
	for _, spin := range []float64{-2, -0.3, 0.02, 0.3, 2} {
		for _, height := range []float64{3, 3.002, 3.3} {
			r := moverAt(t, 2, height)
			beam := r.addSeesaw(true)
			r.run(1, 0)
			r.SetSpin(beam, q(spin))
			r.run(30, 0)
			r.expect(r.run(60, 0) == 0 && r.m.Ground == beam, fmt.Sprint("it stays on a beam that spins at ", spin))
		}
	}
}

func TestAMoversBodyLeavesWhatIsUnderfootAlone(t *testing.T) {
	for name, shape := range map[string]physics.Shape{
		"crate": box(1, 0.25),
		"wedge": physics.Polygon(xy(-1, -0.25), xy(1, -0.25), xy(0, 0.25)),
		"ball":  circle(0.25),
	} {
		for _, speed := range []float64{0.5, 3, 9} {
			r := moverAt(t, -0.4, 0.6)
			r.addGround()
			r.addBody()
			id := r.add(physics.Body{Shape: shape, Pos: xy(0, 0.25)})
			r.run(10, 0)
			for r.m.Pos.X < q(0.5) {
				r.run(1, speed)
				r.expect(r.Vel(id).Len() < q(0.02), fmt.Sprint("the ", name, " keeps still under a run at ", speed))
			}
		}
	}
}

func TestAMoverDoesNotDriveTheCartThatItStandsIn(t *testing.T) {
	for _, wallIsLoose := range []bool{false, true} {
		r := moverAt(t, 0, 0.4)
		r.add(physics.Body{Kind: physics.Static, Shape: box(500, 1), Pos: xy(0, -1), Friction: physics.None})
		r.addBody()
		cart := physics.Body{Shape: box(3, 0.2), Pos: xy(0, 0.2), Friction: q(100)}
		if wallIsLoose {
			r.add(physics.Body{Shape: box(1, 0.5), Pos: xy(1.6, 0.9), Density: q(10)})
		} else {
			cart.Parts = []physics.Part{{Shape: box(0.2, 1).Moved(xy(1, 1), 0)}}
		}
		id := r.add(cart)
		r.run(180, 2)
		r.expect(r.m.Ground == id && r.Vel(id).X < q(2.1), "the cart is no faster than a walk: "+r.Vel(id).X.String())
	}
}

func TestALiftCarriesAMoverBetweenTwoCrates(t *testing.T) {
	r := moverAt(t, 0, 1)
	r.addBody()
	lift := r.add(physics.Body{Kind: physics.Kinematic, Shape: box(3, 1), Pos: xy(0, -1)})
	r.add(physics.Body{Shape: box(1, 0.5), Pos: xy(0, 0.5)})
	hat := r.add(physics.Body{Shape: box(0.5, 0.25), Pos: xy(0, 3.25)})
	r.run(10, 0)
	r.SetVel(lift, xy(0.5, 4))
	r.expect(r.run(60, 0) == 0, "it stays on")
	near(t, "its height on the lift", r.feet().Y-r.Pos(lift).Y, 2, 0.01)
	nearXY(t, "the crate on its head", r.Pos(hat).Sub(r.m.Pos), 0, 1.25, 0.05)
}

func TestAMoverThatIsTooTallForTheGapBetweenTwoCratesKeepsStill(t *testing.T) {
	r := moverAt(t, 0, 1)
	r.addGround()
	r.add(physics.Body{Shape: box(3, 0.5), Pos: xy(0, 0.5)})
	r.add(physics.Body{Shape: box(3, 0.5), Pos: xy(0, 3.1), GravityScale: physics.None})
	r.run(30, 0)
	r.expectStill(0)
	near(t, "the height", r.feet().Y, 1, 0.005)
}

func TestMoversBlockEachOtherAndShareALift(t *testing.T) {
	r := moverAt(t, 0, 0)
	r.addBody()
	lift := r.add(physics.Body{Kind: physics.Kinematic, Shape: box(5, 1), Pos: xy(0, -1), Vel: xy(2, 3)})
	other := r.m
	other.Pos = xy(3, 1)
	other.Body = r.add(physics.Body{Kind: physics.Kinematic, Shape: box(0.5, 1), Pos: other.Pos})
	for range 60 {
		r.run(1, 4)
		other.Vel = xy(-4, -0.5)
		testkit.OK(t, other.Move(&r.World))
		r.expect(!r.m.Crushed && !other.Crushed && other.Pos.X-r.m.Pos.X > q(0.999), "neither enters the other")
	}
	nearXY(t, "its place on the lift", r.feet().Sub(r.Pos(lift)), 1, 1, 0.1)
}

// unrest is the worst that a romp among crates has come to, in metres and seconds.
type unrest struct {
	stride, crateSpeed float64
	// These count ticks in a row: with a crate more than 5 cm inside the mover, and with its height going to and fro by over 2 cm.
	sunk, shaken int
}

// romp lets a mover with a body run at 6 m/s and jump at random, in a pit with a heap of crates and balls.
func romp(tb testing.TB, seed uint64) (worst unrest) {
	dice := rand.New(rand.NewPCG(seed, 2))
	r := moverAt(tb, 0, 5)
	r.SetGravity(xy(0, -30))
	r.solid(physics.Loop(moverPoints(-5, 1, -3, 0, 5, 0, 5, 30, -5, 30)...), 0, 0)
	r.addBody()
	r.m.Mass = q([...]float64{0, 70}[seed%2])
	density := [...]float64{1, 25, 100}[seed%3]
	r.m.Push = q(80 * density)
	var crates []kernel.Entity
	for i := range 10 {
		shape := box(0.25+dice.Float64()/4, 0.25+dice.Float64()/4)
		if i == 9 {
			shape = circle(0.4)
		}
		at := xy(float64(i%5)*1.6-3+dice.Float64()/2, 1.5+float64(i/5)*1.3)
		crates = append(crates, r.add(physics.Body{Shape: shape, Pos: at, Angle: q(dice.Float64()), Density: q(density), Bounce: q(0.2)}))
	}
	var speed, lastRise float64
	var sunk, shaken int
	for tick := range 600 {
		if tick%20 == 0 {
			speed = float64(6 * (dice.IntN(3) - 1))
		}
		if r.m.Grounded && dice.IntN(40) == 0 {
			r.m.Vel.Y = q(11)
		}
		before, fall := r.m.Pos, r.m.Vel.Y.Abs().Float64()/tickRate
		r.run(1, speed)
		move := r.m.Pos.Sub(before)
		rise := move.Y.Float64()
		worst.stride = max(worst.stride, move.X.Abs().Float64(), rise-fall)
		for _, id := range crates {
			worst.crateSpeed = max(worst.crateSpeed, r.Vel(id).X.Abs().Float64(), r.Vel(id).Y.Float64())
		}
		sunk++
		if len(r.Overlapping(physics.Placed{Shape: box(0.45, 0.95), Pos: r.m.Pos}, physics.Filter{Except: r.m.Body}, nil)) == 0 {
			sunk = 0
		}
		shaken++
		if rise*lastRise >= 0 || move.Y.Abs() < q(0.02) {
			shaken = 0
		}
		lastRise = rise
		worst.sunk, worst.shaken = max(worst.sunk, sunk), max(worst.shaken, shaken)
	}
	return worst
}

func TestAMoverWithABodyIsCalmAmongCrates(t *testing.T) {
	for seed := range testkit.SeedCount(6, 300) {
		worst := romp(t, seed)
		// A stride is a tick's run, a step of a third of a metre, and a ride on a crate that was pushed.
		if worst.stride > 0.55 || worst.crateSpeed > 10 || worst.sunk > 2 || worst.shaken > 4 {
			t.Errorf("seed %d: %+v", seed, worst)
		}
	}
}

func TestAMoverThatLandsOnAFlyingCrateGainsNoSpeed(t *testing.T) {
	r := moverAt(t, 0, 0.01)
	r.m.Mass = q(70)
	r.addBody()
	crate := r.add(physics.Body{Shape: box(3, 0.5), Pos: xy(0, -0.5), Vel: xy(12, -5)})
	r.m.Vel = xy(13, -9)
	for range 30 {
		before := r.m.Pos.X
		r.run(1, r.m.Vel.X.Float64())
		near(t, "a tick's move", r.m.Pos.X-before, 13.0/tickRate, 0.001)
	}
	r.expect(r.m.Ground == crate, "it rides the crate")
	near(t, "the speed of the crate's fall", r.Vel(crate).Y, -10, 0.001)
}
