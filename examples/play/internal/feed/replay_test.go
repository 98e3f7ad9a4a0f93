package feed

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type counter struct{ Ticks int64 }

// recorded returns a replay of 100 ticks, at 20 a second, whose state counts them.
func recorded(t *testing.T) *Replay[counter, bool] {
	g := kernel.Game[counter, bool]{
		Name: "count", Version: "1", TickRate: 20,
		Init: func(*counter, kernel.Match) error { return nil },
		Step: func(s *counter, f *kernel.Frame[bool]) {
			kernel.Emit(f, *s)
			s.Ticks++
			if s.Ticks == 100 {
				f.End()
			}
		},
	}
	var file bytes.Buffer
	match, err := rollback.New(g, session.Config[counter, bool]{
		Match: kernel.Match{Seats: 1}, Record: &file, Input: func(kernel.Seat, kernel.Tick) bool { return false },
	}, rollback.Options{})
	testkit.OK(t, err)
	for now := time.Unix(1, 0); !match.Done(); now = now.Add(time.Second / 20) {
		testkit.OK(t, match.Update(now))
	}
	testkit.OK(t, match.Close())
	opened, err := replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	testkit.OK(t, err)
	r, err := NewReplay(g, opened)
	testkit.OK(t, err)
	return r
}

func drawn(f Feed[counter]) float64 {
	return float64(f.Previous().Ticks) + f.Alpha()*float64(f.State().Ticks-f.Previous().Ticks)
}

func TestMotionIsEvenAndEventsComeOnceAtAnyFrameRate(t *testing.T) {
	for _, rate := range []float64{7, 60, 144} {
		r := recorded(t)
		events := 0
		for frame := 1.0; !r.Paused; frame++ {
			testkit.OK(t, r.Advance(1/rate, func(src kernel.EventSource) { events += len(kernel.Events[counter](src)) }))
			if want := min(max(frame*20/rate-1, 0), 100); math.Abs(drawn(r)-want) > 1e-6 {
				t.Fatalf("at %v Hz, frame %v draws tick %v, want %v", rate, frame, drawn(r), want)
			}
		}
		if events != 100 {
			t.Errorf("at %v Hz, %d events", rate, events)
		}
	}
}

func TestSeekStepAndPause(t *testing.T) {
	r := recorded(t)
	ignore := func(kernel.EventSource) {}
	for _, c := range []struct{ seek, afterStep kernel.Tick }{{70, 71}, {30, 31}, {-5, 1}, {500, 100}} {
		testkit.OK(t, r.Seek(c.seek))
		testkit.OK(t, r.Step(ignore))
		testkit.OK(t, r.Advance(1, ignore))
		if drawn(r) != float64(c.afterStep) {
			t.Errorf("a seek to %d and a step draw tick %v, want %d", c.seek, drawn(r), c.afterStep)
		}
	}
}
