package physics_test

import (
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// scene is a benchmark's world, and what is done to it before each step.
type scene struct {
	*lab
	kicked []kernel.Entity
	tick   int
}

func newScene(tb testing.TB) *scene {
	return &scene{lab: newLab(tb, physics.Config{Gravity: xy(0, -10), NoSleep: true})}
}

func (s *scene) step() {
	if len(s.kicked) > 0 {
		id := s.kicked[s.tick*37%len(s.kicked)]
		kick := fixed.Vec2{X: fixed.FromInt(s.tick%7 - 3), Y: 5 * fixed.One}
		s.ApplyImpulse(id, kick.Scale(s.Mass(id)), s.Center(id))
	}
	s.tick++
	s.Step()
}

func (s *scene) settle(ticks int) *scene {
	for range ticks {
		s.step()
	}
	return s
}

// pyramid is 20 rows of unit boxes.
func pyramid(tb testing.TB) *scene {
	s := newScene(tb)
	s.addGround()
	s.addPyramid(20)
	return s.settle(60)
}

// tumbler is 1,000 boxes of 0.25 m in a drum 20 m wide that turns 25 degrees a second.
func tumbler(tb testing.TB) *scene {
	s := newScene(tb)
	wall := func(x, y, halfWidth, halfHeight float64) physics.Part {
		return physics.Part{Shape: box(halfWidth, halfHeight).Moved(xy(x, y), 0)}
	}
	s.add(physics.Body{Kind: physics.Kinematic, Spin: fixed.FromDegrees(q(25)), Parts: []physics.Part{
		wall(10, 0, 0.5, 10), wall(-10, 0, 0.5, 10), wall(0, 10, 10, 0.5), wall(0, -10, 10, 0.5),
	}})
	for i := range 1000 {
		s.add(physics.Body{Shape: box(0.125, 0.125), Pos: xy(0.4*float64(i%40-20), 0.4*float64(i/40-20))})
	}
	return s.settle(240)
}

// stage is 4 upright capsules, 48 boxes, 48 circles and 3 platforms in a pen 24 m wide, with one body kicked on each tick.
func stage(tb testing.TB) *scene {
	s := newScene(tb)
	s.addGround()
	for _, x := range []float64{-12.5, 12.5} {
		s.add(physics.Body{Kind: physics.Static, Shape: box(0.5, 20), Pos: xy(x, 20)})
	}
	for i := range 3 {
		s.add(physics.Body{Kind: physics.Static, Shape: box(2, 0.25), Pos: xy(float64(7*i-7), float64(3+2*(i%2)))})
	}
	for i := range 100 {
		b := physics.Body{Shape: circle(0.4), Pos: xy(1.1*float64(i%20)-10.5, 7+1.1*float64(i/20))}
		switch {
		case i >= 96:
			b.Shape, b.FixedRotation = physics.Capsule(xy(0, -0.5), xy(0, 0.5), q(0.4)), true
			b.Pos.Y += fixed.One
		case i%2 == 0:
			b.Shape = box(0.4, 0.4)
		}
		s.kicked = append(s.kicked, s.add(b))
	}
	return s.settle(300)
}

func BenchmarkStep(b *testing.B) {
	for _, c := range []struct {
		name string
		make func(testing.TB) *scene
	}{{"pyramid", pyramid}, {"tumbler", tumbler}, {"stage", stage}} {
		b.Run(c.name, func(b *testing.B) {
			s := c.make(b)
			b.ReportAllocs()
			for b.Loop() {
				s.step()
			}
		})
	}
}

// simOf returns a simulation whose state is a world.
func simOf(w *physics.World) *kernel.Sim[physics.World, bool] {
	return testkit.Must(kernel.New(kernel.Game[physics.World, bool]{
		Name: "world", TickRate: tickRate,
		Init: func(s *physics.World, _ kernel.Match) error {
			kernel.Copy(s, w)
			return nil
		},
		Step: func(s *physics.World, _ *kernel.Frame[bool]) { s.Step() },
	}, kernel.Match{Seats: 1}))
}

func BenchmarkSaveRestoreAndHashTheStage(b *testing.B) {
	sim := simOf(&stage(b).World)
	ring := kernel.NewRing(sim, 8)
	b.ReportAllocs()
	for b.Loop() {
		ring.Save()
		testkit.OK(b, ring.Restore(sim.Tick()))
		sim.Hash()
	}
	b.ReportMetric(float64(len(testkit.Must(sim.MarshalBinary()))), "bytes-saved")
}

func BenchmarkCastRayOnTheStage(b *testing.B) {
	s := stage(b)
	b.ReportAllocs()
	for b.Loop() {
		s.CastRay(xy(-11, 9), xy(11, 0), physics.Filter{})
	}
}

func TestNothingAllocatesOnceTheWorldHasSettled(t *testing.T) {
	s := stage(t)
	rope := s.add(physics.Body{Shape: circle(0.2), Pos: xy(3, 30), Bullet: true})
	s.join(physics.Joint{B: rope, Anchor: xy(0, 30), Motor: physics.Motor{Speed: q(9), Force: q(100)}})
	s.add(physics.Body{Kind: physics.Static, Shape: physics.Chain(xy(-12, 1), xy(-10, 0), xy(-8, 0))})
	probe, found := physics.Placed{Shape: box(1, 1), Pos: xy(0, 1)}, make([]kernel.Entity, 0, 100)
	s.settle(600)
	tick := func() {
		s.step()
		s.CastRay(xy(-11, 9), xy(11, 0), physics.Filter{})
		s.Cast(probe, xy(-12, 0), physics.Filter{})
		found = s.Overlapping(probe, physics.Filter{}, found[:0])
		probe.Collide(probe)
		s.Remove(s.add(physics.Body{Shape: circle(0.2), Pos: xy(0, 50)}))
	}
	// Both runs play the same ticks, so that the second does not meet a greater number of contacts than the first has made room for.
	var settled physics.World
	tick()
	tick()
	kernel.Copy(&settled, &s.World)
	first := s.tick
	testkit.NoAllocs(t, func() {
		kernel.Copy(&s.World, &settled)
		s.tick = first
		for range 10 {
			tick()
		}
	})
}
