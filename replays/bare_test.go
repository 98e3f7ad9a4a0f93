package replays_test

import (
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// countingInit returns the game with an Init that adds to a count.
func countingInit(g kernel.Game[state, uint16], count *int) kernel.Game[state, uint16] {
	counted := g
	counted.Init = func(s *state, m kernel.Match) error {
		*count++
		return g.Init(s, m)
	}
	return counted
}

func TestInitRunsOnceForAPlayerAndOnceForVerify(t *testing.T) {
	inBothFormats(t, func(t *testing.T, interval time.Duration) {
		runs := 0
		rec := playKeeping(interval, newGame(4, 3, nil), 0, 90, buttons)
		g := countingInit(newGame(4, 3, nil), &runs)
		r := testkit.Must(open(rec.finish()))
		p := testkit.Must(replays.NewPlayer(g, r))
		for _, tick := range []kernel.Tick{90, 0, 50, 7} {
			testkit.OK(t, p.Seek(tick))
			atOnce := p.Hash()
			testkit.OK(t, seekInUnits(p, tick/2))
			if atOnce != rec.hashes[tick] || p.Hash() != rec.hashes[tick/2] {
				t.Errorf("a seek to %d, or to half of that, came to another state", tick)
			}
		}
		testkit.OK(t, replays.VerifyStrict(g, r))
		if runs != 2 {
			t.Errorf("Init ran %d times", runs)
		}
	})
}

func TestReplayWithoutAFirstKeyframeNeedsTheSameInit(t *testing.T) {
	r := testkit.Must(open(playKeeping(inputsOnly, newGame(4, 3, nil), 0, 9, buttons).finish()))
	if i := r.Info(); i.Format != 2 || !i.FromInit {
		t.Fatalf("%+v", i)
	}
	other := newGame(4, 4, nil)
	_, playerErr := replays.NewPlayer(other, r)
	for _, err := range []error{playerErr, replays.Verify(other, r), replays.VerifyStrict(other, r)} {
		testkit.WantError(t, err, "no first keyframe")
		if m, ok := errors.AsType[*replays.MismatchError](err); !ok || !m.Before {
			t.Errorf("got %v", err)
		}
	}
	other.Init = func(*state, kernel.Match) error { panic("no such map") }
	testkit.WantError(t, replays.Verify(other, r), "Init of sum panicked")
}

func TestForgedHeaderOfFormat2IsRefused(t *testing.T) {
	g := newGame(4, 3, nil)
	file := playKeeping(inputsOnly, g, 0, 9, buttons).finish()
	for want, edit := range map[string]func(*replayfile.Header){
		"does not begin from Init": func(h *replayfile.Header) { h.Fresh = false },
		"it has no first keyframe": func(h *replayfile.Header) { h.Ended = true },
		"does not exist":           func(h *replayfile.Header) { h.Present = seats.Of(2) },
		"malformed":                func(h *replayfile.Header) { h.Bare = false },
		"const data":               func(h *replayfile.Header) { h.ConstHash++ },
		"before tick 0":            func(h *replayfile.Header) { h.Present = seats.Of(0) },
		"Init gives another state": func(h *replayfile.Header) { h.Match.Seed++ },
	} {
		r, err := open(editHeader(file, edit))
		if err == nil {
			err = replays.VerifyStrict(g, r)
		}
		testkit.WantError(t, err, want)
	}
}
