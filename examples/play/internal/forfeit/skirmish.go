package forfeit

import (
	"time"

	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/kernel"
)

// Skirmish referees a skirmish. The game itself puts a seat out after skirmish.GraceTicks away, so this only reads the state.
type Skirmish struct {
	state    func() *skirmish.State
	seat     kernel.Seat
	standing Standing
}

// NewSkirmish returns the referee for the player in a seat.
func NewSkirmish(state func() *skirmish.State, seat kernel.Seat) *Skirmish {
	return &Skirmish{state: state, seat: seat}
}

// Update implements [Referee]. The game counts the grace in ticks, so it stands still in a pause.
func (r *Skirmish) Update(time.Duration) Standing {
	s := r.state()
	if !s.Over {
		r.standing = r.lastToGo(s)
		return r.standing
	}
	timedOut := r.standing.Status != Contested && s.Players[r.standing.Opponent].Away >= skirmish.GraceTicks
	if timedOut && s.Winner == r.seat {
		r.standing = Standing{Status: Forfeited, Opponent: r.standing.Opponent}
	} else {
		r.standing = Standing{}
	}
	return r.standing
}

// lastToGo returns the opponent who has the most grace left, provided that all who are still in the game are away.
func (r *Skirmish) lastToGo(s *skirmish.State) Standing {
	var last Standing
	if s.Players[r.seat].Out {
		return last
	}
	for seat := range kernel.Seat(len(s.Players)) {
		p := &s.Players[seat]
		if seat == r.seat || p.Out {
			continue
		}
		if p.Away == 0 {
			return Standing{}
		}
		left := time.Duration(skirmish.GraceTicks-p.Away) * time.Second / skirmish.TickRate
		if left > last.Left {
			last = Standing{Status: Awaited, Opponent: seat, Left: left}
		}
	}
	return last
}
