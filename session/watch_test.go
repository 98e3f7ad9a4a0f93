package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func TestSpectatorSeesTheWholeMatch(t *testing.T) {
	inBothModes(t, 3, netsim.Link{Latency: 40 * ms, Jitter: 10 * ms, Loss: 0.02}, 2, func(t *testing.T, a *field) {
		a.Game = arena.Counting(600)
		var file bytes.Buffer
		watcher := a.Join(9, recording(&file), func(s *setup) { s.Input = nil })
		a.Run(time.Second)
		for _, p := range a.JoinAll()[1:] {
			p.After = func() {
				p.Stopped = p.Done()
				if p.Stopped {
					_ = p.Close()
				}
			}
		}
		a.Run(4 * time.Second)
		counts := ticksPerUpdate(watcher)
		a.Run(5 * time.Second)
		if counts[1] < 270 {
			t.Errorf("the spectator's updates by their ticks: %v", counts)
		}
		a.Until(5*time.Second, done)
		a.Check(a.Peers...)
		if len(watcher.Ticks) != 600 {
			t.Errorf("the spectator saw %d ticks", len(watcher.Ticks))
		}
		verifies(t, a, watcher, &file)
	})
}

func TestDelayedSpectatorDropsOnTheSameTick(t *testing.T) {
	inBothModes(t, 3, near, 3, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		watcher := a.Join(9, func(s *setup) { s.WatchDelay = 2 * time.Second })
		a.Run(5 * time.Second)
		if lag := behind(watcher, ps[0]); outside(lag, 120, 160) {
			t.Errorf("the spectator is %d ticks behind", lag)
		}
		leaver := watcher.Progress().Source // the hardest case: the spectator loses its own source
		ps[leaver-1].Stopped = true
		a.Reach(600, 15*time.Second)
		dropOf(t, leaver, watcher, ps[leaver%3], ps[(leaver+1)%3])
		a.Check()
		if len(watcher.Ticks) != int(watcher.Confirmed()) {
			t.Errorf("the spectator saw %d of %d ticks", len(watcher.Ticks), watcher.Confirmed())
		}
	})
}

func TestSilentSpectatorStallsNobody(t *testing.T) {
	for _, silence := range []time.Duration{time.Minute, 3 * time.Minute} {
		inBothModes(t, 1, netsim.Link{Latency: 30 * ms, Queue: 2000}, 2, func(t *testing.T, a *field) {
			var file bytes.Buffer
			one, watcher := a.JoinAll()[0], a.Join(9, recording(&file))
			a.Run(3 * time.Second)
			stalls := one.Stats().Stalls
			counts := ticksPerUpdate(watcher)
			watcher.Sleep(silence)
			a.Run(silence + 30*time.Second)
			if one.Stats().Stalls != stalls || behind(watcher, one) > 40 {
				t.Errorf("%d stalls; the spectator is %d ticks behind", one.Stats().Stalls-stalls, behind(watcher, one))
			}
			// After a minute the spectator misses nothing. After three it has to skip, and its replay ends there, whole.
			skipped := len(watcher.Ticks) != int(watcher.Confirmed())
			toldOfTheEnd := len(watcher.Told(session.RecordFailed)) == 1
			replayIsComplete := !open(t, &file).Info().Cut
			if skipped != (silence > time.Minute) || toldOfTheEnd != skipped || replayIsComplete != skipped {
				t.Errorf("the spectator saw %d of %d ticks, and was told %v", len(watcher.Ticks), watcher.Confirmed(), watcher.Seen)
			}
			for ticks := range counts {
				if ticks > 4 && !skipped {
					t.Errorf("one update ran %d ticks", ticks)
				}
			}
			a.CheckWhole()
		})
	}
}

func TestSpectatorOfAnOldMatchBeginsAtThePresent(t *testing.T) {
	inBothModes(t, 1, rough, 2, func(t *testing.T, a *field) {
		one := a.JoinAll()[0]
		a.Reach(5000, 100*time.Second)
		watcher := a.Join(9)
		a.Run(5 * time.Second)
		if behind(watcher, one) > 70 || watcher.Ticks[0].Tick < 5000 {
			t.Errorf("the spectator is %d ticks behind: %+v", behind(watcher, one), watcher.Progress())
		}
		a.CheckWhole()
	})
}

func TestAudienceFeedsItself(t *testing.T) {
	inBothModes(t, 2, near, 2, func(t *testing.T, a *field) {
		a.Config.MaxSpectators = 2
		one, two := a.Join(1), a.Join(2, func(s *setup) { s.MaxSpectators = -1 })
		for id := range peer.ID(20) {
			a.Join(10 + id)
		}
		a.Run(10 * time.Second)
		if len(one.Spectators()) != 2 || len(two.Spectators()) != 0 {
			t.Fatalf("the players feed %v and %v", one.Spectators(), two.Spectators())
		}
		for _, id := range one.Spectators() {
			a.Peers[id-8].Stopped = true // the roots of the tree
		}
		a.Run(25 * time.Second)
		for _, p := range a.Peers {
			if !p.Stopped && behind(p, one) > 200 {
				t.Errorf("peer %d is %d ticks behind: %+v", p.ID, behind(p, one), p.Progress())
			}
		}
		a.CheckWhole()
	})
}

func TestSpectatorAsksOnlyItsSources(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.JoinAll()
	relay, fan := a.Join(8), a.Join(9, func(s *setup) { s.Sources = []peer.ID{8} })
	a.Reach(200, 6*time.Second)
	a.CheckWhole()
	relay.Stopped = true
	a.Run(25 * time.Second)
	if !errors.Is(fan.Err, session.ErrUnreachable) || a.Net.Traffic(9, 1).Messages > 0 {
		t.Errorf("with its source gone it has the error %v", fan.Err)
	}
}

func TestBrokenSpectatorFailsAlone(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		other := a.Join(8, func(s *setup) { s.Game.Version = "2" })
		wrong := a.Join(9, plant(50))
		a.Run(3 * time.Second)
		var e *session.DesyncError
		if !errors.Is(other.Err, session.ErrMismatch) || !errors.As(wrong.Err, &e) {
			t.Fatalf("the errors are %v and %v", other.Err, wrong.Err)
		}
		if outside(e.Tick, 40, 50) || len(e.Capture.Lacks()) == 0 {
			t.Fatalf("the fault is placed on tick %d, and the capture lacks %q", e.Tick, e.Capture.Lacks())
		}
		// A spectator gets one hash for each batch, so it must name a range and not the batch's first tick.
		report := testkit.Must(desync.Bisect(a.Game, e.Capture))
		span := fmt.Sprintf("a tick from %d to %d", e.Tick, report.LatestTick)
		if report.LatestTick < 50 || !strings.Contains(e.Error(), span) || !strings.Contains(report.String(), "first difference on "+span) {
			t.Errorf("%v\n%v", e, report)
		}
		a.Check(ps[:2]...)
	})
}

func TestSpectatorFollowsAPause(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		one := a.JoinAll()[0]
		a.Run(12 * time.Second)
		early := a.Join(8)
		one.Pause()
		a.Run(2 * time.Second)
		late := a.Join(9)
		a.Run(time.Minute)
		standsWithThePlayers := func(p *player) bool { return paused(p) && p.Hash() == one.Hash() }
		if !standsWithThePlayers(early) || !standsWithThePlayers(late) {
			t.Errorf("the players stand at tick %d, and the spectators at %d and %d", one.Tick(), early.Tick(), late.Tick())
		}
		one.Unpause()
		a.Reach(one.Tick()+kernel.Tick(100), 3*time.Second)
		a.CheckWhole()
	})
}

func TestSpectatorSeesEachEventOnce(t *testing.T) {
	inBothModes(t, 2, rough, 2, func(t *testing.T, a *field) {
		emitEachTick(a)
		a.JoinAll()
		a.Run(12 * time.Second)
		watcher := a.Join(9)
		var shown, confirmed []kernel.Event[kernel.Tick]
		watcher.After = func() {
			shown = append(shown, kernel.Events[kernel.Tick](watcher)...)
			confirmed = append(confirmed, kernel.ConfirmedEvents[kernel.Tick](watcher)...)
			if ran := len(watcher.Ticks); ran > 1 && watcher.Previous().Ticks != watcher.State().Ticks-1 {
				t.Fatalf("the view is between ticks %d and %d", watcher.Previous().Ticks, watcher.State().Ticks)
			}
		}
		watcher.Previous() // a sparse session keeps the previous state only from the first call on
		a.Run(5 * time.Second)
		onePerTick := len(shown) == len(watcher.Ticks) && len(confirmed) == len(watcher.Ticks)
		if len(shown) < 100 || !onePerTick || shown[0].Value != watcher.Ticks[0].Tick {
			t.Errorf("%d ticks, %d events shown and %d confirmed", len(watcher.Ticks), len(shown), len(confirmed))
		}
	})
}

func TestSpectatorGetsLargeInputsToTheEnd(t *testing.T) {
	game := kernel.Game[tally, []byte]{Name: "large", Version: "1", TickRate: 60, Init: func(*tally, kernel.Match) error { return nil }}
	game.Step = func(s *tally, f *kernel.Frame[[]byte]) {
		s.Sum = s.Sum*31 + uint64(bytes.Count(f.Inputs[0], []byte{1})+len(f.Inputs[1]))
		if f.Tick == 299 {
			f.End()
		}
	}
	for name, mode := range map[string]arena.Mode[tally, []byte]{
		"rollback": arena.With(rollback.New[tally, []byte], rollback.Options{}), "lockstep": arena.With(lockstep.New[tally, []byte], lockstep.Options{}),
	} {
		for _, closes := range []bool{false, true} {
			t.Run(fmt.Sprint(name, closes), func(t *testing.T) {
				a := arena.New(t, 1, game, mode, near, 1, 2)
				a.Input = func(seat kernel.Seat, t kernel.Tick) []byte {
					if t%50 == 0 || t > 293 {
						return noise(seat, t, 65000)
					}
					return make([]byte, t%3)
				}
				a.JoinAll()
				a.Join(8)
				a.Join(9, func(s *arena.Setup[tally, []byte]) { s.Sources = append(s.Sources, 8) })
				for _, p := range a.Peers {
					p.After = func() {
						p.Stopped = p.Done()
						if p.Stopped && closes {
							_ = p.Close()
						}
					}
				}
				a.Until(15*time.Second, func(p *arena.Peer[tally, []byte]) bool { return p.Done() })
				a.Check(a.Peers...)
			})
		}
	}
}

func TestSpectatorPrefersASourceThatHoldsItsTicks(t *testing.T) {
	inBothModes(t, 4, near, 3, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		a.Net.SetLink(3, 9, netsim.Link{Latency: 200 * ms}) // peer 3, which alone will hold the old ticks, answers last
		fan := a.Join(9)
		a.Run(12 * time.Second)
		restart(a, ps[0])
		restart(a, ps[1])
		a.Run(8 * time.Second)
		if len(fan.Told(session.Started)) != 1 || behind(fan, ps[2]) > 100 {
			t.Errorf("the spectator is %d ticks behind, and was told %v", behind(fan, ps[2]), fan.Seen)
		}
		a.Check()
	})
}
