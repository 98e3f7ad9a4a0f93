package snapshots_test

import (
	"testing"

	"github.com/isotick/isotick/internal/sim/snapshots"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// history is a simulation whose state counts its ticks, and a store of its past.
type history struct {
	*snapshots.Store[int64, bool]
	sim        *kernel.Sim[int64, bool]
	neededFrom int64
}

func newHistory(limit int) *history {
	g := kernel.Game[int64, bool]{
		Name: "count", TickRate: 1,
		Init: func(*int64, kernel.Match) error { return nil },
		Step: func(n *int64, _ *kernel.Frame[bool]) { *n++ },
	}
	h := &history{sim: testkit.Must(kernel.New(g, kernel.Match{Seats: 1}))}
	h.Store = snapshots.New(h.sim, func() int64 { return h.neededFrom })
	h.SetLimit(limit)
	return h
}

func (h *history) run(ticks int) {
	for range ticks {
		h.sim.Step(nil)
		h.Push(h.sim)
	}
}

// want checks the slots from Oldest to the present. A snapshot is the last digit of its state, and a hole is a dash.
func (h *history) want(t *testing.T, want string) {
	t.Helper()
	var got []byte
	for tick := h.Oldest(); tick <= int64(h.sim.Tick()); tick++ {
		if snapshot := h.Before(tick); snapshot != nil {
			got = append(got, '0'+byte(*snapshot.State()%10))
		} else {
			got = append(got, '-')
		}
	}
	if string(got) != want {
		t.Errorf("the store holds %s, want %s", got, want)
	}
}

func TestAtTheLimitTheOldestButTwoAreEvicted(t *testing.T) {
	h := newHistory(5)
	h.run(4)
	h.neededFrom = 4
	h.run(2)
	h.want(t, "01--456")
	h.run(1)
	h.want(t, "01--4567") // what is needed stays, even past the limit
}

func TestLoweringTheLimitEvicts(t *testing.T) {
	h := newHistory(10)
	h.run(6)
	h.neededFrom = 6
	h.SetLimit(4)
	h.want(t, "01---56")
}

func TestReleaseKeepsASnapshotToRunAgainFrom(t *testing.T) {
	h := newHistory(10)
	h.run(1)
	for range 2 {
		h.sim.Step(nil)
		h.PushHole()
	}
	h.Release(3)
	h.want(t, "1--")
	if h.Before(0) != h.Before(1) {
		t.Error("a released tick does not give the oldest snapshot")
	}
	h.Fill(3, h.sim)
	h.want(t, "1-3")
	h.Release(3)
	h.want(t, "3")
}

func TestRestartMayGoBack(t *testing.T) {
	h := newHistory(10)
	h.run(2)
	earlier := h.sim.Clone()
	h.run(5)
	h.Release(6)
	h.sim.CopyFrom(earlier)
	h.Restart(h.sim)
	h.run(1)
	h.want(t, "23")
}

func TestRollbacksReuseMemory(t *testing.T) {
	h := newHistory(100)
	h.run(4)
	rollBack := func() {
		for range 50 {
			tick := int64(h.sim.Tick()) - 3
			h.sim.CopyFrom(h.Before(tick))
			h.Truncate(tick)
			h.run(4)
			h.Release(tick)
		}
	}
	rollBack()
	h.want(t, "01234")
	testkit.NoAllocs(t, rollBack)
}
