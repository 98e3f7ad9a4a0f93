package session_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/internal/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

func open(t *testing.T, file *bytes.Buffer) *replays.Replay {
	t.Helper()
	r, err := replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestReplayVerifiesThroughADrop(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Game = arena.Counting(700)
	var file bytes.Buffer
	one, two := a.Join(1, func(s *setup) { s.Record = &file }), a.Join(2)
	a.Run(3 * time.Second)
	if r := open(t, &file); r.End() < one.Confirmed()-60 {
		t.Errorf("%d ticks are confirmed and %d written", one.Confirmed(), r.End())
	}
	two.Stopped = true
	a.Until(20*time.Second, done)
	if err := one.Close(); err != nil {
		t.Fatal(err)
	}
	r := open(t, &file)
	if err := replays.Verify(a.Game, r); err != nil || r.End() != 700 || r.Info().Cut || r.Info().Hash != one.Hash() {
		t.Errorf("%v: %+v", err, r.Info())
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(b []byte) (int, error) {
	if d.room -= len(b); d.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(b), nil
}

func TestFailedWriteStopsOnlyTheRecording(t *testing.T) {
	for _, room := range []int{0, 1000} {
		a := arena.NewTally(t, 2, plain, near, 1, 2)
		one := a.Join(1, func(s *setup) { s.Record = &fullDisk{room} })
		a.Join(2)
		a.Reach(900, 16*time.Second)
		a.CheckWhole()
		if told := one.Told(session.RecordFailed); len(told) != 1 || !errors.Is(told[0].Err, io.ErrShortWrite) || !errors.Is(one.Close(), io.ErrShortWrite) {
			t.Errorf("room for %d bytes: told %v", room, told)
		}
	}
}

func TestPanicComesBackAsAnError(t *testing.T) {
	a := arena.NewTally(t, 3, plain, near, 1, 2)
	a.Input = func(seat kernel.Seat, _ kernel.Tick) uint16 { return 4100 + uint16(seat) }
	step := a.Game.Step
	a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
		if step(s, f); f.Tick == 90 {
			panic(io.ErrNoProgress)
		}
	}
	var file bytes.Buffer
	one := a.Join(1, func(s *setup) { s.Record = bufio.NewWriter(&file) })
	a.Join(2)
	a.Run(3 * time.Second)
	var e *session.PanicError
	if !errors.As(one.Err, &e) || e.Tick != 90 || !errors.Is(one.Err, io.ErrNoProgress) {
		t.Fatalf("the error is %v", one.Err)
	}
	testkit.WantError(t, one.Err, "tick 90", "[4100 4101]", "record_test.go")
	var again *replays.PanicError
	if err := replays.Verify(a.Game, open(t, &file)); !errors.As(err, &again) || again.Tick != 90 {
		t.Errorf("the replay does not repeat the panic: %v", err)
	}
}

func TestCallbacksMayCloseButNotUpdate(t *testing.T) {
	a := arena.NewTally(t, 4, plain, near, 1)
	var p *player
	p = a.Join(1, func(s *setup) {
		s.OnConfirm = func(f *kernel.Frame[uint16], after *tally) {
			if testkit.WantError(t, p.Update(a.Net.Now()), "inside"); f.Tick == 5 && after.Ticks == p.State().Ticks {
				_ = p.Close()
			}
		}
	})
	if a.Run(time.Second); !errors.Is(p.Err, session.ErrClosed) || p.Confirmed() != 6 {
		t.Errorf("error %v after %d ticks", p.Err, p.Confirmed())
	}
}

func TestSnapshotResumes(t *testing.T) {
	a := arena.NewTally(t, 5, plain, near, 1, 2)
	one := a.JoinAll()[0]
	a.Reach(100, 3*time.Second)
	saved, err := one.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	tick := one.Confirmed()
	b := arena.NewTally(t, 5, plain, near, 1, 2)
	b.Config.Resume = saved
	again := b.JoinAll()[1]
	a.Reach(200, 3*time.Second)
	b.Reach(200, 3*time.Second)
	b.CheckWhole()
	if again.Ticks[0].Tick != tick || again.Ticks[199-tick].Hash != one.Ticks[199].Hash {
		t.Errorf("saved before tick %d and resumed on tick %d, to another state", tick, again.Ticks[0].Tick)
	}
}

func TestDesyncFlushesTheReplay(t *testing.T) {
	a := arena.NewTally(t, 6, plain, near, 1, 2)
	var file bytes.Buffer
	one := a.Join(1, func(s *setup) { s.Record = &file })
	a.Join(2, plant(90))
	if a.Run(5 * time.Second); !errors.Is(one.Err, session.ErrDesync) || open(t, &file).End() != one.Confirmed() {
		t.Errorf("%v; %d ticks confirmed and %d written", one.Err, one.Confirmed(), open(t, &file).End())
	}
}
