package brawl

import (
	"errors"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

const (
	gravity = 34 * fixed.One
	// The island's top ends at a ledge on either side.
	ledgeX = 9 * fixed.One
	ledgeY = fixed.One

	fighterLayer physics.Layers = 1 << 1
)

// cm returns a point that is given in centimetres.
func cm(x, y int) fixed.Vec2 {
	return fixed.Vec2{X: fixed.FromRatio(x, 100), Y: fixed.FromRatio(y, 100)}
}

// BlastZone returns the rectangle that a fighter must stay in.
func BlastZone() fixed.Box { return fixed.Box{Min: cm(-1900, -900), Max: cm(1900, 1500)} }

// A route is where a one-way platform goes: it swings to either side of its middle.
type route struct{ middle, swing fixed.Vec2 }

const routeTicks = 8 * TickRate

var routes = [...]route{
	{middle: cm(-650, 340)},
	{middle: cm(650, 340)},
	{middle: cm(0, 560), swing: cm(400, 0)},
	{middle: cm(-1150, 150), swing: cm(0, 250)},
	{middle: cm(1150, 150), swing: cm(0, 250)},
}

var crateStarts = [...]fixed.Vec2{cm(-300, 45), cm(-300, 135), cm(300, 45), cm(300, 135), cm(0, 290)}

func (s *State) buildStage() error {
	var err error
	s.World, err = physics.NewWorld(physics.Config{TickRate: TickRate, Gravity: fixed.Vec2{Y: -gravity}})
	add := func(body physics.Body) kernel.Entity {
		id, refusal := s.World.Add(body)
		err = errors.Join(err, refusal)
		return id
	}

	s.Island = add(physics.Body{Kind: physics.Static, Shape: physics.Loop(
		cm(-900, 100), cm(-650, 100), cm(-450, 0), cm(450, 0), cm(650, 100), cm(900, 100),
		cm(900, -150), cm(400, -350), cm(-400, -350), cm(-900, -150),
	)})
	for i, r := range routes {
		plank := physics.Box(fixed.One*13/10, fixed.One/10)
		s.Platforms[i] = add(physics.Body{Kind: physics.Kinematic, Shape: plank, Pos: r.middle, OneWay: true})
	}
	for i, start := range crateStarts {
		box := physics.Box(fixed.One*45/100, fixed.One*45/100)
		s.Crates[i].Body = add(physics.Body{Shape: box, Pos: start, Density: 25 * fixed.One, Bounce: fixed.One / 5})
	}

	pivot := cm(0, 235)
	beam := physics.Box(fixed.One*22/10, fixed.One/10)
	s.Seesaw = add(physics.Body{Shape: beam, Pos: pivot, Density: 150 * fixed.One, OneWay: true})
	_, refusal := s.World.AddJoint(physics.Joint{
		Kind:   physics.Revolute,
		B:      s.Seesaw,
		Anchor: pivot,
		Limit:  physics.Limit{On: true, Min: -fixed.One * 3 / 10, Max: fixed.One * 3 / 10},
		Spring: physics.Spring{Frequency: fixed.One / 2, Damping: fixed.One / 2},
	})
	return errors.Join(err, refusal)
}

// drivePlatforms uses MoveTo, which gives a platform a velocity, so that it carries what stands on it.
func (s *State) drivePlatforms(tick kernel.Tick) {
	turns := fixed.FromRatio(int(tick%routeTicks), routeTicks)
	share := fixed.Sin(turns.Mul(2 * fixed.Pi))
	for i, r := range routes {
		s.World.MoveTo(s.Platforms[i], r.middle.Add(r.swing.Scale(share)), 0)
	}
}

// tendCrates drops each crate that has left the blast zone back in from above.
func (s *State) tendCrates() {
	for i := range s.Crates {
		crate := &s.Crates[i]
		crate.Flight = max(crate.Flight-1, 0)
		if !BlastZone().Contains(s.World.Pos(crate.Body)) {
			s.World.SetPos(crate.Body, cm(s.Rand.Range(-800, 800), 1400))
			s.World.SetAngle(crate.Body, 0)
			s.World.SetVel(crate.Body, fixed.Vec2{})
			s.World.SetSpin(crate.Body, 0)
			crate.Flight = 0
		}
	}
}
