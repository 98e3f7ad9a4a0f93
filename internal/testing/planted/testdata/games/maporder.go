package games

var MapOrder = Game{Name: "maporder", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		for _, gold := range s.Loot { // the fault
			if gold > 0 {
				s.Score += gold
				break
			}
		}
	}
}}
