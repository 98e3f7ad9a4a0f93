package replays_test

import (
	"bytes"
	"io"
	"reflect"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

func strip(file []byte) []byte {
	var out bytes.Buffer
	testkit.Must(0, replays.StripKeyframes(&out, testkit.Must(open(file))))
	return out.Bytes()
}

func addKeyframes(g kernel.Game[state, uint16], file []byte, interval time.Duration) []byte {
	var out bytes.Buffer
	testkit.Must(0, replays.AddKeyframes(&out, g, testkit.Must(open(file)), interval))
	return out.Bytes()
}

func keyframesOf(r *replays.Replay) int64 {
	count, _, _ := testkit.Must(replayview.Of(r)).Keyframes()
	return count
}

func TestKeyframesThatAreStrippedCanBeAddedBack(t *testing.T) {
	g := newGame(4, 40, nil)
	whole := play(g, 0, 130, buttons).finish()
	const closeSize = 18 // of the last chunk
	eventful := repaired(g, 130, false, 20, 70)
	p := testkit.Must(replays.NewPlayer(g, testkit.Must(open(eventful.file.Bytes()))))
	testkit.OK(t, p.Seek(100))
	testkit.OK(t, eventful.Evidence(testkit.Must(p.Snapshot())))
	testkit.OK(t, eventful.Fault(130, seats.Of(0), [][]byte{{0, 0}}, "boom"))
	for name, c := range map[string]struct {
		file   []byte
		format int
		left   int64
	}{
		"from Init":                     {whole, 2, 0},
		"cut":                           {whole[:len(whole)-closeSize], 2, 0},
		"late":                          {play(g, 5, 130, buttons).finish(), 1, 1},
		"repairs, evidence and a fault": {eventful.finish(), 2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			stripped := strip(c.file)
			r := testkit.Must(open(stripped))
			testkit.OK(t, replays.Verify(g, r))
			want := testkit.Must(open(c.file)).Info()
			want.Format = c.format
			if !reflect.DeepEqual(r.Info(), want) || keyframesOf(r) != c.left {
				t.Errorf("%d keyframes are left in %+v", keyframesOf(r), r.Info())
			}
			if !bytes.Equal(strip(stripped), stripped) {
				t.Error("a second strip changed the file")
			}
			if !bytes.Equal(addKeyframes(g, stripped, 10*time.Second), c.file) {
				t.Error("the file did not come back as it was recorded")
			}
		})
	}
}

func TestAddedKeyframesReplaceTheOldOnes(t *testing.T) {
	g := newGame(2, 20_000, nil)
	file := play(g, 0, 44, buttons).finish()
	for interval, want := range map[time.Duration]int64{3 * time.Second: 8, time.Hour: 1} {
		r := testkit.Must(open(addKeyframes(g, file, interval)))
		testkit.OK(t, replays.VerifyStrict(g, r))
		if got := keyframesOf(r); got != want {
			t.Errorf("an interval of %v gave %d keyframes", interval, got)
		}
	}
}

func TestCopiesReportWhatStopsThem(t *testing.T) {
	g := newGame(4, 3, nil)
	r := testkit.Must(open(play(g, 0, 50, buttons).finish()))
	changed := newGame(4, 3, func(s *state, f *kernel.Frame[uint16]) { s.Blink = f.Tick == 7 })
	closed, w := io.Pipe()
	testkit.OK(t, closed.Close())
	testkit.WantError(t, replays.AddKeyframes(io.Discard, changed, r, time.Second), "on tick 7")
	testkit.WantError(t, replays.AddKeyframes(io.Discard, g, r, 0), "positive")
	testkit.WantError(t, replays.AddKeyframes(w, g, r, time.Second), "closed pipe")
	testkit.WantError(t, replays.StripKeyframes(w, r), "closed pipe")
	testkit.WantError(t, replays.StripKeyframes(io.Discard, nil), "no replay")
}
