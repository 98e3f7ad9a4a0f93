package games

// NextID goes on from one match to the next.
var NextID int32

var Counter = Game{Name: "counter", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		NextID++ // the fault
		s.Units[s.Target].ID = NextID
	}
}}
