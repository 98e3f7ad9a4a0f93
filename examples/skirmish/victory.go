package skirmish

import "github.com/isotick/isotick/kernel"

// GraceTicks is how long a seat may be absent before it forfeits. Its units carry on meanwhile.
const GraceTicks = 30 * TickRate

func (s *State) defeat(f *frame, seat kernel.Seat) {
	s.Players[seat].Out = true
	kernel.Emit(f, Defeated{seat})
	for id, u := range s.Units.All() {
		if u.Owner() == seat {
			s.remove(f, id, u)
		}
	}
}

func (s *State) checkVictory(f *frame) {
	playing := 0
	for i := range s.Players {
		p := &s.Players[i]
		seat := kernel.Seat(i)
		if p.Out {
			continue
		}
		p.Away++
		if f.Present(seat) {
			p.Away = 0
		}
		if p.Buildings == 0 || p.Away >= GraceTicks {
			s.defeat(f, seat)
		} else {
			playing++
		}
	}
	timeUp := s.TickLimit > 0 && s.Tick >= s.TickLimit
	if playing <= 1 || timeUp {
		s.Over = true
		s.Winner = s.leader()
		f.End()
	}
}

// leader returns the playing seat whose gold and units are worth most, or Nobody if there is a tie.
func (s *State) leader() kernel.Seat {
	var worth [MaxSeats]int32
	for _, u := range s.Units.All() {
		worth[u.Seat] += u.Kind.stats().Cost
	}
	leader, most := Nobody, int32(-1)
	for seat, p := range s.Players {
		switch total := worth[seat] + p.Gold; {
		case p.Out:
		case total > most:
			leader, most = kernel.Seat(seat), total
		case total == most:
			leader = Nobody
		}
	}
	return leader
}
