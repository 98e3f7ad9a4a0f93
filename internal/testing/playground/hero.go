package playground

import (
	"errors"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// runTicks is how long the hero keeps running, so that it too comes to rest between the bursts of a [Bot].
const runTicks = 100

// heroStart is above the tiles.
var heroStart = tenths(45, 20)

// addHero adds a mover with a body, and a one-way seesaw for it to weigh on.
func (s *State) addHero() error {
	s.Hero = physics.Mover{Pos: heroStart, Mass: 5 * fixed.One, Push: 20 * fixed.One}
	pivot := tenths(-20, 25)
	var bodyErr, seesawErr error
	s.Hero.Body, bodyErr = s.World.Add(physics.Body{Kind: physics.Kinematic, Shape: physics.Box(4*fixed.One/10, 9*fixed.One/10), Pos: s.Hero.Pos})
	s.Seesaw, seesawErr = s.World.Add(physics.Body{Shape: physics.Box(2*fixed.One, fixed.One/10), Pos: pivot, Density: 10 * fixed.One, OneWay: true})
	_, jointErr := s.World.AddJoint(physics.Joint{B: s.Seesaw, Anchor: pivot, Spring: physics.Spring{Frequency: fixed.One, Damping: fixed.One}})
	return errors.Join(bodyErr, seesawErr, jointErr)
}

// command does the actions that are the hero's. One of them drops it on a loose body.
func (s *State) command(in Input, loose kernel.Entity) {
	switch in.Action {
	case 12, 13:
		s.Stick, s.Running = fixed.FromRatio(int(in.X), 16), runTicks
	case 14:
		if s.Hero.Grounded {
			s.Hero.Vel.Y = 8 * fixed.One
		}
	case 15:
		s.Hero.DropThrough = in.Which%4 == 0
	case 16:
		w := &s.World
		places := [...]fixed.Vec2{w.Pos(loose), w.Pos(loose), w.Pos(s.Lift), w.Pos(s.Seesaw)}
		s.Hero.Pos = places[int(in.Which)%len(places)].Add(tenths(int(in.X)/16, 13))
	}
}

func (s *State) moveHero() {
	s.Running = max(s.Running-1, 0)
	if s.Running == 0 {
		s.Stick = 0
	}
	s.Hero.Vel.X = s.Stick
	s.Hero.Vel.Y -= fixed.One / 3
	err := s.Hero.Move(&s.World)
	if err != nil || s.Hero.Crushed || s.Hero.Pos.Y < -3*fixed.One {
		s.Hero.Pos, s.Hero.Vel = heroStart, fixed.Vec2{}
	}
}
