package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// restart kills a process and starts another under its ID.
func restart(a *field, p *player) *player {
	p.Stopped = true
	return a.Join(p.ID)
}

func arrived(p *player) bool { return playing(p) || p.Progress().Phase == session.Watching }

func TestJoinAndWatchWithEachSetting(t *testing.T) {
	for name, set := range map[string]func(a *field){
		"no timeout": func(a *field) { a.Config.Timeout = -1 },
		"1 Hz":       func(a *field) { a.Game.TickRate = 1 },
		"1000 Hz":    func(a *field) { a.Game.TickRate = 1000 },
		"16 times":   func(a *field) { _ = a.Join(1).SetSpeed(16) },
		"a tenth":    func(a *field) { _ = a.Join(1).SetSpeed(0.1) },
		"Ready":      func(a *field) { a.Config.Ready = func(kernel.Seat, kernel.Tick) bool { return true } },
		"Predict": func(a *field) {
			a.Game.Predict = func(s *tally, _ kernel.Seat, last uint16, _ int) uint16 { return last + uint16(s.Sum&1) }
		},
		"Resume": func(a *field) {
			sim, _ := kernel.New(a.Game, a.Config.Match)
			for range 77 {
				sim.Step(make([]uint16, 2))
			}
			a.Config.Resume, _ = sim.MarshalBinary()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inBothModes(t, 2, netsim.Link{Latency: 10 * ms}, 2, func(t *testing.T, a *field) {
				if set(a); len(a.Peers) == 0 {
					a.Join(1)
				}
				one, two := a.Peers[0], a.Join(2)
				span := max(2*time.Second, 8*time.Second/time.Duration(a.Game.TickRate))
				pace := func() kernel.Tick {
					a.Run(2 * span)
					from := one.Tick()
					a.Run(span)
					return one.Tick() - from
				}
				before := pace()
				again, watcher := restart(a, two), a.Join(9)
				a.Until(3*span, arrived)
				if after := pace(); after < before*8/10 || again.Err != nil || watcher.Err != nil || behind(watcher, one) > int(before)/2 {
					t.Errorf("%d ticks before and %d after; the spectator is %d behind; errors %v, %v", before, after, behind(watcher, one), again.Err, watcher.Err)
				}
				for _, p := range []*player{again, watcher} {
					last := p.Ticks[min(p.Confirmed(), one.Confirmed())-1-p.Ticks[0].Tick]
					if want := one.Ticks[last.Tick-one.Ticks[0].Tick]; last.Hash != want.Hash || last.Present != 0b11 {
						t.Errorf("peer %d confirmed %+v, want %+v", p.ID, last, want)
					}
					saved, _ := p.Snapshot()
					if sim, err := kernel.Load(a.Game, saved); err != nil || sim.Hash() != p.Hash() {
						t.Errorf("peer %d's snapshot: %v", p.ID, err)
					}
				}
			})
		})
	}
}

// A game's clock may count from the start of its process, so that every process gives the same first time.
func TestRestartWithTheSameClock(t *testing.T) {
	t.Parallel()
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		a.Config.Timeout = -1
		one := a.Join(1)
		for life := range 4 {
			two, watcher := a.Join(2), a.Join(9)
			two.Stopped, watcher.Stopped = true, true
			for frame := range 240 {
				a.Run(arena.Frame)
				for _, p := range []*player{two, watcher} {
					if err := p.Update(time.Unix(0, 0).Add(time.Duration(frame) * arena.Frame)); err != nil {
						t.Fatalf("life %d of peer %d: %v", life, p.ID, err)
					}
				}
			}
			if !playing(two) || len(two.Ticks) < 100 || behind(two, one) > 10 || len(watcher.Ticks) < 60 {
				t.Fatalf("life %d: ticks %d, %d and %d", life, one.Confirmed(), two.Confirmed(), watcher.Confirmed())
			}
		}
	})
}

func TestRestartsAtAnyMoment(t *testing.T) {
	for _, age := range []time.Duration{0, 20 * ms, 70 * ms, 10 * time.Second} {
		for gap := time.Duration(0); gap < 900*ms; gap += 70 * ms {
			for second := range 2 { // the other player, or the same one again
				t.Run(fmt.Sprint(age, gap, second), func(t *testing.T) {
					t.Parallel()
					inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
						ps := [2]*player(a.JoinAll())
						a.Run(age)
						ps[1] = restart(a, ps[1])
						a.Run(gap)
						ps[second] = restart(a, ps[second])
						together := func() bool {
							if errors.Is(ps[1].Err, session.ErrUnreachable) { // its only host went just after admitting it
								ps[1] = restart(a, ps[1])
							}
							return playing(ps[0]) && playing(ps[1]) && len(ps[0].Ticks) > 30 && len(ps[1].Ticks) > 30 &&
								ps[0].Ticks[len(ps[0].Ticks)-1].Present == 0b11 && ps[1].Ticks[len(ps[1].Ticks)-1].Present == 0b11
						}
						if !a.Try(8*time.Second, together) {
							t.Errorf("%+v %v %v; %+v %v %v", ps[0].Progress(), ps[0].Err, ps[0].Seen, ps[1].Progress(), ps[1].Err, ps[1].Seen)
						}
					})
				})
			}
		}
	}
}

func TestRestartInAPauseAndAtTheEnd(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, a *field) {
		a.Game = arena.Counting(400)
		ps := a.JoinAll()
		a.Run(time.Second)
		ps[2].Pause()
		a.Run(time.Second)
		again := restart(a, ps[2])
		a.Run(30 * time.Second)
		ps[0].Unpause()
		a.Until(3*time.Second, playing)
		a.Reach(390, 10*time.Second)
		last := restart(a, again)
		if a.Until(3*time.Second, done); last.Hash() != ps[0].Hash() {
			t.Errorf("it ended on tick %d", last.Confirmed())
		}
	})
}

func TestHalfOfSixteenRestart(t *testing.T) {
	t.Parallel()
	a := arena.NewTally(t, 1, modes["lockstep"], near, arena.Owners(16)...)
	ps := a.JoinAll()
	a.Run(time.Second)
	for _, p := range ps[:8] {
		restart(a, p)
	}
	a.Until(6*time.Second, playing)
	a.Run(time.Second)
	a.Check()
}

func TestSpectatorGetsLargeInputsToTheEnd(t *testing.T) {
	game := kernel.Game[tally, []byte]{Name: "large", Version: "1", TickRate: 60, Init: func(*tally, kernel.Match) error { return nil }}
	game.Step = func(s *tally, f *kernel.Frame[[]byte]) {
		if s.Sum = s.Sum*31 + uint64(bytes.Count(f.Inputs[0], []byte{1})+len(f.Inputs[1])); f.Tick == 299 {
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
						if p.Stopped = p.Done(); p.Stopped && closes {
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
