package main

import (
	"fmt"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

type input struct{ Turn int8 }

type walker struct {
	Pos     fixed.Vec2
	Heading fixed.Q32
	Steps   int32 `isotick:"owner"`
}

type state struct {
	Length  kernel.Tick
	Walkers []walker `isotick:"seats"`
}

// newGame returns a game whose every input leaves a trace in fixed-point results, and that ends after so many ticks.
func newGame(length int) kernel.Game[state, input] {
	return kernel.Game[state, input]{
		Name: "walk", Version: "1", TickRate: 60,
		Init: func(s *state, m kernel.Match) error {
			s.Length, s.Walkers = kernel.Tick(length), make([]walker, m.Seats)
			return nil
		},
		Step: walk,
		Decide: func(s *state, f *kernel.Frame[input]) {
			if f.Tick+1 >= s.Length {
				f.End()
			}
		},
	}
}

func walk(s *state, f *kernel.Frame[input]) {
	for seat := range s.Walkers {
		w, turn := &s.Walkers[seat], f.Inputs[seat].Turn
		if turn != 0 {
			w.Heading += fixed.Q32(turn) * fixed.One / 16
			w.Pos = w.Pos.Add(fixed.Vec2{X: fixed.Cos(w.Heading), Y: fixed.Sin(w.Heading)})
			w.Steps++
		}
	}
}

var rules = replica.Rules[state]{}

// press is never 0, and changes often enough for guesses to be wrong.
func press(seat kernel.Seat, t kernel.Tick) input {
	return input{Turn: int8(1 + (int(t)/7+int(seat))%5)}
}

// seenBy returns the state as a replica's client in a seat is to have it.
func (s *state) seenBy(seat kernel.Seat) string {
	walkers := append([]walker(nil), s.Walkers...)
	for i := range walkers {
		if i != int(seat) {
			walkers[i].Steps = 0
		}
	}
	return fmt.Sprint(walkers)
}
