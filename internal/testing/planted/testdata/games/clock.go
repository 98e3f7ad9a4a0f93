package games

import "time"

var Clock = Game{Name: "clock", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		s.Score += int32(time.Now().UnixMicro() % 1000) // the fault
	}
}}
