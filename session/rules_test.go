package session_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// underRules starts a match, and plays until it is under way.
func underRules(a *field, rules session.Rules) []*player {
	a.Config.Rules = rules
	peers := a.JoinAll()
	a.Reach(30, 10*time.Second)
	return peers
}

// breakers returns the peers that a player was told have broken the rules.
func breakers(p *player) (ids []peer.ID) {
	for _, n := range p.Told(session.RuleBroken) {
		ids = append(ids, n.Peer)
	}
	return ids
}

// ticksIn returns how many ticks a player confirms while some time passes.
func ticksIn(a *field, p *player, d time.Duration) kernel.Tick {
	before := p.Confirmed()
	a.Run(d)
	return p.Confirmed() - before
}

func TestAnHonestPlayerIsRefusedWhatTheRulesForbid(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		peers := underRules(a, session.Rules{NoPause: true, NoSpeed: true, NoRemove: true})
		fan := a.Join(9)
		a.Until(5*time.Second, arrived)
		peers[0].Pause()
		testkit.WantError(t, peers[0].SetSpeed(2), "Config.Rules.NoSpeed")
		testkit.WantError(t, peers[0].Remove(2), "Config.Rules.NoRemove")
		if left, limited := peers[0].PausesLeft(1); left != 0 || !limited {
			t.Errorf("%d pauses are left (%v)", left, limited)
		}
		testkit.OK(t, peers[fan.Progress().Source-1].Remove(9))
		if ran := ticksIn(a, peers[1], 2*time.Second); outside(ran, 115, 125) || breakers(peers[1]) != nil {
			t.Errorf("%d ticks ran in two seconds, with %v", ran, peers[1].Seen)
		}
		if !errors.Is(fan.Err, session.ErrRemoved) {
			t.Errorf("the spectator has %v", fan.Err)
		}
		a.Check(peers...)
	})
}

func TestForbiddenOrdersAreIgnoredByAll(t *testing.T) {
	inBothModes(t, 2, rough, 3, func(t *testing.T, a *field) {
		peers := underRules(a, session.Rules{NoPause: true, NoSpeed: true})
		fan := a.Join(9)
		a.Until(20*time.Second, arrived)
		peers[2].After = peers[2].ForceOrders
		a.Run(3 * time.Second)
		for _, p := range []*player{peers[0], peers[1], fan} {
			if got := breakers(p); len(p.Told(session.Paused)) > 0 || p.Speed() != 1 || len(got) != 1 || got[0] != 3 {
				t.Errorf("peer %d has speed %v, and was told %v", p.ID, p.Speed(), p.Seen)
			}
		}
		a.Check(peers...)
	})
}

func TestPausesAreRationedAcrossARejoin(t *testing.T) {
	inBothModes(t, 2, near, 2, func(t *testing.T, a *field) {
		peers := underRules(a, session.Rules{Pauses: 2})
		honest, other := peers[0], peers[1]
		for want := 1; want >= 0; want-- {
			other.Pause()
			a.Until(2*time.Second, paused)
			if left, limited := honest.PausesLeft(2); left != want || !limited || honest.PausedBy() != 2 {
				t.Errorf("peer %d has paused, and has %d pauses left; want %d", honest.PausedBy(), left, want)
			}
			honest.Unpause()
			a.Run(time.Second)
			other = restart(a, other)
			a.Until(10*time.Second, playing)
			a.Run(time.Second)
			if left, _ := other.PausesLeft(2); left != want {
				t.Errorf("after its return it has %d pauses; want %d", left, want)
			}
		}
		other.Pause()
		if ran := ticksIn(a, honest, time.Second); ran < 55 || breakers(honest) != nil {
			t.Errorf("after a third call of Pause %d ticks ran, with %v", ran, honest.Seen)
		}
		other.ForceOrders()
		if a.Run(time.Second); honest.Paused() || len(breakers(honest)) != 1 {
			t.Errorf("after a forced third pause: %v", honest.Seen)
		}
		honest.Pause()
		a.Until(2*time.Second, paused)
	})
}

func TestTwoWhoPauseTogetherAreChargedOnePause(t *testing.T) {
	inBothModes(t, 2, near, 2, func(t *testing.T, a *field) {
		peers := underRules(a, session.Rules{Pauses: 1})
		peers[0].Pause()
		peers[1].Pause()
		a.Until(2*time.Second, paused)
		for _, p := range peers {
			by := p.PausedBy()
			charged, _ := p.PausesLeft(by)
			spared, _ := p.PausesLeft(3 - by)
			if by != peers[0].PausedBy() || charged != 0 || spared != 1 || breakers(p) != nil {
				t.Errorf("peer %d sees a pause by %d, with %d and %d left, and %v", p.ID, by, charged, spared, p.Seen)
			}
		}
	})
}

func TestAPauseEndsWhenItsTimeIsUp(t *testing.T) {
	inBothModes(t, 2, rough, 3, func(t *testing.T, a *field) {
		peers := underRules(a, session.Rules{PauseLength: 10 * time.Second})
		for range 2 {
			peers[1].Pause()
			a.Until(5*time.Second, paused)
			a.Run(6 * time.Second)
			if left, limited := peers[0].PauseTimeLeft(); !limited || outside(left, 3*time.Second, 4*time.Second+arena.Frame) || !peers[0].Paused() {
				t.Errorf("after six seconds %v are left (%v)", left, limited)
			}
			a.Until(4*time.Second+2*arena.Frame, func(p *player) bool { return !p.Paused() })
			a.Run(2 * time.Second)
		}
		for _, p := range peers {
			ended := p.Told(session.Unpaused)
			if _, limited := p.PauseTimeLeft(); len(ended) != 2 || ended[0].Peer != peer.None || limited {
				t.Errorf("peer %d was told %v", p.ID, p.Seen)
			}
		}
		a.CheckWhole()
	})
}

func TestAPlayerCannotHoldTheMatchPastTheRules(t *testing.T) {
	thinking := false
	for name, hold := range map[string]func(cheat *player){
		"it pauses and stops calling Update": func(cheat *player) {
			cheat.Pause()
			cheat.After = func() { cheat.Stopped = paused(cheat) }
		},
		"it says that it thinks": func(*player) { thinking = true },
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
				thinking = false
				a.Config.Rules = session.Rules{Pauses: 1, PauseLength: 3 * time.Second}
				honest := a.Join(1)
				cheat := a.Join(2, func(s *setup) {
					s.Rules = session.Rules{}
					s.Ready = func(kernel.Seat, kernel.Tick) bool { return !thinking }
				})
				cheat.ClaimRules(a.Config.Rules)
				a.Reach(30, 5*time.Second)
				hold(cheat)
				a.Run(10 * time.Second)
				if ran := ticksIn(a, honest, time.Second); ran < 55 || len(honest.Told(session.PeerDropped)) != 1 {
					t.Errorf("%d ticks ran in a second, after %v", ran, honest.Seen)
				}
			})
		})
	}
}

func TestATurnBasedMatchWaitsForAPlayerUnderRulesOnPauses(t *testing.T) {
	a := arena.NewTally(t, 1, modes["lockstep"], near, 1, 2)
	a.Config.Rules = session.Rules{NoPause: true, TurnBased: true}
	thinking := false
	a.Join(1)
	a.Join(2, func(s *setup) { s.Ready = func(kernel.Seat, kernel.Tick) bool { return !thinking } })
	a.Reach(30, 5*time.Second)
	thinking = true
	a.Run(time.Minute)
	thinking = false
	a.Reach(100, 5*time.Second)
	a.CheckWhole()
}

func TestTwoPlayersCannotHoldTheMatchBetweenThem(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	a.Config.Rules = session.Rules{NoPause: true}
	honest := a.Join(1)
	joinEditing(a, 2, withholdsInputs(1))
	joinEditing(a, 3, func(p *player, to peer.ID, data []byte) []byte {
		return editSync(p.LinkTo(to), data, func(sync *packet.Sync) { sync.Status |= packet.Transferring })
	}).NeverTimeOut()
	if a.Run(15 * time.Second); len(honest.Told(session.PeerDropped)) > 0 {
		t.Fatalf("the excuse counted for nothing: %v", honest.Seen)
	}
	if a.Run(20 * time.Second); !slices.Contains(dropped(honest), 2) || ticksIn(a, honest, time.Second) < 55 {
		t.Errorf("the match stands still for %v", honest.Waiting())
	}
}

func TestWhoeverRemovesAgainstTheRulesIsDroppedItself(t *testing.T) {
	for _, size := range []int{2, 4} {
		inBothModes(t, 2, near, size, func(t *testing.T, a *field) {
			peers := underRules(a, session.Rules{NoRemove: true})
			cheat, honest := peers[0], peers[1:]
			cheat.DisregardRules()
			testkit.OK(t, cheat.Remove(2))
			a.Run(2 * time.Second)
			for _, p := range honest {
				dropped := p.Told(session.PeerDropped)
				if p.Err != nil || len(dropped) != 1 || dropped[0].Peer != 1 || ticksIn(a, p, time.Second) < 55 {
					t.Errorf("peer %d has %v, and was told %v", p.ID, p.Err, p.Seen)
				}
			}
			a.Check(honest...)
		})
	}
}

func TestNoOtherVoteOrOrderRemovesAgainstTheRules(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		peers := underRules(a, session.Rules{NoRemove: true})
		peers[0].Accuse(2, session.TooSlow)
		if ran := ticksIn(a, peers[1], 2*time.Second); peers[1].Err != nil || ran < 100 {
			t.Errorf("the accused ran %d ticks, and has %v", ran, peers[1].Err)
		}
	})
	inBothModes(t, 1, near, 3, func(t *testing.T, a *field) {
		peers := underRules(a, session.Rules{NoRemove: true})
		peers[0].OrderBan(3)
		a.Run(2 * time.Second)
		leave(peers[2])
		peers[0].OrderBan(3)
		a.Run(time.Second)
		back := a.Join(3)
		a.Until(10*time.Second, playing)
		if dropped := peers[1].Told(session.PeerDropped); len(dropped) != 1 || dropped[0].Reason != session.Left || back.Err != nil {
			t.Errorf("the drops are %v, and the returning player has %v", dropped, back.Err)
		}
	})
}

func TestPeersWithOtherRulesDoNotPlay(t *testing.T) {
	for field, rules := range map[string]session.Rules{
		"NoPause is":     {NoPause: true},
		"Pauses is":      {Pauses: 3},
		"PauseLength is": {PauseLength: time.Minute},
		"TurnBased is":   {TurnBased: true},
		"NoSpeed is":     {NoSpeed: true},
		"NoRemove is":    {NoRemove: true},
		"NoResume is":    {NoResume: true},
	} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		a.Join(1)
		a.Join(2, func(s *setup) { s.Rules = rules })
		a.Try(2*time.Second, func() bool { return failed(a.Peers[0]) && failed(a.Peers[1]) })
		for _, p := range a.Peers {
			testkit.WantError(t, p.Err, "Config.Rules."+field)
		}
	}
}

func TestNoResumeRefusesAnOpponentsSavedGame(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	rules := session.Rules{NoResume: true}
	honest := a.Join(1, func(s *setup) { s.Rules = rules })
	resumeAfter(a, 100)
	a.Join(2).ClaimRules(rules)
	a.Run(2 * time.Second)
	testkit.WantError(t, honest.Err, "NoResume")
	if !errors.Is(honest.Err, session.ErrMismatch) || honest.Resumed() {
		t.Errorf("got %v", honest.Err)
	}
}

func TestRulesThatCannotHoldAreRefused(t *testing.T) {
	for want, change := range map[string]func(*setup){
		"Rules.Pauses is -1":         func(s *setup) { s.Rules.Pauses = -1 },
		"Rules.PauseLength is -1ns":  func(s *setup) { s.Rules.PauseLength = -1 },
		"forbids pauses and rations": func(s *setup) { s.Rules = session.Rules{NoPause: true, Pauses: 1} },
		"Timeout is negative":        func(s *setup) { s.Rules.NoPause, s.Timeout = true, -1 },
		"NoResume forbids":           func(s *setup) { s.Rules.NoResume = true },
		"set Rules.TurnBased": func(s *setup) {
			s.Rules.Pauses, s.Ready = 1, func(kernel.Seat, kernel.Tick) bool { return true }
		},
		"Config.Reunite": func(s *setup) { s.Rules.NoRemove, s.Reunite = true, true },
	} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		resumeAfter(a, 1)
		s := setup{Config: a.Config, Game: a.Game, Mode: a.Mode}
		s.Transport, s.Input = a.Net.Endpoint(1), a.Input
		change(&s)
		_, err := s.Mode(s.Game, s.Config)
		testkit.WantError(t, err, want)
	}
}
