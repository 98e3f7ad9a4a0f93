package skirmish

import (
	"bytes"
	"flag"
	"io"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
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

// BenchmarkReplaySize has a session record an hour of a melee of 20,000 units that cannot die, with the default keyframes. It
// takes minutes, and fails past 30 MB.
func BenchmarkReplaySize(b *testing.B) {
	var file bytes.Buffer
	for b.Loop() {
		file.Reset()
		recordMelee(b, &file)
	}
	replay := testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
	if length := replay.Info().Duration(); length != *replayLength || file.Len() > 30e6 {
		b.Errorf("%v of play takes %d bytes", length, file.Len())
	}
	var inputsOnly byteCounter
	testkit.OK(b, replays.StripKeyframes(&inputsOnly, replay))
	keyframes, keyframeBytes, _ := testkit.Must(replayview.Of(replay)).Keyframes()
	b.ReportMetric(float64(file.Len())/1e6, "MB")
	b.ReportMetric(float64(keyframes), "keyframes")
	b.ReportMetric(float64(keyframeBytes)/1e6, "MB-keyframes")
	b.ReportMetric(float64(inputsOnly)/1e6, "MB-inputs-only")
}

func recordMelee(b *testing.B, file io.Writer) {
	g, m := melee(), Options{Units: 20_000}.Match(8, 1)
	play := selections(testkit.Must(kernel.New(g, m)).State())
	end := kernel.Tick(*replayLength * TickRate / time.Second)
	var inputs []Input
	match := testkit.Must(lockstep.New(g, session.Config[State, Input]{
		Match: m, Record: file,
		Ready: func(_ kernel.Seat, t kernel.Tick) bool { return t < end },
		Input: func(seat kernel.Seat, _ kernel.Tick) Input {
			if seat == 0 {
				inputs = play()
			}
			return inputs[seat]
		},
	}, lockstep.Options{}))
	for now := time.Unix(1, 0); match.Confirmed() < end && !match.Done(); now = now.Add(time.Second / TickRate) {
		testkit.OK(b, match.Update(now))
	}
	testkit.OK(b, match.Close())
}
