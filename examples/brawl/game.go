package brawl

import (
	"fmt"

	"github.com/isotick/isotick/kernel"
)

const (
	// TickRate is the number of ticks in a second.
	TickRate = 60
	// MinSeats is the fewest seats in a match.
	MinSeats = 2
	// MaxSeats is the most seats in a match.
	MaxSeats = 4
	// GraceTicks is how long a seat may be absent before its fighter is out.
	GraceTicks = 30 * TickRate
)

// Game is the rules. Start a match of it with [Options.Match], or with two to four seats and no options.
var Game = kernel.Game[State, Input]{
	Name:     "brawl",
	Version:  "1",
	TickRate: TickRate,
	MaxSeats: MaxSeats,
	Init:     initState,
	Step:     step,
	Sanitize: sanitize,
}

// Input is the set of buttons that a player holds. A jump or an attack begins when its button goes down.
type Input uint8

// The buttons.
const (
	Left Input = 1 << iota
	Right
	Jump // once more in the air
	Drop // through a platform
	Jab
	Smash
	Uppercut // it also lifts the fighter, once until the next landing

	allButtons = Left | Right | Jump | Drop | Jab | Smash | Uppercut
)

type frame = kernel.Frame[Input]

func sanitize(in Input) Input {
	if in.has(Left) && in.has(Right) {
		in &^= Left | Right
	}
	return in & allButtons
}

func (in Input) has(button Input) bool { return in&button != 0 }

// direction returns -1 for left, 1 for right, and otherwise 0.
func (in Input) direction() int8 {
	switch {
	case in.has(Left):
		return -1
	case in.has(Right):
		return 1
	}
	return 0
}

func initState(s *State, m kernel.Match) error {
	if m.Seats < MinSeats || m.Seats > MaxSeats {
		return fmt.Errorf("brawl: Match.Seats is %d; use %d to %d", m.Seats, MinSeats, MaxSeats)
	}
	options, err := readOptions(m.Options)
	if err != nil {
		return err
	}
	*s = State{Options: options, Rand: kernel.NewRand(m.Seed), Fighters: make([]Fighter, m.Seats)}
	for seat := range s.Fighters {
		s.Fighters[seat].Stocks = options.Stocks
	}
	return s.buildStage()
}

func step(s *State, f *frame) {
	f.Mark("world")
	s.drivePlatforms(f.Tick)
	s.World.Step()
	s.tendCrates()

	f.Mark("fighters")
	for seat := range s.seats() {
		s.play(f, seat)
	}

	f.Mark("combat")
	s.landAttacks(f)
	s.landCrates(f)
	s.interruptAttacks()

	f.Mark("stocks")
	for seat := range s.seats() {
		s.referee(f, seat)
	}
	if s.survivors() <= 1 || f.Tick+1 == s.Options.Ticks {
		f.End()
	}
}
