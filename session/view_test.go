package session_test

import (
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func TestSparseSavesRarelyAndKeepsTheView(t *testing.T) {
	for name, mode := range sparse {
		a := arena.NewTally(t, 1, mode, rough, 1, 2)
		a.Config.Clock = microsecondClock()
		emitEachTick(a)
		shown := 0
		one := a.JoinAll()[0]
		one.After = func() {
			shown += len(kernel.Events[kernel.Tick](one))
			if one.Previous().Ticks != max(one.State().Ticks-1, 0) {
				t.Fatalf("%s: the view is between ticks %d and %d", name, one.Previous().Ticks, one.State().Ticks)
			}
		}
		a.Reach(640, 20*time.Second)
		if saves := one.Saves(); saves != 20 || shown != int(one.Tick()) || !one.Stats().Save.Known {
			t.Errorf("%s: %d saves and %d events in %d ticks", name, saves, shown, one.Tick())
		}
		a.CheckWhole()
	}
}

func TestSparseCaptureRepeatsAChanceResult(t *testing.T) {
	for name, mode := range sparse {
		a := arena.NewTally(t, 1, mode, near, 1, 2)
		one := a.Join(1)
		runs := 0
		a.Join(2, func(s *setup) {
			s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
				a.Game.Step(s, f)
				if f.Tick == 50 {
					// The result is wrong until the tick has been confirmed, and then on one run in eight.
					runs++
					if a.Peers[1].Confirmed() <= 50 || runs%8 == 0 {
						s.Ticks = 1000
					}
				}
			}
		})
		a.Until(5*time.Second, failed)
		if c := captured(t, one); c.Lacks != nil || stateOf(t, a, c.Sides[1].State).State().Ticks != 1000 {
			t.Errorf("%s: the capture lacks %q", name, c.Lacks)
		}
	}
}

func TestRunAheadShowsLocalInputsSooner(t *testing.T) {
	for ahead := range 4 {
		for _, mode := range []arena.Mode[tally, uint16]{
			rolling(rollback.Options{Delay: 5, RunAhead: ahead}), turns(lockstep.Options{Delay: 5, RunAhead: ahead, Sparse: true}),
		} {
			a := arena.NewTally(t, 1, mode, near, 1, 2)
			a.Input = func(_ kernel.Seat, t kernel.Tick) uint16 { return uint16(t) + 1 }
			a.Game.Predict = func(_ *tally, _ kernel.Seat, last uint16, age int) uint16 { return last + uint16(age) }
			a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) { s.Ticks, s.Sum = int64(f.Inputs[0]), uint64(f.Inputs[1]) }
			a.Config.Audit = true
			one := a.JoinAll()[0]
			a.Run(time.Second)
			one.After = func() {
				want := int64(one.Tick()) + int64(ahead)
				if s := one.State(); s.Ticks != want || s.Sum != uint64(want) || one.Previous().Ticks != want-1 {
					t.Fatalf("%d ahead of tick %d, the view shows %+v after %+v", ahead, one.Tick(), s, one.Previous())
				}
			}
			a.Run(2 * time.Second)
			one.Pause()
			a.Until(time.Second, paused)
			a.CheckWhole()
		}
	}
}

func TestViewThatRunsAheadIsEvenAndNeverGoesBack(t *testing.T) {
	for name, mode := range map[string]arena.Mode[tally, uint16]{
		"rollback": rolling(rollback.Options{Delay: 6, RunAhead: 6}),
		"lockstep": turns(lockstep.Options{Delay: 8, RunAhead: 8}),
		"turns":    turns(lockstep.Options{Delay: 6, Turn: 4, RunAhead: 8}),
	} {
		a := arena.NewTally(t, 1, mode, near, 1, 2)
		one, two := a.Join(1), a.Join(2)
		one.Frame = time.Second / 144
		a.Run(time.Second)
		shown := func() float64 { return float64(one.Previous().Ticks) + one.Alpha() }
		last := shown()
		most := 1.0 // ticks that the view may move in one frame
		one.After = func() {
			if now := shown(); outside(now, last, last+most) {
				t.Fatalf("%s: the view went from tick %.2f to %.2f, and was told %v", name, last, now, one.Seen)
			}
			last = shown()
		}
		for _, change := range []func(){
			func() {},
			two.Pause,
			func() {
				most = 8 // from here on, the view may catch up by all that it runs ahead
				two.Unpause()
			},
			func() { two.Sleep(500 * ms) },
			func() { _ = one.SetDelay(3) },
			func() { _ = one.SetDelay(8) },
		} {
			change()
			a.Run(time.Second)
		}
		if want := int64(one.Tick()) + 6; one.State().Ticks < want {
			t.Errorf("%s: the view shows tick %d, short of %d", name, one.State().Ticks, want)
		}
	}
}

func TestPanicInTheViewsRunIsAnError(t *testing.T) {
	a := arena.NewTally(t, 1, rolling(rollback.Options{Delay: 2, RunAhead: 2}), near, 1)
	a.Game.Step = func(_ *tally, f *kernel.Frame[uint16]) { _ = 1 / (f.Tick - 30) }
	p := a.Join(1)
	var e *session.PanicError
	a.Run(time.Second)
	if !errors.As(p.Err, &e) || e.Tick != 30 {
		t.Errorf("the error is %v", p.Err)
	}
}
