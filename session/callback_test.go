package session_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

func TestPanicComesBackAsAnError(t *testing.T) {
	for _, repairs := range []int{0, 1} { // with repairs, the recording lags
		inBothModes(t, 2, near, 2, func(t *testing.T, a *field) {
			a.Config.Repairs = repairs
			a.Input = func(seat kernel.Seat, _ kernel.Tick) uint16 { return 4100 + uint16(seat) }
			step := a.Game.Step
			a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
				step(s, f)
				if f.Tick == 90 {
					panic(io.ErrNoProgress)
				}
			}
			var file bytes.Buffer
			one := a.Join(1, func(s *setup) { s.Record = bufio.NewWriter(&file) })
			a.Join(2)
			a.Run(3 * time.Second)
			var e *session.PanicError
			if !errors.As(one.Err, &e) || e.Tick != 90 || !errors.Is(one.Err, io.ErrNoProgress) {
				t.Fatalf("the error is %.60v", one.Err)
			}
			testkit.WantError(t, one.Err, "tick 90", "[4100 4101]", "callback_test.go")
			var again *replays.PanicError
			if err := replays.Verify(a.Game, open(t, &file)); !errors.As(err, &again) || again.Tick != 90 {
				t.Errorf("the replay does not repeat the panic: %v", err)
			}
		})
	}
}

func TestSnapshotAfterAPanicIsNeverHalfATick(t *testing.T) {
	for name, c := range map[string]struct {
		mode arena.Mode[tally, uint16]
		kept bool
	}{
		"rollback": {plain, true}, "lockstep": {modes["lockstep"], true},
		"sparse rollback": {sparse["rollback"], true}, "sparse lockstep": {sparse["lockstep"], false},
	} {
		a := arena.NewTally(t, 3, c.mode, near, 1)
		step := a.Game.Step
		a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			step(s, f)
			if f.Tick == 20 {
				panic("boom")
			}
		}
		p := a.Join(1)
		a.Until(time.Second, failed)
		snapshot, err := p.Snapshot()
		if (err == nil) != c.kept {
			t.Fatalf("%s: a snapshot of %d bytes, and the error %v", name, len(snapshot), err)
		}
		if c.kept && testkit.Must(kernel.Load(a.Game, snapshot)).Hash() != p.Hash() {
			t.Errorf("%s: the snapshot is not of the confirmed state", name)
		}
	}
}

// A sparse session with repairs runs each tick once more to record it.
func TestPanicInTheRunForTheReplayStopsOnlyTheRecording(t *testing.T) {
	a := arena.NewTally(t, 3, sparse["lockstep"], near, 1, 2)
	a.Config.Repairs = 1
	var file bytes.Buffer
	runs := 0
	one := a.Join(1, recording(&file), func(s *setup) {
		s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			a.Game.Step(s, f)
			if f.Tick == 90 {
				runs++
				if runs == 2 {
					panic("boom")
				}
			}
		}
	})
	a.Join(2)
	a.Reach(150, 5*time.Second)
	a.CheckWhole()
	testkit.WantError(t, one.Close(), "tick 90", "boom")
	r := open(t, &file)
	if err := replays.Verify(a.Game, r); err != nil || r.End() != 90 || len(one.Told(session.RecordFailed)) != 1 {
		t.Errorf("the replay ends on tick %d with the error %v, after the notices %v", r.End(), err, one.Seen)
	}
}

func TestCallbacksMayCloseButNotUpdate(t *testing.T) {
	a := arena.NewTally(t, 4, plain, near, 1)
	var p *player
	p = a.Join(1, func(s *setup) {
		s.OnConfirm = func(f *kernel.Frame[uint16], after *tally) {
			testkit.WantError(t, p.Update(a.Net.Now()), "inside")
			if f.Tick == 5 && after.Ticks == p.State().Ticks {
				_ = p.Close()
			}
		}
	})
	a.Run(time.Second)
	if !errors.Is(p.Err, session.ErrClosed) || p.Confirmed() != 6 {
		t.Errorf("error %v after %d ticks", p.Err, p.Confirmed())
	}
}
