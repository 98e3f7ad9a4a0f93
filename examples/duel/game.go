package duel

import (
	"fmt"

	"github.com/isotick/isotick/kernel"
)

// Game is the fighter. Start a match of it with [Options.Match], or with two seats and no options.
var Game = kernel.Game[State, Input]{
	Name:     "duel",
	Version:  "1",
	TickRate: TickRate,
	Init:     initState,
	Step:     step,
	Sanitize: sanitize,
}

func initState(s *State, m kernel.Match) error {
	if m.Seats != Seats {
		return fmt.Errorf("duel: Match.Seats is %d, but a duel has %d", m.Seats, Seats)
	}
	options, err := readOptions(m.Options)
	if err != nil {
		return err
	}
	table, err := embeddedTable()
	if err != nil {
		return err
	}
	*s = State{Table: table, Options: options}
	s.startRound()
	return nil
}

// step runs each system for both seats before the next system. Within a system, neither seat sees what the other has
// just done, so neither has an advantage.
func step(s *State, f *frame) {
	if s.Phase == MatchOver {
		f.End()
		return
	}

	f.Mark("input")
	for seat := range s.Fighters {
		me := &s.Fighters[seat]
		me.controls.read(f.Inputs[seat], me.Facing, s.Table)
	}

	if s.HitStop > 0 {
		f.Mark("hit-stop")
		s.HitStop--
	} else {
		f.Mark("actions")
		s.act(f, 0)
		s.act(f, 1)
		f.Mark("movement")
		s.travel(f, 0)
		s.travel(f, 1)
		s.separate()
		f.Mark("projectiles")
		s.flyProjectiles(f)
		f.Mark("combat")
		s.fight(f)
		f.Mark("rounds")
		s.referee(f)
	}

	if limit := s.Options.TickLimit; limit > 0 && f.Tick+1 >= limit {
		f.Mark("tick limit")
		s.endMatch(f)
	}
}
