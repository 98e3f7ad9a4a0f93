package training

import (
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/kernel"
)

// Dummy is what the fighter does whom the player does not control.
type Dummy string

// The dummies.
const (
	Stand    Dummy = "stands"
	Crouch   Dummy = "crouches"
	Block    Dummy = "blocks"
	Jump     Dummy = "jumps"
	Bot      Dummy = "fights"
	Recorded Dummy = "as recorded" // only after a takeover
)

// A Recording gives the inputs of a replay. A replays.Player is one.
type Recording interface {
	InputAt(seat kernel.Seat, t kernel.Tick) (duel.Input, error)
}

func (t *Training) dummyInput(seat kernel.Seat, tick kernel.Tick) duel.Input {
	switch t.dummy {
	case Crouch:
		return duel.Down
	case Block:
		return guard(t.match.State(), seat)
	case Jump:
		return duel.Up
	case Bot:
		return t.bot.Input(t.match.State())
	case Recorded:
		// Past the end of the replay the input is zero, and the dummy stands.
		recorded, _ := t.recording.InputAt(seat, tick)
		return recorded
	}
	return 0
}

// guard returns the input that blocks whatever comes next. Holding back while standing also walks away, so the dummy crouches,
// and rises only on the tick before an overhead strikes.
func guard(s *duel.State, seat kernel.Seat) duel.Input {
	back := duel.Right
	if s.Fighters[seat].Facing == duel.FacingRight {
		back = duel.Left
	}
	attacker := 1 - seat
	m := s.Move(attacker)
	if m != nil && m.Guard == duel.High && m.ActiveOn(s.Fighters[attacker].Frame+1) {
		return back
	}
	return back | duel.Down
}
