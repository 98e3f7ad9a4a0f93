package games

var Const = Game{Name: "const", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		rules := s.Rules
		rules.Damage++ // the fault
	}
}}
