package games

import "sort"

var Ties = Game{Name: "ties", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	play(s, f)
	sort.Slice(s.Units, func(i, j int) bool { return s.Units[i].HP < s.Units[j].HP }) // the fault
}}
