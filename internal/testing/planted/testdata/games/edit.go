package games

var Edit = Game{Name: "edit", Version: "1", TickRate: 60, Init: beginWithMap, Step: func(s *State, f *Frame) {
	if play(s, f) {
		s.Cells.Edit(0).Heat++
		for _, gold := range s.Loot {
			s.Cells.Edit(300).Gold = gold // the fault
		}
	}
}}
