package games

// LocalSeat is the seat that this machine plays.
var LocalSeat int

func Sit(seat int) { LocalSeat = seat }

var Seat = Game{Name: "seat", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		s.Score += s.Units[LocalSeat].HP + int32(LocalSeat) // the fault
	}
}}
