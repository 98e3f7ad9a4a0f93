package games

var Peek = Game{Name: "peek", Version: "1", TickRate: 60, Init: beginWithMap, Step: func(s *State, f *Frame) {
	if play(s, f) {
		s.Cells.Peek(300).Heat++ // the fault
	}
	f.Mark("income")
	s.Cells.Edit(301).Gold++
}}
