package training

import "github.com/isotick/isotick/examples/duel"

const (
	// The damage of a combo stays on the bar until its victim has been free to act for this long.
	restTicks = duel.TickRate
	lowClock  = 10 * duel.TickRate
)

// refiller knows when health and clock are to be refilled. An edit on every tick would leave the view nothing to interpolate.
type refiller struct {
	rested [duel.Seats]int // ticks since each fighter was last stunned or down
}

// observe is called after each tick.
func (r *refiller) observe(s *duel.State) {
	for seat := range s.Fighters {
		f := &s.Fighters[seat]
		r.rested[seat]++
		if f.Combo > 0 || f.Stance == duel.Blocking {
			r.rested[seat] = 0
		}
	}
}

func (r *refiller) due(s *duel.State) bool {
	if min(r.rested[0], r.rested[1]) < restTicks {
		return s.Timer < duel.TickRate
	}
	hurt := min(s.Fighters[0].Health, s.Fighters[1].Health) < s.Table.Body.Health
	return hurt || s.Timer < min(lowClock, fullClock(s)/2)
}

func fullClock(s *duel.State) int32 { return int32(s.Options.RoundSeconds) * duel.TickRate }

func refill(s *duel.State) {
	s.Timer = fullClock(s)
	for seat := range s.Fighters {
		s.Fighters[seat].Health = s.Table.Body.Health
	}
}
