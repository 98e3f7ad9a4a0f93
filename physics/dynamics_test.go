package physics_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

func TestFreeFallFollowsAParabolaAtAnyTickRate(t *testing.T) {
	for _, rate := range []int{1, 10, 20, 60, 144, 1000} {
		l := newLab(t, physics.Config{Gravity: xy(0, -10), TickRate: rate})
		ball := l.add(physics.Body{Shape: circle(0.5), Vel: xy(3, 4)})
		l.steps(2 * rate)
		// A substep of 1/240 s moves with the velocity at its end, which adds half of that times the change of velocity.
		nearXY(t, fmt.Sprint("the position at ", rate, " Hz"), l.Pos(ball), 6, 8-20, 0.042)
		nearXY(t, "the velocity", l.Vel(ball), 3, 4-20, 2e-4)
	}
}

func TestABlockOnASlopeObeysItsFriction(t *testing.T) {
	for _, degrees := range []float64{10, 30, 32, 45, 60} {
		for _, size := range []float64{0.1, 1, 40} {
			angle := degrees * math.Pi / 180
			l := onEarth(t)
			l.add(physics.Body{Kind: physics.Static, Shape: box(500, 1).Moved(xy(0, -1), 0), Angle: q(angle)})
			block := l.add(physics.Body{Shape: box(size/2, size/8).Moved(xy(0, size/8), 0), Angle: q(angle)})
			l.steps(2 * tickRate)
			want := 2 * 10 * max(math.Sin(angle)-0.6*math.Cos(angle), 0)
			near(t, fmt.Sprintf("the speed of a block of %v m at %v degrees", size, degrees), l.Vel(block).Len(), want, 0.01)
		}
	}
}

func TestADiscRollsDownASlopeAtTwoThirdsOfTheAcceleration(t *testing.T) {
	for _, radius := range []float64{0.05, 2} {
		l := onEarth(t)
		l.add(physics.Body{Kind: physics.Static, Shape: box(500, 1).Moved(xy(0, -1), 0), Angle: q(0.3)})
		disc := l.add(physics.Body{Shape: circle(radius), Pos: xy(0, radius).Rotate(q(0.3))})
		l.steps(3 * tickRate)
		want := 3 * 10 * math.Sin(0.3) * 2 / 3
		near(t, "the speed", l.Vel(disc).Len(), want, 0.02)
		near(t, "the speed of the rim", l.Spin(disc).Mul(q(radius)), want, 0.02)
	}
}

func TestACollisionKeepsMomentumAndReturnsItsBounce(t *testing.T) {
	for name, shape := range map[string]physics.Shape{"circles": circle(0.5), "boxes": box(0.5, 0.5)} {
		for _, ratio := range []float64{1, 3, 100} {
			for _, bounce := range []float64{0, 0.5, 1} {
				t.Run(fmt.Sprint(name, " ", ratio, " to 1 with ", bounce), func(t *testing.T) {
					l := inSpace(t)
					heavy := l.add(physics.Body{Shape: shape, Pos: xy(-2, 0), Vel: xy(4, 0), Density: q(ratio), Bounce: q(bounce)})
					light := l.add(physics.Body{Shape: shape, Vel: xy(-1, 0)})
					l.steps(tickRate)
					near(t, "the momentum", l.Vel(heavy).X.Mul(q(ratio))+l.Vel(light).X, 4*ratio-1, 0.001*ratio)
					near(t, "the speed of parting", l.Vel(light).X-l.Vel(heavy).X, 5*bounce, 0.05)
					near(t, "the spin", l.Spin(light), 0, 0.05)
				})
			}
		}
	}
}

func TestAGlancingBlowKeepsAngularMomentum(t *testing.T) {
	l := inSpace(t)
	plank := l.add(physics.Body{Shape: box(0.1, 2)})
	ball := l.add(physics.Body{Shape: circle(0.3), Pos: xy(-2, 1.5), Vel: xy(3, 0)})
	momentum := func(id kernel.Entity, spread float64) fixed.Q32 {
		return (l.Pos(id).Cross(l.Vel(id)) + l.Spin(id).Mul(q(spread))).Mul(l.Mass(id))
	}
	total := func() fixed.Q32 { return momentum(plank, (0.04+16)/12) + momentum(ball, 0.09/2) }
	before := total()
	l.steps(tickRate)
	near(t, "the angular momentum", total(), before.Float64(), 0.005)
	if l.Spin(plank) > -fixed.Half {
		t.Errorf("the plank spins at %v", l.Spin(plank))
	}
}

func TestMassAndInertiaAreThoseOfTheClosedForms(t *testing.T) {
	const r, length = 0.5, 3.0
	capsuleArea := math.Pi*r*r + 2*r*length
	lever := 4 * r / (3 * math.Pi)
	capsuleSpread := (math.Pi*r*r*(r*r/2+length*length/4+length*lever) + 2*r*length*(4*r*r+length*length)/12) / capsuleArea
	for name, c := range map[string]struct {
		body                     physics.Body
		mass, spread, middle, up float64
	}{
		"a circle":    {physics.Body{Shape: circle(2), Density: q(3)}, 12 * math.Pi, 2, 0, 0},
		"a small box": {physics.Body{Shape: box(0.025, 0.025)}, 0.0025, 0.005 / 12, 0, 0},
		"a large box": {physics.Body{Shape: box(50, 50)}, 10000, 20000.0 / 12, 0, 0},
		"a triangle":  {physics.Body{Shape: physics.Polygon(xy(0, 0), xy(0, 3), xy(3, 0))}, 4.5, 1, 1, 1},
		"a capsule":   {physics.Body{Shape: physics.Capsule(xy(1, 0), xy(4, 0), q(r))}, capsuleArea, capsuleSpread, 2.5, 0},
		"a dumbbell": {physics.Body{Shape: circle(1), Parts: []physics.Part{
			{Shape: circle(1).Moved(xy(4, 0), 0), Density: q(3)}, {Shape: circle(9), Sensor: true},
		}}, 4 * math.Pi, 0.5 + 3, 3, 0},
	} {
		l := inSpace(t)
		id := l.add(c.body)
		near(t, name+"'s mass", l.Mass(id), c.mass, c.mass*1e-4)
		nearXY(t, name+"'s centre", l.Center(id), c.middle, c.up, 1e-5)
		nearXY(t, name+"'s origin", l.Pos(id), 0, 0, 0)
		arm := math.Sqrt(c.spread)
		l.ApplyImpulse(id, xy(0, c.mass*arm), l.Center(id).Add(xy(arm, 0)))
		near(t, name+"'s spin", l.Spin(id), 1, 1e-3)
	}
}

func TestAForceThatMatchesGravityHovers(t *testing.T) {
	l := onEarth(t)
	id := l.add(physics.Body{Shape: box(1, 2)})
	for range 2 * tickRate {
		l.ApplyForce(id, xy(0, 80), l.Center(id))
		l.ApplyTorque(id, q(8*20.0/12))
		l.Step()
	}
	nearXY(t, "the position", l.Pos(id), 0, 0, 1e-4)
	near(t, "the spin", l.Spin(id), 2, 1e-3)
}

func TestDampingDecaysAndComesToAFullStop(t *testing.T) {
	l := newLab(t, physics.Config{Gravity: xy(0, -10), NoSleep: true})
	id := l.add(physics.Body{Shape: circle(1), Vel: xy(-8, 0), Spin: q(4), Damping: q(1), SpinDamping: q(2), GravityScale: physics.None})
	l.steps(tickRate)
	near(t, "the speed", l.Vel(id).X, -8/math.E, 0.01)
	near(t, "the spin", l.Spin(id), 4/math.E/math.E, 0.01)
	l.steps(20 * tickRate)
	nearXY(t, "the last velocity", l.Vel(id), 0, 0, 0)
}

func TestAPyramidStandsAndFallsAsleep(t *testing.T) {
	l := onEarth(t)
	l.addGround()
	top := l.addPyramid(20)
	l.steps(3 * tickRate)
	nearXY(t, "the top", l.Pos(top), -0.5, 19.5, 0.05)
	if !l.Asleep(top) {
		t.Error("the pyramid is awake")
	}
}

func TestATowerStandsWithoutSleepAtBothEndsOfTheRange(t *testing.T) {
	for _, c := range []struct{ size, density, x float64 }{{1, 1, 0}, {0.1, 1, 0}, {0.1, 0.0011, 0}, {100, 9999, 0}, {1, 1, 999_000}} {
		l := newLab(t, physics.Config{Gravity: xy(0, -10), NoSleep: true})
		l.add(physics.Body{Kind: physics.Static, Shape: box(500, 1), Pos: xy(c.x, -1)})
		const height = 6
		var top kernel.Entity
		for i := range height {
			top = l.add(physics.Body{Shape: box(c.size/2, c.size/2), Pos: xy(c.x, c.size*(float64(i)+0.5)), Density: q(c.density)})
		}
		l.steps(10 * tickRate)
		nearXY(t, fmt.Sprint("the top of ", c), l.Pos(top), c.x, c.size*(height-0.5), 0.015) // Each contact gives by a millimetre or two.
		nearXY(t, fmt.Sprint("the velocity of ", c), l.Vel(top), 0, 0, 0.02)
	}
}

func TestABoxBearsAHundredTimesItsWeight(t *testing.T) {
	l := onEarth(t)
	l.addGround()
	light := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(0, 0.5)})
	heavy := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(0, 1.5), Density: q(100)})
	l.steps(10 * tickRate)
	nearXY(t, "the light box", l.Pos(light), 0, 0.5, 0.03)
	nearXY(t, "the heavy box", l.Pos(heavy), 0, 1.5, 0.08)
	if !l.Asleep(heavy) {
		t.Error("the stack is awake")
	}
}

func TestEveryShapeComesToRestOnEveryOther(t *testing.T) {
	shapes := map[string]physics.Shape{
		"circle": circle(0.5), "box": box(0.5, 0.5), "rounded box": box(0.4, 0.4).Rounded(q(0.1)),
		"capsule": physics.Capsule(xy(-0.7, 0), xy(0.7, 0), q(0.5)), "wedge": physics.Polygon(xy(-1, -0.5), xy(1, -0.5), xy(0.2, 0.5)),
	}
	floors := map[string]physics.Shape{
		"box": box(9, 1).Moved(xy(0, -1), 0), "capsule": physics.Capsule(xy(-9, -1), xy(9, -1), q(1)),
		"chain": physics.Chain(xy(-9, 0), xy(0, 0), xy(0.2, 0), xy(9, 0)),
	}
	for name, shape := range shapes {
		for floorName, floor := range floors {
			l := onEarth(t)
			l.add(physics.Body{Kind: physics.Static, Shape: floor})
			id := l.add(physics.Body{Shape: shape, Pos: xy(0, 2), Angle: q(0.1)})
			l.steps(4 * tickRate)
			near(t, "the height of a "+name+" on a "+floorName, l.Pos(id).Y, 0.5, 0.002)
			if !l.Asleep(id) {
				t.Errorf("a %s on a %s is awake, at %v m/s", name, floorName, l.Vel(id))
			}
		}
	}
}

func TestAKinematicPlatformCarriesItsLoadAndArrivesExactly(t *testing.T) {
	l := onEarth(t)
	platform := l.add(physics.Body{Kind: physics.Kinematic, Shape: box(2, 0.25)})
	crate := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(0, 0.75)})
	l.steps(tickRate)
	if !l.Asleep(crate) {
		t.Fatal("the crate is awake on a still platform")
	}
	for tick := 1; tick <= 3*tickRate; tick++ {
		goal := xy(float64(tick)/tickRate, -0.03*float64(tick)/tickRate)
		l.MoveTo(platform, goal, 0)
		l.Step()
		if l.Pos(platform) != goal {
			t.Fatalf("the platform is at %v and not %v", l.Pos(platform), goal)
		}
	}
	nearXY(t, "the crate's velocity", l.Vel(crate), 1, -0.03, 0.001)
}

func TestSpeedAndPositionAreHeldAtTheirLimits(t *testing.T) {
	l := newLab(t, physics.Config{Gravity: xy(10_000, 0)})
	id := l.add(physics.Body{Shape: box(0.01, 0.01), Pos: xy(999_000, 0)})
	l.ApplyImpulse(id, fixed.Vec2{X: fixed.Max}, xy(999_000, 100))
	l.steps(tickRate)
	near(t, "the speed", l.Vel(id).Len(), 400, 1e-4)
	near(t, "the spin", l.Spin(id), -math.Pi/4*tickRate, 1e-3)
	l.steps(2 * tickRate)
	near(t, "the position", l.Pos(id).X, 1_000_000, 0)
}

// An overflow shows as energy from nowhere.
func TestNoPairOfExtremesGainsEnergyInACrash(t *testing.T) {
	extremes := []physics.Body{
		{Shape: circle(0.01), Density: q(0.04)}, {Shape: box(0.01, 0.01), Density: q(1e9)}, {Shape: box(0.01, 149), Density: q(0.001)},
		{Shape: box(100, 100), Density: q(2499)}, {Shape: circle(150), Density: q(0.0001)}, {Shape: box(0.5, 0.5)},
	}
	for i, a := range extremes {
		for j, b := range extremes {
			l := inSpace(t)
			a.Pos, a.Vel, a.Bounce, a.Bullet, a.Angle = xy(-200, 0.004), xy(400, 0), fixed.One, true, q(0.3)
			b.Pos, b.Vel = xy(200, 0), xy(-400, 0)
			one, two := l.add(a), l.add(b)
			massA, massB := l.Mass(one).Float64(), l.Mass(two).Float64()
			energy := func() float64 {
				return massA*math.Pow(l.Vel(one).Len().Float64(), 2) + massB*math.Pow(l.Vel(two).Len().Float64(), 2)
			}
			before, met := energy(), false
			for range tickRate {
				l.Step()
				met = met || len(l.Events()) > 0
			}
			if !met || energy() > before*1.001 {
				t.Errorf("%d against %d: met %v, and the energy is %.4f of what it was", i, j, met, energy()/before)
			}
			if heavy := l.Vel(one).X.Float64(); massA > 1000*massB && heavy < 390 {
				t.Errorf("%d against %d: the heavy one goes on at %.1f m/s", i, j, heavy)
			}
		}
	}
}

func TestABoxThatLandsFlatStaysWhereItLands(t *testing.T) {
	for _, speed := range []float64{0, 20, 200} {
		l := onEarth(t)
		l.addGround()
		id := l.add(physics.Body{Shape: box(0.3, 0.3), Pos: xy(0, 3), Vel: xy(0, -speed)})
		l.steps(2 * tickRate)
		nearXY(t, fmt.Sprint("the position after ", speed, " m/s"), l.Pos(id), 0, 0.3, 0.02)
	}
}

func TestAPileInADrumNeitherLeaksNorBlowsUp(t *testing.T) {
	s := newScene(t)
	drum := make([]fixed.Vec2, 9)
	for i := range drum {
		drum[i] = xy(3, 0).Rotate(q(2 * math.Pi * float64(i) / 9))
	}
	s.add(physics.Body{Kind: physics.Kinematic, Shape: physics.Loop(drum...), Spin: q(1)})
	shapes := []physics.Shape{box(0.2, 0.1), circle(0.15), physics.Capsule(xy(-0.1, 0), xy(0.1, 0), q(0.1)), physics.Polygon(xy(0, 0), xy(0.3, 0), xy(0, 0.3))}
	for i := range 64 {
		s.add(physics.Body{Shape: shapes[i%4], Pos: xy(0.45*float64(i%8)-1.6, 0.45*float64(i/8)-1.6), Density: q(float64(1 + i%5*4))})
	}
	for range 10 * tickRate {
		s.step()
		for id := range s.Bodies() {
			if s.Center(id).Len() > q(3) || s.Vel(id).Len() > q(12) {
				t.Fatalf("%v is at %v, with a velocity of %v", id, s.Center(id), s.Vel(id))
			}
		}
	}
}
