package games

var Scratch = Game{Name: "scratch", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		s.Combo++
		s.Score += s.Combo
	}
}}
