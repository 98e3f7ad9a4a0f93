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
	testkit.WantError(t, one.Err, "tick 90", "[4100 4101]", "callback_test.go")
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
