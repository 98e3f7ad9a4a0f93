package session_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// inTraining runs a test on a session with no transport, under each option that changes how states are kept.
func inTraining(t *testing.T, test func(t *testing.T, a *field, start func(change ...func(*setup)) *player)) {
	for name, c := range map[string]struct {
		mode    arena.Mode[tally, uint16]
		repairs int
	}{
		"rollback":            {mode: plain},
		"delay":               {mode: rolling(rollback.Options{Delay: 3})},
		"stress":              {mode: rolling(rollback.Options{Stress: 5})},
		"repairs":             {mode: plain, repairs: 2},
		"sparse":              {mode: sparse["rollback"]},
		"sparse with repairs": {mode: sparse["lockstep"], repairs: 2},
		"turns":               {mode: turns(lockstep.Options{Turn: 4})},
	} {
		t.Run(name, func(t *testing.T) {
			a := arena.NewTally(t, 1, c.mode, near, 1, 1)
			a.Config.Repairs, a.Config.Audit = c.repairs, true
			test(t, a, func(change ...func(*setup)) *player {
				return a.Join(1, append(change, func(s *setup) { s.Transport = nil })...)
			})
		})
	}
}

// playsOnFrom checks that the ticks which a player confirms from now on are those of a forward run from a snapshot.
func playsOnFrom(t *testing.T, a *field, p *player, saved []byte) {
	t.Helper()
	p.Ticks, p.Pulled, a.Config.Resume = nil, map[kernel.Seat][]kernel.Tick{}, saved
	a.Run(time.Second)
	if len(p.Ticks) < 55 {
		t.Errorf("%d ticks ran in a second", len(p.Ticks))
	}
	sim := testkit.Must(kernel.Load(a.Game, saved))
	for _, c := range p.Ticks {
		if arena.Step(sim, c); sim.Tick() != c.Tick+1 || sim.Hash() != c.Hash || c.Inputs[1] != a.Input(1, c.Tick) {
			t.Fatalf("tick %d is not that of a forward run", c.Tick)
		}
	}
	testkit.OK(t, p.Err)
}

func TestALocalSessionPausesAtOnceAndStepsOneTick(t *testing.T) {
	inTraining(t, func(t *testing.T, a *field, start func(...func(*setup)) *player) {
		emitEachTick(a)
		p := start()
		a.Run(time.Second)
		at := p.Tick()
		if p.Pause(); !p.Paused() || p.PausedBy() == 0 {
			t.Error("it is not paused at once")
		}
		if a.Run(time.Second); p.Tick() != at || p.Told(session.Paused)[0].Tick != at {
			t.Errorf("it paused before tick %d and stands before %d", at, p.Tick())
		}
		for steps := range kernel.Tick(4) {
			for range steps {
				testkit.OK(t, p.StepOnce())
			}
			p.Step()
			at += steps
			if events := kernel.Events[kernel.Tick](p.Session); p.Tick() != at || len(events) != int(steps) || p.Alpha() != 1 {
				t.Errorf("%d steps led to tick %d with %v and alpha %v; want tick %d", steps, p.Tick(), events, p.Alpha(), at)
			}
			if a.Run(100 * ms); p.Tick() != at || !p.Paused() || p.Previous().Ticks != p.State().Ticks-1 {
				t.Errorf("it went on to tick %d, with a previous state of tick %d", p.Tick(), p.Previous().Ticks)
			}
		}
		if p.Unpause(); p.Paused() {
			t.Error("it is still paused")
		}
		if ran := ticksIn(a, p, time.Second); outside(ran, 59, 61) || len(p.Told(session.Paused)) != 1 {
			t.Errorf("%d ticks ran in the second after the pause, with %v", ran, p.Seen)
		}
		a.Check()
	})
}

func TestALocalPauseFromACallbackStopsAfterThatTick(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1)
	var p *player
	p = a.Join(1, func(s *setup) {
		s.Transport = nil
		s.OnConfirm = func(f *kernel.Frame[uint16], _ *tally) {
			if f.Tick == 20 {
				p.Pause()
				testkit.WantError(t, p.Edit(func(*tally) {}), "inside a callback")
			}
		}
	})
	p.Frame = 100 * ms
	if a.Run(2 * time.Second); p.Tick() != 21 {
		t.Errorf("it stands before tick %d", p.Tick())
	}
}

func TestAnEditShowsAtOnceAndTheReplayFollowsIt(t *testing.T) {
	inTraining(t, func(t *testing.T, a *field, start func(...func(*setup)) *player) {
		var file bytes.Buffer
		p := start(recording(&file))
		a.Run(time.Second)
		for edits := range 3 {
			before := p.Hash()
			testkit.OK(t, p.Edit(func(s *tally) { s.Sum = 7 }))
			testkit.OK(t, p.Edit(func(s *tally) { s.Recent = append(s.Recent, 9) }))
			if p.State().Sum != 7 || p.Previous().Sum != 7 || p.Hash() == before {
				t.Errorf("edit %d does not show", edits)
			}
			if edits == 1 {
				// The next edit comes just one tick later.
				testkit.OK(t, p.StepOnce())
				p.Step()
				p.Unpause()
				continue
			}
			playsOnFrom(t, a, p, testkit.Must(p.Snapshot()))
		}
		replay := verifies(t, a, p, &file)
		if replay.Info().RepairCount != 3 || replays.VerifyStrict(a.Game, replay) == nil {
			t.Errorf("the replay is %+v", replay.Info())
		}
	})
}

func TestAnEditBeforeTheFirstTickIsNoRepair(t *testing.T) {
	inTraining(t, func(t *testing.T, a *field, start func(...func(*setup)) *player) {
		var file bytes.Buffer
		p := start(recording(&file))
		testkit.OK(t, p.Edit(func(s *tally) { s.Sum = 7 }))
		playsOnFrom(t, a, p, testkit.Must(p.Snapshot()))
		if info := verifies(t, a, p, &file).Info(); info.RepairCount != 0 || info.FromInit {
			t.Errorf("the replay is %+v", info)
		}
	})
}

func TestAnEditThatPanicsChangesNothing(t *testing.T) {
	inTraining(t, func(t *testing.T, a *field, start func(...func(*setup)) *player) {
		p := start()
		a.Run(time.Second)
		func() {
			defer func() {
				if recover() == nil {
					t.Error("the panic was swallowed")
				}
			}()
			_ = p.Edit(func(s *tally) {
				s.Sum++
				panic("halfway")
			})
		}()
		a.Run(time.Second)
		a.Check()
	})
}

func TestALoadGoesBackAndForthInPlace(t *testing.T) {
	inTraining(t, func(t *testing.T, a *field, start func(...func(*setup)) *player) {
		emitEachTick(a)
		var file bytes.Buffer
		p := start(recording(&file))
		a.Run(time.Second)
		early := testkit.Must(p.Snapshot())
		a.Run(20 * time.Second)
		late, recorded := testkit.Must(p.Snapshot()), p.Tick()
		foreign := testkit.Must(kernel.New(a.Game, kernel.Match{Seats: 2, Seed: 99}))
		foreign.SetPresent(1, false)
		other := testkit.Must(foreign.MarshalBinary())
		for _, saved := range [][]byte{early, late, other, early, early} {
			testkit.OK(t, p.Load(saved))
			want := testkit.Must(kernel.Load(a.Game, saved))
			if p.Tick() != want.Tick() || p.State().Sum != want.State().Sum || p.Match().Seed != want.Match().Seed {
				t.Errorf("it stands before tick %d; want %d", p.Tick(), want.Tick())
			}
			var events []kernel.Tick
			p.After = func() {
				for _, e := range kernel.Events[kernel.Tick](p.Session) {
					events = append(events, e.Value)
				}
			}
			playsOnFrom(t, a, p, saved)
			if len(events) != len(p.Ticks) || events[0] != want.Tick() || p.Pulled[1][0] != want.Tick() || !slices.IsSorted(p.Pulled[1]) {
				t.Errorf("from tick %d it had the events %v, and read the inputs %v", want.Tick(), events, p.Pulled[1])
			}
		}
		testkit.OK(t, p.Close())
		if replay := open(t, &file); replay.End() != recorded || replay.Info().Cut || replays.Verify(a.Game, replay) != nil {
			t.Errorf("the replay is %+v; want it whole up to tick %d", replay.Info(), recorded)
		}
	})
}

func TestALoadKeepsThePauseAndTheSpeedAndUndoesTheEnd(t *testing.T) {
	inTraining(t, func(t *testing.T, a *field, start func(...func(*setup)) *player) {
		a.Game = arena.Counting(200)
		p := start()
		a.Run(500 * ms)
		saved, tick := testkit.Must(p.Snapshot()), p.Tick()
		a.Run(time.Second)
		testkit.OK(t, p.SetSpeed(2))
		p.Pause()
		testkit.OK(t, p.Load(saved))
		if a.Run(time.Second); p.Tick() != tick || !p.Paused() || p.Speed() != 2 {
			t.Errorf("it is before tick %d at speed %v", p.Tick(), p.Speed())
		}
		p.Unpause()
		a.Until(5*time.Second, done)
		testkit.WantError(t, p.Edit(func(*tally) {}), "has ended")
		testkit.WantError(t, p.Load(testkit.Must(p.Snapshot())), "has ended")
		testkit.OK(t, p.Load(saved))
		if p.Done() {
			t.Error("it is still done")
		}
		playsOnFrom(t, a, p, saved)
		a.Until(5*time.Second, done)
	})
}

func TestABadSnapshotLoadsNothing(t *testing.T) {
	inTraining(t, func(t *testing.T, a *field, start func(...func(*setup)) *player) {
		var file bytes.Buffer
		p := start(recording(&file))
		a.Run(time.Second)
		saved := testkit.Must(p.Snapshot())
		patched := a.Game
		patched.Version = "2"
		for want, bad := range map[string][]byte{
			"snapshot": saved[:len(saved)-1],
			"3 seats":  testkit.Must(testkit.Must(kernel.New(a.Game, kernel.Match{Seats: 3})).MarshalBinary()),
			"version":  testkit.Must(testkit.Must(kernel.New(patched, kernel.Match{Seats: 2})).MarshalBinary()),
		} {
			testkit.WantError(t, p.Load(bad), want)
			a.Run(200 * ms)
		}
		a.Check()
		verifies(t, a, p, &file)
	})
}

func TestARunAheadViewShowsAnEditAndALoad(t *testing.T) {
	a := arena.NewTally(t, 1, rolling(rollback.Options{Delay: 3, RunAhead: 3}), near, 1)
	p := a.Join(1, func(s *setup) { s.Transport = nil })
	saved := testkit.Must(p.Snapshot())
	a.Run(time.Second)
	testkit.OK(t, p.Edit(func(s *tally) { s.Ticks = 1000 }))
	if p.State().Ticks != 1000 {
		t.Errorf("after the edit the view is at %d", p.State().Ticks)
	}
	testkit.OK(t, p.Load(saved))
	if a.Run(200 * ms); p.State().Ticks != int64(p.Tick())+3 {
		t.Errorf("before tick %d the view is at %d", p.Tick(), p.State().Ticks)
	}
}

func TestAnEditDoesNotHideAnEarlierWrite(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1)
	p := a.Join(1, func(s *setup) { s.Transport, s.Audit = nil, true })
	a.Run(time.Second)
	p.State().Sum++
	if err := p.Edit(func(*tally) {}); !errors.Is(err, session.ErrWritten) {
		t.Errorf("got %v", err)
	}
}

func TestNothingElseHappensInsideAnEdit(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1)
	p := a.Join(1, func(s *setup) { s.Transport = nil })
	saved := testkit.Must(p.Snapshot())
	testkit.OK(t, p.Edit(func(*tally) {
		testkit.WantError(t, p.Load(saved), "inside a callback")
		testkit.WantError(t, p.Update(a.Net.Now()), "inside one of its callbacks")
	}))
}

func TestAnEditOfConstDataEndsTheSession(t *testing.T) {
	s := testkit.Must(rollback.New(kernel.Game[withData[int32], bool]{
		Name: "data", Version: "1", TickRate: 60,
		Init: func(s *withData[int32], _ kernel.Match) error { s.Data = new(int32); return nil },
		Step: func(*withData[int32], *kernel.Frame[bool]) {},
	}, session.Config[withData[int32], bool]{
		Match: kernel.Match{Seats: 1}, Input: func(kernel.Seat, kernel.Tick) bool { return false },
	}, rollback.Options{}))
	testkit.OK(t, s.Edit(func(s *withData[int32]) { s.Value++ }))
	if err := s.Edit(func(s *withData[int32]) { *s.Data++ }); !errors.Is(err, session.ErrWritten) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyALocalSessionTrains(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	p := a.JoinAll()[0]
	a.Run(time.Second)
	for _, err := range []error{p.StepOnce(), p.Edit(func(s *tally) { s.Sum++ }), p.Load(testkit.Must(p.Snapshot()))} {
		testkit.WantError(t, err, "no Config.Transport")
	}
	a.Run(time.Second)
	a.CheckWhole()
}
