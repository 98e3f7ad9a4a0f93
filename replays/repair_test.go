package replays_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// repaired records a match whose state is replaced after the given ticks. ends says whether the last of them ends it.
func repaired(g kernel.Game[state, uint16], ticks int, ends bool, at ...kernel.Tick) *recording[uint16] {
	sim, r := testkit.Must(kernel.New(g, kernel.Match{Seats: 2})), &recording[uint16]{}
	r.Recorder = testkit.Must(recorder.New(&r.file, g, sim, recorder.Meta{}))
	r.hashes = []uint64{sim.Hash()}
	for tick := kernel.Tick(0); tick < kernel.Tick(ticks) && !sim.Ended(); tick++ {
		sim.Step([]uint16{uint16(byte(tick)), 7})
		write := r.Tick
		if slices.Contains(at, tick) {
			sim.State().Sum += 1000
			control.Of(sim).Ended = ends && tick == at[len(at)-1]
			write = r.Repair
		}
		testkit.Must(0, write([][]byte{{byte(tick), 0}, {7, 0}}, sim, sim.Hash()))
		r.hashes = append(r.hashes, sim.Hash())
	}
	return r
}

func TestRepairedReplayVerifiesStepsAndSeeks(t *testing.T) {
	endOn5 := func(_ *state, f *kernel.Frame[uint16]) {
		if f.Tick == 5 {
			f.End()
		}
	}
	for name, c := range map[string]struct {
		game kernel.Game[state, uint16]
		ends bool
		at   []kernel.Tick
	}{
		"first, adjacent and last ticks": {game: newGame(2, 3, nil), at: []kernel.Tick{0, 7, 8, 39}},
		"when a keyframe is due":         {game: newGame(2, 3, nil), at: []kernel.Tick{19}},
		"while a keyframe is in pieces":  {game: newGame(2, 20_000, nil), at: []kernel.Tick{20}},
		"only the re-run ends":           {game: newGame(2, 3, endOn5), at: []kernel.Tick{5}},
		"only the repair ends":           {game: newGame(2, 3, nil), ends: true, at: []kernel.Tick{5}},
	} {
		t.Run(name, func(t *testing.T) {
			rec := repaired(c.game, 40, c.ends, c.at...)
			r := testkit.Must(open(rec.finish()))
			i := r.Info()
			endsRight := i.Ended == c.ends && int(i.End) == len(rec.hashes)-1 && i.Hash == rec.hashes[i.End]
			if !slices.Equal(i.Repairs, c.at) || !endsRight {
				t.Fatalf("%+v", i)
			}
			testkit.Must(0, replays.Verify(c.game, r))
			p := testkit.Must(replays.NewPlayer(c.game, r))
			for tick := range r.End() {
				testkit.Must(0, p.Step())
				if p.Hash() != rec.hashes[tick+1] || p.Inputs()[0] != uint16(tick) || len(kernel.Events[kernel.Tick](p)) != 1 {
					t.Fatalf("tick %d has inputs %v and events %v", tick, p.Inputs(), kernel.Events[kernel.Tick](p))
				}
			}
			for tick := range r.End() + 1 {
				for _, to := range []kernel.Tick{r.End() - tick, tick} {
					if err := p.Seek(to); err != nil || p.Hash() != rec.hashes[to] {
						t.Fatalf("a seek to %d: %v", to, err)
					}
				}
			}
		})
	}
}

func TestRepairExcusesOneTick(t *testing.T) {
	r := testkit.Must(open(repaired(newGame(4, 0, nil), 20, false, 9).finish()))
	for bad := range kernel.Tick(20) {
		err := replays.Verify(newGame(4, 0, func(s *state, f *kernel.Frame[uint16]) { s.Blink = f.Tick == bad }), r)
		if m, ok := errors.AsType[*replays.MismatchError](err); ok == (bad == 9) || ok && m.Tick != bad {
			t.Errorf("a difference on tick %d gave %v", bad, err)
		}
	}
}

func TestRepairThatIsCutDoesNotCount(t *testing.T) {
	// A small keyframe is cut at every byte, and one of three pieces here and there.
	for bulk, stride := range map[int]int{3: 1, 20_000: 9973} {
		g := newGame(4, bulk, nil)
		before := repaired(g, 6, false)
		testkit.Must(0, before.Flush())
		data := repaired(g, 7, false, 6).file.Bytes()
		for size, end := len(data), kernel.Tick(7); size >= before.file.Len(); size, end = size-stride, 6 {
			r := testkit.Must(open(data[:size]))
			i := r.Info()
			cutAtEnd := i.Cut && i.End == end && i.RepairCount == int64(end-6)
			if !cutAtEnd || replays.Verify(g, r) != nil {
				t.Fatalf("%d of %d bytes: %+v", size, len(data), i)
			}
		}
	}
}

func TestTheListOfRepairsIsBounded(t *testing.T) {
	at := make([]kernel.Tick, 1100)
	for i := range at {
		at[i] = kernel.Tick(i)
	}
	if i := testkit.Must(open(repaired(newGame(4, 0, nil), len(at), false, at...).finish())).Info(); len(i.Repairs) != 1000 || i.RepairCount != 1100 {
		t.Errorf("%d of %d repairs are listed", len(i.Repairs), i.RepairCount)
	}
}
