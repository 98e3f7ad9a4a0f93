package skirmish

import "github.com/isotick/isotick/kernel"

// TickRate is the number of ticks in a second.
const TickRate = 20

// Game is the RTS. Start a match of it with [Options.Match].
var Game = kernel.Game[State, Input]{
	Name:     "skirmish",
	Version:  "1",
	TickRate: TickRate,
	Init:     initState,
	Step:     step,
	// A command happens once, so the best guess for a late input is that there was none.
	Predict: func(*State, kernel.Seat, Input, int) Input { return nil },
}

type frame = kernel.Frame[Input]

func step(s *State, f *frame) {
	f.Mark("orders")
	for seat, in := range f.Inputs {
		s.obey(f, kernel.Seat(seat), in)
	}
	f.Mark("production")
	s.produce(f)
	f.Mark("grid")
	s.grid.build(s)
	f.Mark("work")
	s.work(f)
	f.Mark("combat")
	s.fight(f)
	f.Mark("pathfinding")
	s.steer()
	f.Mark("separation")
	s.separate()
	f.Mark("movement")
	s.move()
	f.Mark("deaths")
	s.bury(f)
	f.Mark("victory")
	s.Tick = f.Tick + 1
	s.checkVictory(f)
}
