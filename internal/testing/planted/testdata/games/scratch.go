package games

var Scratch = Game{Name: "scratch", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		s.Combo++ // the fault
		s.Score += s.Combo
	}
}}
