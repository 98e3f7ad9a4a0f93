package view_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/view"
)

type walker struct{ X int32 }

type footfall struct{ X int32 }

var (
	_ view.Match[walker]   = session.Live[walker](nil)
	_ session.Live[walker] = (*session.Session[walker, int8])(nil)
	_ session.Live[walker] = (*replica.Client[walker, int8])(nil)
)

var walking = kernel.Game[walker, int8]{
	Name: "walking", TickRate: 60,
	Init: func(*walker, kernel.Match) error { return nil },
	Step: func(s *walker, f *kernel.Frame[int8]) {
		s.X += int32(f.Inputs[0])
		kernel.Emit(f, footfall{s.X})
		if f.Tick == 99 {
			f.End()
		}
	},
}

// drawToTheEnd is a game's whole loop, at 25 frames a second. It returns where it drew the walker, and the footfalls.
func drawToTheEnd(t *testing.T, match view.Match[walker]) (drawn []float64, heard []footfall) {
	match.Previous()
	for now := time.Unix(1, 0); !match.Done(); now = now.Add(time.Second / 25) {
		testkit.OK(t, match.Update(now))
		from, to := float64(match.Previous().X), float64(match.State().X)
		drawn = append(drawn, from+(to-from)*match.Alpha())
		for _, e := range kernel.Events[footfall](match) {
			heard = append(heard, e.Value)
		}
	}
	return drawn, heard
}

func TestOneLoopDrawsALiveMatchAndItsReplay(t *testing.T) {
	var file bytes.Buffer
	live := testkit.Must(lockstep.New(walking, session.Config[walker, int8]{
		Match: kernel.Match{Seats: 1}, Record: &file,
		Input: func(kernel.Seat, kernel.Tick) int8 { return 10 },
	}, lockstep.Options{}))
	drawnLive, heardLive := drawToTheEnd(t, live)
	testkit.OK(t, live.Close())

	replay := testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
	drawn, heard := drawToTheEnd(t, testkit.Must(replays.NewPlayer(walking, replay)))
	if len(heard) != 100 || !slices.Equal(heard, heardLive) {
		t.Errorf("the replay has the events %v, and the match had %v", heard, heardLive)
	}
	withinATick := func(a, b float64) bool { return max(a-b, b-a) < 10 }
	if !slices.EqualFunc(drawn, drawnLive, withinATick) {
		t.Errorf("the replay draws %v, and the match drew %v", drawn, drawnLive)
	}
}
