package games

var Float = Game{Name: "float", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	play(s, f)
	if float64(s.Target)*0.1-0.5 > 0 {
		s.Score++
	}
}}
