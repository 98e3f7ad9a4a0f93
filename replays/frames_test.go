package replays_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

func TestFramesShowWhatAPlayerRunsFromAnyTick(t *testing.T) {
	g := newGame(2, 0, nil)
	// The file has more chunks than its index keeps.
	r := testkit.Must(open(playKeeping(inputsOnly, g, 0, 4500, buttons).finish()))
	p := testkit.Must(replays.NewPlayer(g, r))
	for _, from := range []kernel.Tick{0, 1, 94, 95, 97, 2231, 4499, 4500} {
		testkit.OK(t, p.Seek(from))
		for f, err := range replays.Frames[uint16](r, from) {
			testkit.OK(t, err)
			placed := f.Tick == p.Tick()
			testkit.OK(t, p.Step())
			sameSeats := f.Present(1) == p.Present(1) && f.Fresh(1) == p.Fresh(1)
			changesRight := f.Dropped(1) == (f.Tick%97 == 94) && f.Returned(1) == (f.Tick%97 == 0 && f.Tick > 0)
			if !placed || !sameSeats || !changesRight || !slices.Equal(f.Inputs, p.Inputs()) {
				t.Fatalf("from tick %d, a frame is %+v", from, f)
			}
		}
		if p.Tick() != r.End() {
			t.Errorf("from tick %d, the frames end at %d", from, p.Tick())
		}
	}
}

func TestFramesTellANewOwnerFromOneWhoReturns(t *testing.T) {
	g := newGame(3, 0, nil)
	var file bytes.Buffer
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 2}))
	rec := testkit.Must(recorder.New(&file, g, sim, recorder.Meta{}))
	for tick := range 9 {
		sim.SetPresent(1, tick != 2 && tick != 5)
		if tick == 6 || tick == 8 {
			rec.SetFresh(seats.Of(1))
		}
		sim.Step(nil)
		testkit.OK(t, rec.Tick([][]byte{{0, 0}, {0, 0}}, sim, sim.Hash()))
	}
	testkit.OK(t, rec.Close())
	r := testkit.Must(open(file.Bytes()))
	want := []string{"fresh", "", "dropped", "returned", "", "dropped", "fresh", "", "fresh"}
	for from := range r.End() {
		for f, err := range replays.Frames[uint16](r, from) {
			testkit.OK(t, err)
			got := ""
			for word, holds := range map[string]bool{"fresh": f.Fresh(1), "dropped": f.Dropped(1), "returned": f.Returned(1)} {
				if holds {
					got += word
				}
			}
			if got != want[f.Tick] || f.Present(-1) || f.Dropped(kernel.SeatLimit) {
				t.Errorf("from tick %d, tick %d is %q", from, f.Tick, got)
			}
		}
	}
}

// firstError returns what the frames of a replay begin with.
func firstError[I any](r *replays.Replay, from kernel.Tick) error {
	for _, err := range replays.Frames[I](r, from) {
		return err
	}
	return fmt.Errorf("there are no frames from tick %d", from)
}

func TestFramesRefuseAnotherTypeOrTick(t *testing.T) {
	r := testkit.Must(open(play(newGame(4, 0, nil), 5, 9, buttons).finish()))
	testkit.OK(t, firstError[uint16](r, 5))
	testkit.WantError(t, firstError[uint8](r, 5), "input type differs")
	testkit.WantError(t, firstError[uint16](r, 4), "use 5 to 9")
	testkit.WantError(t, firstError[uint16](nil, 0), "no replay")
}
