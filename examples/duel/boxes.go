package duel

import (
	"slices"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// BoxKind says what a [Box] does.
type BoxKind uint8

// The kinds of box.
const (
	BoxPush  BoxKind = iota // the other fighter cannot enter it
	BoxHurt                 // the fighter can be hit there
	BoxHit                  // a blow or a projectile strikes there
	BoxThrow                // a throw grabs there
)

// Box is an area of the stage, for a training mode to draw.
type Box struct {
	Kind BoxKind
	Area fixed.Box
	// Spent marks the box of a move that has connected, and so cannot strike again.
	Spent bool
}

// Boxes returns the boxes of a seat's fighter and projectile. Unlike [State.HitBox], it keeps the box of a move that has connected
// for as long as the move is active. Otherwise a blow that lands on its first active tick would never show one.
func (s *State) Boxes(seat kernel.Seat) []Box {
	body, limb := s.HurtBoxes(seat)
	boxes := []Box{
		{Kind: BoxPush, Area: s.BodyBox(seat)},
		{Kind: BoxHurt, Area: body},
		{Kind: BoxHurt, Area: limb},
		s.attackBox(seat),
		{Kind: BoxHit, Area: s.ProjectileBox(seat)},
	}
	return slices.DeleteFunc(boxes, func(b Box) bool { return b.Area.Empty() })
}

// attackBox returns the box of the fighter's move, which is empty unless that is a blow or a throw in its active ticks.
func (s *State) attackBox(seat kernel.Seat) Box {
	f := &s.Fighters[seat]
	m := s.Move(seat)
	melee := m != nil && m.ProjectileSpeed == 0
	if !melee || !m.ActiveOn(f.Frame) {
		return Box{}
	}
	kind := BoxHit
	if m.Guard == Grab {
		kind = BoxThrow
	}
	return Box{Kind: kind, Area: f.Facing.place(m.Hit, f.Pos), Spent: f.connected}
}
