package games

// Paths remembers the way to each unit, and is never told that the unit has moved.
var Paths = map[int32]int32{}

var Cache = Game{Name: "cache", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		id := s.Target % 2
		if _, ok := Paths[id]; !ok {
			Paths[id] = s.Units[id].X // the fault
		}
		s.Score += Paths[id]
	}
}}
