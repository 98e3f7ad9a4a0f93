package replays_test

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// readEveryWay gives a file to each reader. Any may refuse it, but what Verify accepts all must show alike.
func readEveryWay(t *testing.T, g kernel.Game[state, uint16], data []byte) {
	_, peekErr := peek(data)
	r, err := open(data)
	if err != nil {
		return
	}
	testkit.OK(t, peekErr)
	if count := int64(len(messagesOf(r, r.Start()))); count != r.Info().MessageCount {
		t.Errorf("the file states %d messages and yields %d", r.Info().MessageCount, count)
	}
	verifyErr := replays.Verify(g, r)
	if _, panicked := errors.AsType[*replays.PanicError](verifyErr); panicked {
		t.Fatal(verifyErr)
	}
	check := func(err error) bool {
		if _, panicked := errors.AsType[*replays.PanicError](err); panicked || err != nil && verifyErr == nil {
			t.Fatalf("Verify gave %v, and then: %v", verifyErr, err)
		}
		return err == nil
	}
	if p, err := replays.NewPlayer(g, r); check(err) {
		if check(p.Seek(r.End())) && verifyErr == nil && p.Hash() != r.Info().Hash {
			t.Error("a verified replay ends on another hash than it states")
		}
		check(p.Seek(r.Start() + (r.End()-r.Start())/2))
		check(seekInUnits(p, r.Start()))
		for now := time.Unix(1, 0); !p.Done() && check(p.Update(now)); now = now.Add(time.Second) {
			p.Previous()
		}
		if check(seekInUnits(p, r.End())) && verifyErr == nil && p.Hash() != r.Info().Hash {
			t.Error("a seek in units ends on another hash than the replay states")
		}
	}
	for _, err := range replays.Frames[uint16](r, r.Start()+(r.End()-r.Start())/2) {
		check(err)
	}
	var stripped, keyed bytes.Buffer
	copies := map[*bytes.Buffer]error{&stripped: replays.StripKeyframes(&stripped, r), &keyed: replays.AddKeyframes(&keyed, g, r, time.Second)}
	for file, err := range copies {
		if !check(err) {
			continue
		}
		if again, err := open(file.Bytes()); check(err) {
			check(replays.Verify(g, again))
		}
	}
	if v, err := replayview.Of(r); check(err) {
		for _, err := range v.Ticks(r.Start()) {
			check(err)
		}
		if k, err := v.Keyframe(r.End()); !errors.Is(err, replayview.ErrNoKeyframe) && check(err) {
			check(v.State.Walk(k.State, func(schema.Leaf) bool { return true }))
		}
	}
}

func FuzzOpen(f *testing.F) {
	g := newGame(4, 40, nil)
	f.Add(play(g, 0, 45, buttons).finish())
	f.Add(repaired(g, 12, true, 3, 11).finish())
	f.Add(talkative(g, 0))
	f.Add(playKeeping(inputsOnly, g, 0, 45, buttons).finish())
	f.Add(strip(repaired(g, 12, true, 3, 11).finish()))
	f.Fuzz(func(t *testing.T, data []byte) { readEveryWay(t, g, data) })
}

// FuzzChunks edits one chunk and repairs every checksum, a keyframe's own included.
func FuzzChunks(f *testing.F) {
	g := newGame(4, 2, nil)
	faulty := repaired(g, 45, false, 2, 43)
	testkit.Must(0, faulty.Fault(45, seats.First(2), [][]byte{{0, 0}, {1, 2}}, "boom"))
	files := [][]byte{play(g, 0, 45, buttons).finish(), faulty.finish()}
	files = append(files, strip(files[0]), strip(files[1]), talkative(g, 0))
	for i := range 600 {
		f.Add(uint8(i), uint8(i%19), uint8(i), int8(i%7/6), int8(i%11/10), byte(i%13/12*i), uint8(1), []byte{byte(i * 37)})
	}
	f.Fuzz(func(t *testing.T, file, chunk, at uint8, tick, count int8, kind byte, cut uint8, patch []byte) {
		readEveryWay(t, g, rewrite(files[int(file)%len(files)], func(n int, l *replayfile.Label, payload []byte) []byte {
			if n != int(chunk) {
				return payload
			}
			l.Tick += int64(tick)
			l.Count += int(count)
			l.Kind ^= replayfile.Kind(kind)
			from := int(at) % (len(payload) + 1)
			payload = slices.Replace(payload, from, min(from+int(cut), len(payload)), patch...)
			if l.Kind == replayfile.KindKeyframe && len(payload) >= 8 {
				return snapshot.Seal(payload[:len(payload)-8], 0)
			}
			return payload
		}))
	})
}

func TestBombsAreRefusedUnopened(t *testing.T) {
	data, zeros := talkative(newGame(4, 0, nil), 0), make([]byte, 8<<20)
	for _, kind := range []replayfile.Kind{replayfile.KindKeyframe, replayfile.KindTicks, replayfile.KindListing, replayfile.KindMessages} {
		bomb := rewrite(data, func(_ int, l *replayfile.Label, payload []byte) []byte {
			if l.Kind == kind {
				return zeros
			}
			return payload
		})
		var err error
		used := testkit.Allocated(func() { _, err = open(bomb) })
		if _, damaged := errors.AsType[*replays.DamageError](err); !damaged || used > 1<<20 {
			t.Errorf("kind %c: %d bytes took %d of memory and gave %v", kind, len(bomb), used, err)
		}
	}
}

func TestMemoryDoesNotGrowWithTheFile(t *testing.T) {
	held := func(ticks int) (live int64, size int) {
		g := newGame(1, 0, nil)
		data := bytes.Clone(play(g, 0, ticks, buttons).finish())
		before := testkit.LiveHeap()
		r := testkit.Must(open(data))
		p := testkit.Must(replays.NewPlayer(g, r))
		for p.Tick() < r.End() {
			testkit.Must(0, p.Step())
		}
		defer runtime.KeepAlive(p)
		return testkit.LiveHeap() - before, len(data)
	}
	short, _ := held(11_000)
	if long, size := held(110_000); long > short+32<<10 {
		t.Errorf("a player holds %d bytes for a file of %d, and %d for a tenth of that", long, size, short)
	}
}
