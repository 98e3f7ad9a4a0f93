// Package playground is a game that does everything that package physics can, for its property tests and its golden files.
package playground

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// State is a world, and what the game has put into it.
type State struct {
	World  physics.World
	Level  kernel.Entity
	Lift   kernel.Entity
	Seesaw kernel.Entity
	Loose  []kernel.Entity
	Joints []physics.JointID

	Hero    physics.Mover
	Stick   fixed.Q32 // the hero's speed
	Running int32     // ticks until it stops

	// Seen sums up the events and the queries, so that they are part of the hash.
	Seen fixed.Q32
}

// Input does one thing to the world. Most actions do nothing, which gives bodies time to fall asleep.
type Input struct {
	Action, Which uint8
	X, Y          int8
}

// Game is the game.
var Game = kernel.Game[State, Input]{Name: "playground", Version: "1", TickRate: 60, Init: build, Step: step}

const maxLoose = 14

func tenths(x, y int) fixed.Vec2 {
	return fixed.Vec2{X: fixed.FromRatio(x, 10), Y: fixed.FromRatio(y, 10)}
}

func build(s *State, _ kernel.Match) (err error) {
	s.World, err = physics.NewWorld(physics.Config{Gravity: tenths(0, -100), TickRate: 60})
	if err != nil {
		return err
	}
	tiles := []physics.Tile{
		physics.Solid, physics.Solid, physics.Solid, physics.Solid, physics.Solid, physics.Solid,
		physics.SlopeDown, physics.Empty, physics.Empty, physics.Platform, physics.SlopeUp, physics.Solid,
	}
	for _, b := range []physics.Body{
		{Kind: physics.Static, Shape: physics.TileMap(6, 2, fixed.One, tiles), Pos: tenths(0, -10)},
		{Kind: physics.Kinematic, Shape: physics.Box(fixed.One, fixed.One/8), Pos: tenths(-70, 20), OneWay: true},
		{Kind: physics.Static, Shape: physics.Loop(tenths(-90, 10), tenths(-50, 0), tenths(0, 0), tenths(60, 0), tenths(60, 90), tenths(-90, 90))},
		{Kind: physics.Static, Shape: physics.Circle(2 * fixed.One), Sensor: true},
	} {
		id, err := s.World.Add(b)
		if err != nil {
			return err
		}
		if s.Level == 0 {
			s.Level = id
		} else if s.Lift == 0 {
			s.Lift = id
		}
	}
	for i := range 6 {
		s.add(uint8(i), tenths(12*i-48, 8), fixed.Vec2{})
	}
	return s.addHero()
}

func (s *State) add(which uint8, at, vel fixed.Vec2) {
	const third = fixed.One / 3
	bodies := [...]physics.Body{
		{Shape: physics.Box(third, third)},
		{Shape: physics.Circle(third), Bounce: fixed.Half, SpinDamping: 3 * fixed.One},
		{Shape: physics.Capsule(tenths(-2, 0), tenths(2, 0), third), Density: 5 * fixed.One},
		{Shape: physics.Polygon(tenths(-4, 0), tenths(4, 0), tenths(1, 5)).Rounded(fixed.One / 20), Friction: fixed.One},
		{Shape: physics.Box(third, third/2), Parts: []physics.Part{{Shape: physics.Circle(third/2).Moved(tenths(2, 3), 0)}, {Shape: physics.Circle(fixed.One), Sensor: true}}},
		{Shape: physics.Box(third/8, third/8), Bullet: true, Damping: fixed.Half},
	}
	b := bodies[int(which)%len(bodies)]
	b.Pos, b.Vel = at, vel
	if id, err := s.World.Add(b); err == nil {
		s.Loose = append(s.Loose, id)
	}
}

func step(s *State, f *kernel.Frame[Input]) {
	for _, in := range f.Inputs {
		s.act(in)
	}
	s.World.Step()
	s.moveHero()
	for _, e := range s.World.Events() {
		s.Seen += e.Speed + e.Point.X + e.Normal.Y + fixed.FromInt(e.A.Index())
	}
}

func (s *State) act(in Input) {
	w, aim := &s.World, tenths(int(in.X), int(in.Y))
	at := tenths(int(in.X)/3, 50+int(in.Y)/4)
	var one, other kernel.Entity
	index := 0
	if len(s.Loose) > 0 {
		index = int(in.Which) % len(s.Loose)
		one, other = s.Loose[index], s.Loose[(index+1)%len(s.Loose)]
	}
	switch in.Action {
	case 1, 2:
		if len(s.Loose) < maxLoose {
			s.add(in.Which, at, aim.Scale(fixed.FromInt(int(in.Which)%16)))
		}
	case 3:
		if w.Remove(one) {
			s.Loose = append(s.Loose[:index], s.Loose[index+1:]...)
		}
	case 4:
		w.ApplyImpulse(one, aim.Scale(w.Mass(one)), w.Pos(other))
	case 5:
		w.ApplyForce(one, aim, w.Pos(one))
	case 6:
		s.join(in, one, other)
	case 7:
		w.SetTile(s.Level, int(in.Which)%6, 1, physics.Tile(uint8(in.X)%7))
	case 8:
		w.SetVel(s.Lift, aim.Scale(fixed.One/64))
		w.SetSpin(s.Lift, aim.X/128)
	case 9:
		w.SetPos(one, at)
		w.SetAngle(one, aim.X)
	case 10:
		_ = w.SetParts(one, physics.Part{Shape: physics.Box(aim.X.Abs()/16, fixed.Half)}) // A part that is too thin is refused.
	case 11:
		ray, _ := w.CastRay(at, at.Add(aim), physics.Filter{})
		cast, _ := w.Cast(physics.Placed{Shape: physics.Box(fixed.Half, fixed.One), Pos: at, Angle: aim.Y}, aim, physics.Filter{Except: one})
		s.Seen += ray.Fraction + ray.Normal.X + cast.Fraction + cast.Point.Y
	default:
		s.command(in, one)
	}
}

func (s *State) join(in Input, one, other kernel.Entity) {
	w := &s.World
	if len(s.Joints) == 4 {
		s.Seen += w.JointForce(s.Joints[0]) + w.JointPos(s.Joints[0])
		w.RemoveJoint(s.Joints[0])
		s.Joints = append(s.Joints[:0], s.Joints[1:]...)
	}
	j := physics.Joint{Kind: physics.JointKind(uint8(in.X) % 4), A: other, B: one, Anchor: w.Pos(other), AnchorB: w.Pos(one), Axis: tenths(10, int(in.Y))}
	if j.Kind != physics.Weld && in.Y > 0 {
		j.Limit = physics.Limit{On: true, Min: -fixed.One, Max: 3 * fixed.One}
		j.Motor = physics.Motor{Speed: fixed.One, Force: fixed.FromInt(int(in.Y) % 3)}
		j.Spring = physics.Spring{Frequency: fixed.FromInt(int(in.Y) % 4), Damping: fixed.Half}
	}
	if id, err := w.AddJoint(j); err == nil {
		s.Joints = append(s.Joints, id)
	}
}

// Bot returns an input from a seed and a tick. It acts in bursts, between which the world comes to rest.
func Bot(seed uint64, t kernel.Tick) Input {
	if t%400 >= 120 {
		return Input{}
	}
	r := kernel.NewRand(seed<<32 + uint64(t))
	return Input{Action: uint8(r.IntN(30)), Which: uint8(r.IntN(256)), X: int8(r.Range(-128, 127)), Y: int8(r.Range(-128, 127))}
}
