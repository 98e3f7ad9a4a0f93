package games

var Closure = NewClosure()

func NewClosure() Game {
	var combo int32
	return Game{Name: "closure", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
		if play(s, f) {
			combo++ // the fault
			s.Score += combo
		}
	}}
}
