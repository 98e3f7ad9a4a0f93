package skirmish

import (
	"iter"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// MaxCommands is the most that a seat may give on one tick. The rest are refused.
const MaxCommands = 32

// Input is what a seat orders on one tick: usually nothing.
type Input []Command

// Command is one order to a selection. Selected units that are gone, belong to another seat or cannot do it are skipped.
type Command struct {
	Verb   Verb
	Units  []kernel.Entity
	Army   bool // selects every fighter of the seat in place of Units, in one byte however many they are
	Pos    fixed.Vec2
	Target kernel.Entity
	Kind   Kind
}

// Verb says what a [Command] orders, and which of its fields count.
type Verb uint8

// The verbs. A Pos on rock or off the map means the nearest open ground, except to Build.
const (
	Stop       Verb = iota + 1
	Move            // to Pos; for a building, it sets where new units go
	AttackMove      // to Pos, fighting on the way
	Attack          // Target
	Gather          // at the mine nearest to Pos
	Build           // a Kind at Pos, paid for at once
	Assist          // in building the site Target
	Train           // one Kind, at the selected building with the shortest queue, paid for at once
	Resign
)

func (s *State) obey(f *frame, seat kernel.Seat, in Input) {
	for i := range in {
		c := &in[i]
		if s.Players[seat].Out {
			return
		}
		if i == MaxCommands {
			kernel.Emit(f, Refused{seat, c.Verb, TooMany})
			return
		}
		why := s.command(f, seat, c)
		if why != accepted {
			kernel.Emit(f, Refused{seat, c.Verb, why})
		}
	}
}

// selected yields the seat's own units among those that c names. Every command gets its units here.
func (s *State) selected(seat kernel.Seat, c *Command) iter.Seq[*Unit] {
	return func(yield func(*Unit) bool) {
		if c.Army {
			for _, u := range s.Units.All() {
				inArmy := u.Owner() == seat && u.Kind.IsFighter()
				if inArmy && !yield(u) {
					return
				}
			}
			return
		}
		for _, id := range c.Units {
			u := s.Units.Get(id)
			commandable := u != nil && u.Owner() == seat && u.Order != Unfinished
			if commandable && !yield(u) {
				return
			}
		}
	}
}

func (s *State) command(f *frame, seat kernel.Seat, c *Command) Refusal {
	target := s.Units.Get(c.Target)
	switch c.Verb {
	case Stop:
		return s.assign(seat, c, Idle, 0)
	case Move, AttackMove:
		return s.send(seat, c)
	case Attack:
		if target == nil || target.Owner() == seat {
			return NoTarget
		}
		return s.assign(seat, c, Attacking, c.Target)
	case Gather:
		return s.assign(seat, c, Gathering, 0)
	case Build:
		return s.found(seat, c)
	case Assist:
		if target == nil || target.Owner() != seat || target.Order != Unfinished {
			return NoTarget
		}
		return s.assign(seat, c, Building, c.Target)
	case Train:
		return s.enqueue(seat, c)
	case Resign:
		s.defeat(f, seat)
		return accepted
	}
	return NoCommand
}

func (s *State) assign(seat kernel.Seat, c *Command, o Order, target kernel.Entity) Refusal {
	var mine uint16
	if o == Gathering {
		var ok bool
		mine, ok = s.nearestMine(c.Pos)
		if !ok {
			return NoTarget
		}
	}
	why := NoUnits
	workersOnly := o == Gathering || o == Building
	for u := range s.selected(seat, c) {
		armed := u.Kind.stats().Damage > 0
		if u.Kind == Worker || armed && !workersOnly {
			u.begin(o, target)
			u.Mine = mine
			why = accepted
		}
	}
	return why
}

func (s *State) send(seat kernel.Seat, c *Command) Refusal {
	var group int
	for range s.selected(seat, c) {
		group++
	}
	if group == 0 {
		return NoUnits
	}
	goal := s.Terrain.nearestOpen(c.Pos)
	// A packed group of n has a radius of a little over half the root of n.
	radius := fixed.Sqrt(fixed.FromRatio(group, 3))
	slack := uint16(1 + radius.Int())
	for u := range s.selected(seat, c) {
		u.Goal, u.Slack = goal, slack
		switch {
		case u.Kind.IsBuilding():
		case c.Verb == Move:
			u.begin(Moving, 0)
		default:
			u.begin(Advancing, 0)
		}
	}
	return accepted
}
