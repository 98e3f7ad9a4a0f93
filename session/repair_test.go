package session_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

func TestRepairGivesEveryPeerTheChosenState(t *testing.T) {
	for name, c := range map[string]struct {
		peers         int
		wrong, source peer.ID
		tick          kernel.Tick
	}{
		"the majority wins":          {3, 1, 2, 100},
		"the lowest ID breaks a tie": {2, 2, 1, 100},
		"even if it is wrong":        {2, 1, 1, 100},
		"on the first tick":          {4, 3, 1, 0},
		"on the last tick":           {3, 3, 1, 299},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, 3, rough, c.peers, func(t *testing.T, a *field) {
				captures := 0
				files := make([]bytes.Buffer, c.peers)
				a.Game = arena.Counting(300)
				a.Config.Repairs = 1
				a.Config.OnDesync = func(*desync.Capture) { captures++ }
				for i, id := range a.Config.Owners {
					a.Join(id, recording(&files[i]), func(s *setup) {
						if id == c.wrong {
							plant(c.tick)(s)
						}
					})
				}
				ps := a.Peers
				a.Join(9, func(s *setup) { s.OnDesync = nil })
				a.Until(30*time.Second, done)
				for _, p := range a.Peers {
					testkit.OK(t, p.VerifyCalls())
					keptTheFault := p.State().Ticks != 300
					if p.Hash() != ps[0].Hash() || keptTheFault != (c.wrong == c.source) {
						t.Errorf("peer %d ends with %+v", p.ID, p.State())
					}
				}
				for i, p := range ps {
					told := p.Told(session.Repaired)
					toldOnce := len(told) == 1 && told[0].Tick == c.tick && told[0].Peer == c.source
					if !toldOnce || len(p.Ticks) != 300 || captures != c.peers {
						t.Errorf("peer %d was told %v, and saw %d ticks; there are %d captures", p.ID, told, len(p.Ticks), captures)
					}
					if repairs := verifies(t, a, p, &files[i]).Info().Repairs; !slices.Equal(repairs, []kernel.Tick{c.tick}) {
						t.Errorf("peer %d's replay has the repairs %v", p.ID, repairs)
					}
				}
			})
		})
	}
}

func TestRepairUndoesAFalseEnd(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, a *field) {
		a.Config.Repairs = 1
		var file bytes.Buffer
		a.Join(1)
		a.Join(2)
		three := a.Join(3, recording(&file), func(s *setup) { s.Game = arena.Counting(50) })
		a.Reach(200, 6*time.Second)
		verifies(t, a, three, &file)
	})
}

func TestRepairsRunOut(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, a *field) {
		a.Config.Repairs = 2
		a.Join(1)
		a.Join(2, plant(50), plant(52))
		a.Join(3, plant(200))
		a.Until(10*time.Second, failed)
		for _, p := range a.Peers {
			var e *session.DesyncError
			if !errors.As(p.Err, &e) || e.Tick != 200 || len(p.Told(session.Repaired)) != 2 {
				t.Errorf("peer %d has the error %v, and was told %v", p.ID, p.Err, p.Seen)
			}
		}
	})
}

// A joiner learns of its admission from a feed that stands still during a resync, so the resync must not wait for the joiner.
func TestRepairAtAnyMomentOfAJoin(t *testing.T) {
	inBothModes(t, 2, near, 4, func(t *testing.T, first *field) {
		for bad := kernel.Tick(100); bad < 190; bad += 3 {
			a := another(first, uint64(bad))
			a.Config.Repairs, a.Config.Timeout = 3, -1
			a.Net.SetLink(2, 1, netsim.Link{Latency: time.Duration(bad%4) * 50 * ms})
			one := a.Join(1)
			a.Join(2)
			a.Join(3, plant(bad))
			four := a.Join(4)
			a.Run(2 * time.Second)
			again := restart(a, four)
			a.Run(4 * time.Second)
			oneDropAndOneRepair := len(one.Told(session.PeerDropped)) == 1 && len(one.Told(session.Repaired)) == 1
			if !oneDropAndOneRepair || !playing(again) || again.Confirmed() < 220 {
				t.Fatalf("after a desync on tick %d, the joiner is %v on tick %d, and peer 1 was told %v", bad, again.Progress().Phase, again.Confirmed(), one.Seen)
			}
		}
	})
}

// Peer 3 leaves during a resync. A peer that still counts its vote and a peer that has seen it leave choose different
// states, and so have to repair the same tick again.
func TestReplayHoldsTheLastOfTwoRepairsOfATick(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, first *field) {
		twice := 0
		for stay := 800 * ms; stay < 1800*ms; stay += 20 * ms {
			a := another(first, 1)
			a.Config.Repairs = 2
			a.Net.SetLink(3, 1, netsim.Link{Latency: 100 * ms})
			var files [2]bytes.Buffer
			one := a.Join(1, plant(30), recording(&files[0]))
			two := a.Join(2, recording(&files[1]))
			three := a.Join(3)
			a.Run(stay)
			leave(three)
			a.Run(2 * time.Second)
			if len(two.Told(session.Repaired)) == 2 {
				twice++
				verifies(t, a, one, &files[0])
				verifies(t, a, two, &files[1])
			}
		}
		if twice == 0 {
			t.Error("no tick was repaired twice")
		}
	})
}

func TestJoinerThatReloadsKeepsTheReplayOfItsPlay(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, first *field) {
		reloads := 0
		for bad := kernel.Tick(60); bad < 120; bad += 2 {
			a := another(first, first.Config.Match.Seed)
			a.Config.Repairs = 3
			three := a.JoinAll()[2]
			a.Run(time.Second)
			three.Stopped = true
			var file bytes.Buffer
			again := a.Join(3, plant(bad), recording(&file))
			a.Run(5 * time.Second)
			reloads += len(again.Told(session.Started)) - 1
			if start := verifies(t, a, again, &file).Start(); start > again.Ticks[0].Tick {
				t.Fatalf("the joiner plays from tick %d, and its replay begins on %d", again.Ticks[0].Tick, start)
			}
		}
		if reloads == 0 {
			t.Error("no joiner went wrong before it played")
		}
	})
}

func TestJoinerHasNoVoteBeforeItsFirstTick(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, first *field) {
		repairs := 0
		for bad := kernel.Tick(60); bad < 130; bad += 2 {
			a := another(first, 1)
			a.Config.Repairs = 1
			ps := a.JoinAll()
			a.Run(time.Second)
			ps[0].Stopped = true
			again := a.Join(1, plant(bad))
			a.Run(4 * time.Second)
			for _, n := range ps[1].Told(session.Repaired) {
				if bad < again.Ticks[0].Tick {
					repairs++
					if n.Peer != 2 || again.State().Ticks != int64(again.Tick()) {
						t.Errorf("%v, though peer 1 plays from tick %d", n, again.Ticks[0].Tick)
					}
				}
			}
		}
		if repairs == 0 {
			t.Error("no repair came before the joiner's first tick")
		}
	})
}
