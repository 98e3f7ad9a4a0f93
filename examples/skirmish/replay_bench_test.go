package skirmish

import (
	"bytes"
	"flag"
	"io"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

var replayLength = flag.Duration("replay-length", time.Hour, "the play that BenchmarkReplaySize records")

// byteCounter is a file that keeps only its size.
type byteCounter int64

func (c *byteCounter) Write(b []byte) (int, error) {
	*c += byteCounter(len(b))
	return len(b), nil
}

// selections returns a source of busy players' inputs. About once a second, each seat sends 200 of its soldiers somewhere, and
// names them one by one. Bots would say the same in a few bytes, which would leave the keyframes less room.
func selections(s *State) func() []Input {
	const selected = 200
	r := kernel.NewRand(1)
	armies := make([][]kernel.Entity, len(s.Players))
	for id, u := range s.Units.All() {
		if u.Kind.IsFighter() {
			armies[u.Seat] = append(armies[u.Seat], id)
		}
	}
	return func() []Input {
		inputs := make([]Input, len(armies))
		for seat, army := range armies {
			if !r.Chance(1, TickRate) {
				continue
			}
			c := Command{Verb: Move + Verb(r.IntN(2)), Pos: anywhere(s, &r)}
			for _, id := range army {
				if r.Chance(selected, len(army)) {
					c.Units = append(c.Units, id)
				}
			}
			inputs[seat] = Input{c}
		}
		return inputs
	}
}

// BenchmarkReplaySize plays an hour of a melee of 20,000 units that cannot die, and records it three ways at once. It takes minutes.
func BenchmarkReplaySize(b *testing.B) {
	var file bytes.Buffer
	var every10s, inputsOnly byteCounter
	for b.Loop() {
		file.Reset()
		every10s, inputsOnly = 0, 0
		recordMelee(b, []io.Writer{&file, &every10s, &inputsOnly}, []time.Duration{0, 10 * time.Second, -1})
	}
	replay := testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
	keyframes, keyframeBytes, _ := testkit.Must(replayview.Of(replay)).Keyframes()
	b.ReportMetric(float64(file.Len())/1e6, "MB")
	b.ReportMetric(float64(keyframes), "keyframes")
	b.ReportMetric(float64(keyframeBytes)/1e6, "MB-keyframes")
	b.ReportMetric(float64(every10s)/1e6, "MB-every-10s")
	b.ReportMetric(float64(inputsOnly)/1e6, "MB-inputs-only")
}

// recordMelee records one match to each of some files, with an interval between keyframes for each.
func recordMelee(b *testing.B, files []io.Writer, intervals []time.Duration) {
	g := melee()
	m := testkit.Must(kernel.New(g, Options{Units: 20_000}.Match(8, 1)))
	var recorders []*recorder.Recorder[State, Input]
	for i, file := range files {
		recorders = append(recorders, testkit.Must(recorder.New(file, g, m, recorder.Meta{Keyframes: intervals[i]})))
	}
	codec := testkit.Must(schema.For[Input]())
	play := selections(m.State())
	encoded := make([][]byte, len(m.State().Players))
	for range *replayLength * TickRate / time.Second {
		inputs := play()
		for seat := range inputs {
			encoded[seat] = codec.Append(encoded[seat][:0], &inputs[seat])
		}
		m.Step(inputs)
		hash := m.Hash()
		for _, r := range recorders {
			testkit.OK(b, r.Tick(encoded, m, hash))
		}
	}
	for _, r := range recorders {
		testkit.OK(b, r.Close())
	}
}
