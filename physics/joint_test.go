package physics_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// period returns the mean time between the moments at which a value rises through 0, over several swings.
func (l *lab) period(ticks int, value func() fixed.Q32) fixed.Q32 {
	var crossings []float64
	for tick := range ticks {
		before := value().Float64()
		l.Step()
		if now := value().Float64(); before < 0 && now >= 0 {
			crossings = append(crossings, (float64(tick)+before/(before-now))/tickRate)
		}
	}
	if len(crossings) < 2 {
		l.tb.Fatal("nothing swings")
	}
	return q((crossings[len(crossings)-1] - crossings[0]) / float64(len(crossings)-1))
}

func TestAPendulumHasItsPeriod(t *testing.T) {
	const swing = 0.1
	for _, kind := range []physics.JointKind{physics.Revolute, physics.Distance} {
		for _, c := range []struct{ length, radius float64 }{{0.5, 0.1}, {2, 0.5}, {20, 0.02}} {
			l := newLab(t, physics.Config{Gravity: xy(0, -10), NoSleep: true})
			at := xy(0, -c.length).Rotate(q(swing))
			bob := l.add(physics.Body{Shape: circle(c.radius), Pos: at})
			l.join(physics.Joint{Kind: kind, B: bob, AnchorB: at})
			effective := c.length
			if kind == physics.Revolute {
				effective += c.radius * c.radius / 2 / c.length
			}
			want := 2 * math.Pi * math.Sqrt(effective/10) * (1 + swing*swing/16)
			got := l.period(int(4*want*tickRate), func() fixed.Q32 { return l.Pos(bob).X })
			near(t, fmt.Sprint("the period of kind ", kind, " with ", c), got, want, want/500)
			near(t, "the length", l.Pos(bob).Len(), c.length, 0.001)
		}
	}
}

func TestASpringHasItsFrequency(t *testing.T) {
	for _, kind := range []physics.JointKind{physics.Revolute, physics.Distance, physics.Prismatic} {
		l := inSpace(t)
		id := l.add(physics.Body{Shape: box(1, 0.2), Pos: xy(2, 0), Vel: xy(1, 1), Density: q(7)})
		joint := l.join(physics.Joint{Kind: kind, B: id, AnchorB: xy(2, 0), Axis: xy(1, 0), Spring: physics.Spring{Frequency: q(2)}})
		if kind == physics.Distance {
			l.SetVel(id, xy(1, 0))
		}
		rest := l.JointPos(joint)
		near(t, fmt.Sprint("the period of kind ", kind), l.period(3*tickRate, func() fixed.Q32 { return l.JointPos(joint) - rest }), 0.5, 0.005)
	}
}

func TestAMotorReachesItsSpeedAndStopsAtTheLimit(t *testing.T) {
	for kind, start := range map[physics.JointKind]float64{physics.Revolute: 0, physics.Prismatic: 0, physics.Distance: 3} {
		l := onEarth(t)
		id := l.add(physics.Body{Shape: box(0.2, 0.2), Pos: xy(0, -3)})
		joint := l.join(physics.Joint{
			Kind: kind, B: id, AnchorB: xy(0, -3), Axis: xy(1, 2),
			Motor: physics.Motor{Speed: q(0.5), Force: q(100)}, Limit: physics.Limit{On: true, Min: q(start - 0.25), Max: q(start + 1)},
		})
		l.steps(tickRate)
		near(t, fmt.Sprint("the coordinate of kind ", kind), l.JointPos(joint), start+0.5, 0.02)
		l.steps(3 * tickRate)
		near(t, "the coordinate at the upper limit", l.JointPos(joint), start+1, 0.01)
		l.SetMotor(joint, physics.Motor{Speed: q(-5), Force: q(100)})
		l.steps(2 * tickRate)
		near(t, "the coordinate at the lower limit", l.JointPos(joint), start-0.25, 0.01)
		l.SetLimit(joint, physics.Limit{On: true, Min: q(start - 0.5), Max: q(start)})
		l.steps(tickRate)
		near(t, "the coordinate at the new limit", l.JointPos(joint), start-0.5, 0.01)
	}
}

func TestAMotorGivesNoMoreThanItsForce(t *testing.T) {
	l := onEarth(t)
	load := l.add(physics.Body{Shape: box(1, 0.5)})
	lift := l.join(physics.Joint{Kind: physics.Prismatic, B: load, Axis: xy(0, 1), Motor: physics.Motor{Speed: q(50), Force: q(26)}})
	wheel := l.add(physics.Body{Shape: circle(1), Pos: xy(9, 0)})
	l.join(physics.Joint{B: wheel, Anchor: xy(9, 0), Motor: physics.Motor{Speed: q(50), Force: q(math.Pi)}})
	l.steps(tickRate)
	near(t, "the load's speed", l.Vel(load).Y, 26.0/2-10, 0.01)
	near(t, "the lift's force", l.JointForce(lift), 26, 0.01)
	near(t, "the wheel's spin", l.Spin(wheel), 2, 0.01)
}

func TestAWeldHoldsABeamOut(t *testing.T) {
	l := onEarth(t)
	wall := l.add(physics.Body{Kind: physics.Static, Shape: box(1, 5), Pos: xy(-0.5, 0)})
	beam := l.add(physics.Body{Shape: box(2, 0.1), Pos: xy(2, 0)})
	weld := l.join(physics.Joint{Kind: physics.Weld, A: wall, B: beam})
	l.steps(2 * tickRate)
	nearXY(t, "the beam", l.Pos(beam), 2, 0, 0.002)
	near(t, "the force", l.JointForce(weld), 8, 0.05)
	l.Remove(wall)
	l.steps(tickRate)
	near(t, "the speed once the wall has gone", l.Vel(beam).Y, -10, 0.001)
	if l.HasJoint(weld) {
		t.Error("the joint outlives its body")
	}
}

func TestARopeIsSlackUntilItIsTaut(t *testing.T) {
	l := onEarth(t)
	id := l.add(physics.Body{Shape: circle(0.2), Pos: xy(0, -1)})
	rope := l.join(physics.Joint{Kind: physics.Distance, B: id, AnchorB: xy(0, -1), Limit: physics.Limit{On: true, Max: q(4)}})
	l.steps(tickRate / 2)
	near(t, "the speed", l.Vel(id).Y, -5, 0.001)
	l.steps(2 * tickRate)
	near(t, "the length", l.JointPos(rope), 4, 0.002)
	if !l.Asleep(id) || !l.RemoveJoint(rope) || l.Asleep(id) {
		t.Error("the body does not sleep on the rope, or does not wake when that is cut")
	}
}

func TestABridgeOfHingesHoldsALoad(t *testing.T) {
	l := onEarth(t)
	var planks []kernel.Entity
	var last kernel.Entity
	for i := range 20 {
		plank := l.add(physics.Body{Shape: box(0.5, 0.1), Pos: xy(float64(i)+0.5, 0), Density: q(20), Damping: q(0.5)})
		l.join(physics.Joint{A: last, B: plank, Anchor: xy(float64(i), 0)})
		planks, last = append(planks, plank), plank
	}
	l.join(physics.Joint{B: last, Anchor: xy(20, 0)})
	load := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(10, 3), Density: q(20)})
	l.steps(25 * tickRate)
	if y := l.Pos(load).Y; y < q(-1.5) || y > q(0.6) || !l.Asleep(load) {
		t.Errorf("the load is at %v, with a velocity of %v", l.Pos(load), l.Vel(load))
	}
	for i := 1; i < len(planks); i++ {
		end := func(id kernel.Entity, x float64) fixed.Vec2 { return l.Pos(id).Add(xy(x, 0).Rotate(l.Angle(id))) }
		near(t, "a hinge's gap", end(planks[i-1], 0.5).Dist(end(planks[i], -0.5)), 0, 0.02)
	}
}

func TestAJointOfTwoFreeBodiesKeepsTheirMomentum(t *testing.T) {
	for _, kind := range []physics.JointKind{physics.Revolute, physics.Distance, physics.Weld, physics.Prismatic} {
		l := inSpace(t)
		a := l.add(physics.Body{Shape: box(1, 0.5), Vel: xy(0, 3), Spin: q(2)})
		b := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(1.2, 0), Vel: xy(1, -1), Density: q(5)})
		l.join(physics.Joint{Kind: kind, A: a, B: b, Anchor: xy(0.8, 0.2), AnchorB: xy(1.3, 0), Axis: xy(1, 1)})
		l.steps(2 * tickRate)
		nearXY(t, fmt.Sprint("the momentum with kind ", kind), l.Vel(a).Scale(q(2)).Add(l.Vel(b).Scale(q(5))), 5, 1, 0.002)
		if l.Touching(a, b) {
			t.Error("joined bodies collide")
		}
	}
}

func TestAnImpossibleJointIsRefusedWithItsCause(t *testing.T) {
	l := onEarth(t)
	ground, id := l.addGround(), l.add(physics.Body{Shape: circle(1)})
	for cause, j := range map[string]physics.Joint{
		"give two bodies":        {A: id, B: id},
		"or only B":              {A: id},
		"is dynamic":             {B: ground},
		"points of the world":    {B: id, Anchor: xy(400, 0)},
		"needs an Axis":          {B: id, Kind: physics.Prismatic},
		"0 m long":               {B: id, Kind: physics.Distance},
		"has no limit":           {B: id, Kind: physics.Weld, Limit: physics.Limit{On: true}},
		"give the lesser first":  {B: id, Limit: physics.Limit{Min: q(1)}},
		"force that is not":      {B: id, Motor: physics.Motor{Force: q(-1)}},
		"frequency from 0 to 60": {B: id, Spring: physics.Spring{Frequency: q(61)}},
		"Joint.Kind":             {B: id, Kind: 9},
	} {
		_, err := l.AddJoint(j)
		testkit.WantError(t, err, cause)
	}
}

func TestGrainsWeldedOnLongLeversDoNotFlyApart(t *testing.T) {
	for _, c := range []struct{ size, lever float64 }{{0.01, 1}, {0.05, 5}} {
		for _, joint := range []physics.Joint{{Kind: physics.Weld}, {Limit: physics.Limit{On: true, Min: q(-0.2), Max: q(0.2)}}} {
			l := onEarth(t)
			for i := range 5 {
				joint.A, joint.Anchor = joint.B, xy(c.lever*float64(i), 0)
				joint.B = l.add(physics.Body{Shape: box(c.size, c.size), Pos: xy(c.lever*float64(i+1), 0)})
				l.join(joint)
			}
			var furthest, fastest fixed.Q32
			for range 300 {
				l.Step()
				furthest, fastest = max(furthest, l.Pos(joint.B).Len()), max(fastest, l.Vel(joint.B).Len())
			}
			if furthest > q(5.1*c.lever) || fastest > q(60) {
				t.Errorf("%+v, kind %d: the end reaches %v m and %v m/s", c, joint.Kind, furthest, fastest)
			}
		}
	}
}
