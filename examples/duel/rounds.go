package duel

import (
	"cmp"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	// ReadyTicks is the length of the Ready phase.
	ReadyTicks = TickRate
	// RoundOverTicks is the length of the RoundOver phase.
	RoundOverTicks = 2 * TickRate

	startDistance = 150 * fixed.One // from the middle
)

func (s *State) enter(phase Phase) {
	s.Phase = phase
	s.PhaseTicks = 0
}

func (s *State) startRound() {
	s.enter(Ready)
	s.Round++
	s.Timer = int32(s.Options.RoundSeconds) * TickRate
	s.Winner = Nobody
	s.Projectiles = [Seats]Projectile{}
	for seat, facing := range [Seats]Facing{FacingRight, FacingLeft} {
		me := &s.Fighters[seat]
		*me = Fighter{
			Pos:    fixed.Vec2{X: facing.along(-startDistance)},
			Facing: facing,
			Health: s.Table.Body.Health,
			Rounds: me.Rounds,
			Bouts:  me.Bouts,
		}
	}
}

// referee runs the clock and moves from phase to phase.
func (s *State) referee(f *frame) {
	s.PhaseTicks++
	switch s.Phase {
	case Ready:
		if s.PhaseTicks >= ReadyTicks {
			s.enter(Fighting)
			play(f, SoundFight, Nobody)
		}
	case Fighting:
		s.Timer--
		knockout := s.Fighters[0].Health == 0 || s.Fighters[1].Health == 0
		if knockout || s.Timer <= 0 {
			s.endRound(f, knockout)
		}
	case RoundOver:
		if s.PhaseTicks >= RoundOverTicks {
			s.afterRound(f)
		}
	}
}

func (s *State) endRound(f *frame, knockout bool) {
	s.enter(RoundOver)
	s.Winner = leader(cmp.Compare(s.Fighters[0].Health, s.Fighters[1].Health))
	for seat := range kernel.Seat(Seats) {
		// A draw counts for both, so that a match between idle players ends.
		if s.Winner == opponent(seat) {
			continue
		}
		me := &s.Fighters[seat]
		me.Rounds++
		if s.wonBout(me) {
			me.Bouts++
		}
	}
	call := SoundTimeUp
	if knockout {
		call = SoundKnockout
	}
	play(f, call, Nobody)
	kernel.Emit(f, RoundEnded{s.Round, s.Winner, knockout})
}

func (s *State) wonBout(f *Fighter) bool { return int(f.Rounds) >= s.Options.RoundsToWin }

func (s *State) afterRound(f *frame) {
	if a, b := &s.Fighters[0], &s.Fighters[1]; s.wonBout(a) || s.wonBout(b) {
		if !s.Options.Rematch {
			s.endMatch(f)
			return
		}
		s.Round = 0
		a.Rounds, b.Rounds = 0, 0
	}
	s.startRound()
}

func (s *State) endMatch(f *frame) {
	a, b := &s.Fighters[0], &s.Fighters[1]
	s.enter(MatchOver)
	order := cmp.Or(
		cmp.Compare(a.Bouts, b.Bouts),
		cmp.Compare(a.Rounds, b.Rounds),
		cmp.Compare(a.Health, b.Health),
	)
	s.Winner = leader(order)
	f.End()
}

// leader turns a comparison of seat 0 with seat 1 into the seat that is ahead.
func leader(order int) kernel.Seat {
	switch {
	case order > 0:
		return 0
	case order < 0:
		return 1
	}
	return Nobody
}
