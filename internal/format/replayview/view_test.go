package replayview_test

import (
	"bytes"
	"testing"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

func TestViewShowsWhatWasRecorded(t *testing.T) {
	g := kernel.Game[uint8, uint8]{
		Name: "count", TickRate: 3,
		Init: func(*uint8, kernel.Match) error { return nil }, Step: func(s *uint8, _ *kernel.Frame[uint8]) { *s++ },
	}
	const end, repair = 80, 40
	var file bytes.Buffer
	var hashes []uint64
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 2}))
	rec := testkit.Must(recorder.New(&file, g, sim, recorder.Meta{}))
	for tick := range end {
		sim.SetPresent(1, tick%7 != 0)
		sim.Step(nil)
		write := rec.Tick
		if tick == repair {
			write = rec.Repair
		}
		testkit.Must(0, write([][]byte{{byte(tick / 2)}, {9}}, sim, sim.Hash()))
		hashes = append(hashes, sim.Hash())
	}
	testkit.Must(0, rec.Close())
	v := testkit.Must(replayview.Of(testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))))

	for from := range kernel.Tick(end + 1) {
		n := from
		for tick, err := range v.Ticks(from) {
			testkit.Must(0, err)
			present, chain := n%7 != 0, uint64(0)
			for _, hash := range hashes[tick.First : n+1] {
				chain = replayfile.Fold(chain, hash)
			}
			placed := tick.Tick == n && tick.Repaired == (n == repair) && (tick.Last || n != end-1)
			inputsRight := tick.Inputs[0][0] == byte(n/2) && (tick.Inputs[1] != nil) == present
			presenceRight := (tick.Present == seats.First(2)) == present
			summaryRight := !tick.Last || tick.Hash == hashes[n] && tick.Chain == uint32(chain)
			hashesRight := tick.HashBits == uint16(hashes[n]) && summaryRight
			tickRight := inputsRight && presenceRight && hashesRight
			if !placed || !tickRight {
				t.Fatalf("tick %d is %+v", n, tick)
			}
			n++
		}
		want := from / 30 * 30
		if from > repair {
			want = repair + 1 + (from-repair-1)/30*30
		}
		if k := testkit.Must(v.Keyframe(from)); n != end || k.Tick != want || k.State[0] != byte(want) {
			t.Fatalf("from tick %d, the ticks end at %d and the keyframe is %+v", from, n, k)
		}
	}
	if _, err := v.Keyframe(end + 1); err == nil {
		t.Error("there is a keyframe past the end")
	}
}

func TestEvidenceIsWholeOrAbsent(t *testing.T) {
	type state [replayfile.PartSize + 9]uint8
	g := kernel.Game[state, uint8]{
		Name: "count", TickRate: 3,
		Init: func(*state, kernel.Match) error { return nil }, Step: func(s *state, _ *kernel.Frame[uint8]) { s[len(s)-1]++ },
	}
	var file bytes.Buffer
	var kept []byte
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 1}))
	rec := testkit.Must(recorder.New(&file, g, sim, recorder.Meta{}))
	for range 30 { // the last leaves a keyframe half written
		sim.Step(nil)
		if sim.Tick() == 28 {
			kept = testkit.Must(sim.MarshalBinary())
			if rec.Evidence(kept) == nil || rec.Evidence(nil) == nil {
				t.Error("it took evidence of a tick to come, or of nothing")
			}
		}
		testkit.Must(0, rec.Tick([][]byte{{0}}, sim, sim.Hash()))
	}
	from := file.Len()
	testkit.Must(0, rec.Evidence(kept))
	whole := file.Len()
	testkit.Must(0, rec.Close())
	for size := from; size <= file.Len(); size++ {
		r := testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(size)))
		v, want := testkit.Must(replayview.Of(r)), kept
		if size < whole {
			want = nil
		}
		if !bytes.Equal(testkit.Must(v.Evidence(28)).Snapshot, want) || testkit.Must(v.Evidence(27)).Snapshot != nil {
			t.Fatalf("the evidence is wrong at %d of %d bytes", size, file.Len())
		}
		if size == file.Len() && testkit.Must(v.Keyframe(30)).State[len(state{})-1] != 30 {
			t.Error("the keyframe around the evidence is wrong")
		}
	}
}
