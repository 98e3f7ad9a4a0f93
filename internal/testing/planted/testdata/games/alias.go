package games

import "github.com/isotick/isotick/kernel"

func beginWithLeader(s *State, m kernel.Match) error {
	s.Leader = new(Unit)
	return begin(s, m)
}

var Alias = Game{Name: "alias", Version: "1", TickRate: 60, Init: beginWithLeader, Step: func(s *State, f *Frame) {
	if play(s, f) {
		s.Leader = &s.Units[0] // the fault
	}
	s.Leader.HP++
}}
