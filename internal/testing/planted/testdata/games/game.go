// Package games holds one small game, and in each other file a copy of it with one bug. A comment marks the line
// that bisect --source must name.
package games

import "github.com/isotick/isotick/kernel"

type Unit struct{ ID, X, HP int32 }

type Cell struct{ Heat, Gold int32 }

type Rules struct{ Damage int32 }

type State struct {
	Rules  *Rules `isotick:"const"`
	Combo  int32  `isotick:"-"`
	Rand   kernel.Rand
	Units  []Unit
	Leader *Unit
	Loot   map[int32]int32
	Cells  kernel.Paged[Cell]
	Target int32 // chosen anew on each tick
	Last   int32 // the Target before
	Score  int32
}

type Input struct {
	Move int8
	Fire bool
}

type (
	Game  = kernel.Game[State, Input]
	Frame = kernel.Frame[Input]
)

var Clean = Game{Name: "clean", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) { play(s, f) }}

func begin(s *State, m kernel.Match) error {
	s.Rules, s.Rand, s.Loot = &Rules{Damage: 3}, kernel.NewRand(m.Seed), map[int32]int32{1: 10, 2: 20}
	for id := range int32(16) {
		s.Units = append(s.Units, Unit{ID: id, HP: 100})
	}
	return nil
}

func beginWithMap(s *State, m kernel.Match) error {
	s.Cells.Resize(400)
	return begin(s, m)
}

// play runs the sound part of a tick, and reports whether anyone fired. The bugs come after it, under "combat".
func play(s *State, f *Frame) (fired bool) {
	f.Mark("movement")
	s.Last, s.Target = s.Target, int32(s.Rand.IntN(len(s.Units)))
	for seat, in := range f.Inputs {
		s.Units[seat%len(s.Units)].X += int32(in.Move)
		fired = fired || in.Fire
	}
	f.Mark("combat")
	if fired {
		s.Units[s.Target].HP -= s.Rules.Damage
	}
	return fired
}
