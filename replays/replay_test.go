package replays_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
)

type state struct {
	Sum   uint64
	Blink bool
	Bulk  []uint64
}

// newGame returns a game with a state of about bulk words. hook runs at the end of each step.
func newGame(rate, bulk int, hook func(*state, *kernel.Frame[uint16])) kernel.Game[state, uint16] {
	return kernel.Game[state, uint16]{
		Name: "sum", Version: "1", TickRate: rate,
		Init: func(s *state, m kernel.Match) error {
			r := kernel.NewRand(m.Seed)
			for i := range bulk {
				s.Bulk = append(s.Bulk, r.Uint64()>>(i%2*56))
			}
			return nil
		},
		Sanitize: func(in uint16) uint16 { return in + 1 },
		Step: func(s *state, f *kernel.Frame[uint16]) {
			s.Sum, s.Blink = s.Sum*31+uint64(f.Inputs[0])+uint64(f.Inputs[1])<<20, false
			kernel.Emit(f, f.Tick)
			if hook != nil {
				hook(s, f)
			}
		},
	}
}

type recording[I any] struct {
	*recorder.Recorder[state, I]
	file   bytes.Buffer
	hashes []uint64 // by tick, before it runs
}

// play records ticks from one up to another, in which inputs change one time in six and seat 1 comes and goes.
func play[I any](g kernel.Game[state, I], from, to int, draw func(*kernel.Rand) I) *recording[I] {
	return playKeeping(0, g, from, to, draw)
}

// inputsOnly is the interval that gives a replay from Init no keyframe, and so format 2.
const inputsOnly time.Duration = -1

// playKeeping is play with an interval between the keyframes.
func playKeeping[I any](interval time.Duration, g kernel.Game[state, I], from, to int, draw func(*kernel.Rand) I) *recording[I] {
	meta := recorder.Meta{MatchID: 7, Self: 2, Owners: []peer.ID{1, 2}, Mode: "rollback", Keyframes: interval}
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 2, Seed: 5, Options: []byte("cave")}))
	r := &recording[I]{}
	rng := kernel.NewRand(9)
	codec := testkit.Must(schema.For[I]())
	inputs, encoded := make([]I, 2), make([][]byte, 2)
	for tick := 0; ; tick++ {
		r.hashes = append(r.hashes, sim.Hash())
		if tick == from {
			r.Recorder = testkit.Must(recorder.New(&r.file, g, sim, meta))
		}
		if tick == to || sim.Ended() {
			return r
		}
		for seat := range inputs {
			if rng.Chance(1, 6) {
				inputs[seat] = draw(&rng)
			}
			encoded[seat] = codec.Append(encoded[seat][:0], &inputs[seat])
		}
		sim.SetPresent(1, tick%97 < 94)
		sim.Step(inputs)
		if tick >= from {
			testkit.Must(0, r.Tick(encoded, sim, sim.Hash()))
		}
	}
}

func buttons(r *kernel.Rand) uint16 { return uint16(r.Uint64()) }

func (r *recording[I]) finish() []byte {
	testkit.Must(0, r.Close())
	return r.file.Bytes()
}

func open(data []byte) (*replays.Replay, error) {
	return replays.Open(bytes.NewReader(data), int64(len(data)))
}

func TestReplayDescribesAndPlaysWhatWasRecorded(t *testing.T) {
	g := newGame(10, 3, func(_ *state, f *kernel.Frame[uint16]) {
		if f.Tick == 344 {
			f.End()
		}
	})
	rec := play(g, 33, 1000, buttons)
	r := testkit.Must(open(rec.finish()))
	i := r.Info()
	want := replays.Info{
		Format: 1, Game: "sum", Version: "1", TickRate: 10,
		Match:   kernel.Match{Seats: 2, Seed: 5, Options: []byte("cave")},
		MatchID: 7, Mode: "rollback", Self: 2, Owners: []peer.ID{1, 2},
		Start: 33, End: 345, Hash: rec.hashes[345], Ended: true,
	}
	if !reflect.DeepEqual(i, want) {
		t.Errorf("got %+v, want %+v", i, want)
	}
	if r.Start() != 33 || r.End() != 345 || i.Duration().Milliseconds() != 31200 {
		t.Errorf("ticks %d to %d take %v", r.Start(), r.End(), i.Duration())
	}
	testkit.Must(0, replays.Verify(g, r))
	p := testkit.Must(replays.NewPlayer(g, r))
	for p.Tick() < r.End() {
		testkit.Must(0, p.Step())
		if e := kernel.Events[kernel.Tick](p); len(e) != 1 || e[0].Value != p.Tick()-1 || p.Hash() != rec.hashes[p.Tick()] {
			t.Fatalf("tick %d: events %v", p.Tick(), e)
		}
	}
	if !errors.Is(p.Step(), io.EOF) || p.Seek(32) == nil || p.Seek(346) == nil {
		t.Error("the player left the replay")
	}
}

func TestSeekReachesAnyTickWithinTenSecondsOfPlay(t *testing.T) {
	for name, c := range map[string]struct{ rate, bulk, ticks int }{
		"small":                     {10, 0, 500},
		"keyframes in pieces":       {2, 30_000, 61},
		"more pieces than ticks":    {1, 100_000, 21},
		"more keyframes than index": {1, 0, 25_000},
	} {
		t.Run(name, func(t *testing.T) {
			steps := 0
			g := newGame(c.rate, c.bulk, func(*state, *kernel.Frame[uint16]) { steps++ })
			rec := playKeeping(10*time.Second, g, 0, c.ticks, buttons)
			r := testkit.Must(open(rec.finish()))
			testkit.Must(0, replays.Verify(g, r))
			p, rng := testkit.Must(replays.NewPlayer(g, r)), kernel.NewRand(1)
			for i := range 20 {
				target := []int{c.ticks, 0, rng.IntN(c.ticks), rng.IntN(c.ticks)}[i%4]
				steps = 0
				testkit.Must(0, p.Seek(kernel.Tick(target)))
				if p.Hash() != rec.hashes[target] || steps >= 10*c.rate || len(kernel.Events[kernel.Tick](p)) > 0 {
					t.Fatalf("a seek to %d took %d steps and reached tick %d", target, steps, p.Tick())
				}
			}
			if testkit.Must(kernel.Load(g, testkit.Must(p.Snapshot()))).Hash() != p.Hash() {
				t.Error("the snapshot differs")
			}
		})
	}
}

func TestInputsOfAnySizeVerify(t *testing.T) {
	g := kernel.Game[state, []byte]{
		Name: "lists", TickRate: 20, Init: func(*state, kernel.Match) error { return nil },
		Step: func(s *state, f *kernel.Frame[[]byte]) {
			s.Sum = s.Sum*3 + uint64(len(f.Inputs[0])+bytes.Count(f.Inputs[1], []byte{1}))
		},
	}
	rec := play(g, 0, 300, func(r *kernel.Rand) []byte { return bytes.Repeat([]byte{1, 2}, r.IntN(3)*r.IntN(15_000)) })
	if err := replays.Verify(g, testkit.Must(open(rec.finish()))); err != nil {
		t.Error(err)
	}
}

// inBothFormats runs a test with an interval between keyframes that gives each format.
func inBothFormats(t *testing.T, test func(t *testing.T, interval time.Duration)) {
	t.Run("format 1", func(t *testing.T) { test(t, 0) })
	t.Run("format 2", func(t *testing.T) { test(t, inputsOnly) })
}

func TestFileCutAtAnyByteKeepsItsWholeChunks(t *testing.T) { inBothFormats(t, cutAtEveryByte) }

func cutAtEveryByte(t *testing.T, interval time.Duration) {
	g := newGame(4, 40, nil)
	first := playKeeping(interval, g, 0, 0, buttons).file.Len()
	data, end := playKeeping(interval, g, 0, 50, buttons).finish(), kernel.Tick(0)
	for size := range len(data) {
		r, err := open(data[:size])
		if size < first {
			if err == nil || !strings.Contains(err.Error(), "cut") {
				t.Fatalf("%d bytes: %v", size, err)
			}
			continue
		}
		if err != nil {
			t.Fatalf("%d bytes: %v", size, err)
		}
		gainsAtMostAChunk := end <= r.End() && r.End() <= end+4
		if err := replays.Verify(g, r); err != nil || !r.Info().Cut || !gainsAtMostAChunk {
			t.Fatalf("%d bytes hold %d ticks: %v", size, r.End(), err)
		}
		end = r.End()
	}
	if end != 50 {
		t.Errorf("only %d ticks survive the loss of the last byte", end)
	}
}

func TestFileCutInsideAKeyframeStillSeeks(t *testing.T) {
	g := newGame(1, 30_000, nil)
	rec := play(g, 0, 11, buttons)
	r := testkit.Must(open(rec.file.Bytes()))
	p := testkit.Must(replays.NewPlayer(g, r))
	if err := errors.Join(replays.Verify(g, r), p.Seek(11)); err != nil || p.Hash() != rec.hashes[11] {
		t.Error(err)
	}
}

func TestEveryDamagedByteIsLocated(t *testing.T) { inBothFormats(t, damageEveryByte) }

func damageEveryByte(t *testing.T, interval time.Duration) {
	data := playKeeping(interval, newGame(4, 40, nil), 0, 50, buttons).finish()
	for i := range data {
		data[i] ^= 1 << (i % 8)
		_, err := open(data)
		d, located := errors.AsType[*replays.DamageError](err)
		inChunk := i >= int(replayfile.FirstChunk)
		locatedInTime := located && d.Offset <= int64(i)
		if err == nil || inChunk && !locatedInTime {
			t.Fatalf("byte %d: %v", i, err)
		}
		if located && d.Tick > 0 && testkit.Must(open(data[:d.Offset])).End() != d.Tick {
			t.Fatalf("byte %d: the ticks before %d are not whole", i, d.Tick)
		}
		data[i] ^= 1 << (i % 8)
	}
}

func TestVerifyNamesTheFirstDifference(t *testing.T) {
	r := testkit.Must(open(play(newGame(60, 0, nil), 0, 700, buttons).finish()))
	for _, tick := range []kernel.Tick{0, 59, 123, 600, 699} {
		g := newGame(60, 0, func(s *state, f *kernel.Frame[uint16]) { s.Blink = f.Tick == tick })
		if m, ok := errors.AsType[*replays.MismatchError](replays.Verify(g, r)); !ok || m.Tick != tick || m.Last != tick {
			t.Errorf("a difference on tick %d alone gave %v", tick, m)
		}
	}
	if m, ok := errors.AsType[*replays.MismatchError](replays.Verify(newGame(60, 1, nil), r)); !ok || !m.Before {
		t.Errorf("another Init gave %v", m)
	}
}

func TestAnotherBuildIsRefused(t *testing.T) {
	g := newGame(60, 0, nil)
	data := play(g, 0, 5, buttons).finish()
	r := testkit.Must(open(data))
	g.Version = "2"
	versionErr := replays.Verify(g, r)
	typeErr := replays.Verify(kernel.Game[state, uint8]{Name: "sum", Version: "1"}, r)
	data[8] = 9
	_, formatErr := open(data)
	for want, err := range map[string]error{
		`version "1"`: versionErr, `version "2"`: versionErr, "input type": typeErr, "format 9": formatErr, "format 1": formatErr,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPanicIsReproduced(t *testing.T) {
	bad := kernel.Tick(21)
	g := newGame(60, 0, func(_ *state, f *kernel.Frame[uint16]) {
		if f.Tick == bad && (bad < 20 || f.Inputs[1] == 667) {
			panic("boom")
		}
	})
	rec := play(g, 0, 20, buttons)
	testkit.Must(0, rec.Fault(20, seats.Of(0), [][]byte{{0, 0}}, ""))
	testkit.Must(0, rec.Fault(21, seats.First(2), [][]byte{{0, 0}, {0x9a, 2}}, "boom"))
	r := testkit.Must(open(rec.finish()))
	if e, ok := errors.AsType[*replays.PanicError](replays.Verify(g, r)); !ok || e.Tick != 21 || *r.Info().Fault != (replays.Fault{Tick: 21, Message: "boom"}) {
		t.Errorf("got %v", e)
	}
	testkit.Must(0, replays.Verify(newGame(60, 0, nil), r))

	bad = 10
	p := testkit.Must(replays.NewPlayer(g, r))
	if e, ok := errors.AsType[*replays.PanicError](p.Seek(15)); !ok || e.Tick != 10 || p.Step() == nil {
		t.Errorf("got %v", e)
	}
	if err := p.Seek(10); err != nil || p.Hash() != rec.hashes[10] {
		t.Errorf("the player did not recover: %v", err)
	}
}

// rewrite copies a replay with sound checksums, letting edit change each chunk.
func rewrite(data []byte, edit func(n int, l *replayfile.Label, payload []byte) []byte) []byte {
	var out bytes.Buffer
	r, w := replayfile.NewReader(bytes.NewReader(data), int64(len(data))), replayfile.NewWriter(&out)
	for n, offset := 0, replayfile.FirstChunk; offset < int64(len(data)); n++ {
		c := testkit.Must(r.Read(offset))
		payload := edit(n, &c.Label, slices.Clone(testkit.Must(r.Payload(c))))
		testkit.Must(0, w.Write(c.Label, payload))
		offset = c.Next
	}
	copy(out.Bytes(), data[:replayfile.FirstChunk]) // the format
	return out.Bytes()
}

func TestOnlyLowerCaseUnknownChunksAreSkipped(t *testing.T) {
	data := play(newGame(4, 0, nil), 0, 9, buttons).finish()
	for kind, opens := range map[replayfile.Kind]bool{'x': true, 'X': false} {
		_, err := open(rewrite(data, func(_ int, l *replayfile.Label, payload []byte) []byte {
			if l.Kind == replayfile.KindClose {
				l.Kind = kind
			}
			return payload
		}))
		if (err == nil) != opens {
			t.Errorf("kind %c: %v", kind, err)
		}
	}
}
