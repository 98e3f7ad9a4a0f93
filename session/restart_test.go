package session_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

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
		"Resume": func(a *field) { resumeAfter(a, 77) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inBothModes(t, 2, netsim.Link{Latency: 10 * ms}, 2, func(t *testing.T, a *field) {
				set(a)
				if len(a.Peers) == 0 {
					a.Join(1)
				}
				one, two := a.Peers[0], a.Join(2)
				span := max(2*time.Second, 8*time.Second/time.Duration(a.Game.TickRate))
				ticksInSpan := func() kernel.Tick {
					a.Run(2 * span)
					from := one.Tick()
					a.Run(span)
					return one.Tick() - from
				}
				before := ticksInSpan()
				again, watcher := restart(a, two), a.Join(9)
				a.Until(3*span, arrived)
				after := ticksInSpan()
				testkit.OK(t, errors.Join(again.Err, watcher.Err))
				if after < before*8/10 || behind(watcher, one) > int(before)/2 {
					t.Errorf("%d ticks before and %d after; the spectator is %d behind", before, after, behind(watcher, one))
				}
				for _, p := range []*player{again, watcher} {
					last := p.Ticks[min(p.Confirmed(), one.Confirmed())-1-p.Ticks[0].Tick]
					if want := one.Ticks[last.Tick-one.Ticks[0].Tick]; last.Hash != want.Hash || last.Present != seats.First(2) {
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
			keepsUp := playing(two) && len(two.Ticks) >= 100 && behind(two, one) <= 10
			if !keepsUp || len(watcher.Ticks) < 60 {
				t.Fatalf("life %d: ticks %d, %d and %d", life, one.Confirmed(), two.Confirmed(), watcher.Confirmed())
			}
		}
	})
}

func playsWithBothSeats(p *player) bool {
	return playing(p) && len(p.Ticks) > 30 && p.Ticks[len(p.Ticks)-1].Present == seats.First(2)
}

func TestPeersComeTogetherAfterRestartsAtAnyMoment(t *testing.T) {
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
							if errors.Is(ps[1].Err, session.ErrUnreachable) { // its only source died just after admitting it
								ps[1] = restart(a, ps[1])
							}
							return playsWithBothSeats(ps[0]) && playsWithBothSeats(ps[1])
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
		a.Until(3*time.Second, done)
		if last.Hash() != ps[0].Hash() {
			t.Errorf("the last process ended on tick %d", last.Confirmed())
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

func TestLatePlayerJoinsOrFailsAndNeverBeginsAlone(t *testing.T) {
	late := func(s *setup) { s.Late = true }
	inBothModes(t, 2, near, 2, func(t *testing.T, a *field) {
		one, two := a.Join(1), a.Join(2, late) // its first process died before the handshake
		a.Until(3*time.Second, playing)
		a.Run(time.Second)
		a.Check()
		one.Stopped, two.Stopped = true, true
		again := a.Join(2, late)
		a.Run(25 * time.Second)
		if !errors.Is(again.Err, session.ErrUnreachable) || again.Started() {
			t.Errorf("the late player is on tick %d, with the error %v", again.Tick(), again.Err)
		}
	})
}
