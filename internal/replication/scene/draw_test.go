package scene_test

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/delta/deltatest"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type army struct {
	Own    kernel.Table[unit] `isotick:"predict"`
	Others kernel.Table[unit]
}

// The indexes of an army's tables.
const ownTable, othersTable = 1, 2

func TestAPrivateFieldDoesNotSlideWhenItsOwnerChanges(t *testing.T) {
	const aim = 1000
	b := newBench(t, 0, rules[army]{})
	id := b.state.Own.Add(unit{Seat: 1, Aim: aim})
	b.state.Others.Add(unit{Seat: 1, Aim: aim})
	b.settle()
	b.afterFrame = func() {
		if own, other := b.drawn.Own.Get(id).Aim, b.drawn.Others.Get(id).Aim; own%aim != 0 || other%aim != 0 {
			t.Fatalf("they aim at %d and %d", own, other)
		}
	}
	for _, seat := range []int8{0, 1} {
		b.state.Own.Get(id).Seat, b.state.Others.Get(id).Seat = seat, seat
		b.state.Others.Get(id).Depth += 1 << 16
		b.settle()
		if got := b.drawn.Others.Get(id).Aim; (got == aim) != (seat == 0) {
			t.Errorf("as seat %d's it aims at %d", seat, got)
		}
	}
}

func TestAPredictedEntityThatGoesIsReportedAsItWasDrawn(t *testing.T) {
	b := newBench(t, 0, rules[army]{})
	id := b.state.Own.Add(unit{route: []int16{1, 2}})
	b.settle()
	b.state.Own.Remove(id)
	b.state.Own.Add(unit{route: []int16{8, 9}})
	table := b.TableAt(plan.AddressOf(&b.drawn.Own))
	for len(table.Changes) == 0 {
		b.run(1)
	}
	if last := scene.Last[unit](&table.ChangeLog, 0); table.Changes[0].Kind != scene.Removed || !slices.Equal(last.route, []int16{1, 2}) {
		t.Errorf("the change is %+v, of %+v", table.Changes[0], last)
	}
}

// core begins a round that has one packet.
func (v *viewer[S]) core(round, tick int64) *deltatest.Packet {
	return deltatest.New(v.layout, delta.Header{Sequence: round, Round: round, Tick: tick, HasCore: true})
}

func (v *viewer[S]) take(t *testing.T, p *deltatest.Packet) {
	t.Helper()
	_, err := v.Receive(p.Bytes(), false)
	testkit.OK(t, err)
}

func TestAnEntityDoesNotEnterInTheFrameInWhichAPredictedOneTakesItsSlot(t *testing.T) {
	v := newViewer(0, rules[army]{})
	first, second := v.core(1, 10), v.core(2, 13)
	deltatest.Whole(first, ownTable, 0, layout.ID(0, 1), 0, unit{Seat: 1})
	deltatest.Whole(second, ownTable, 1, layout.ID(0, 3), delta.Exact|delta.Predicted, unit{})
	v.take(t, first)
	v.take(t, second)
	v.draw(13)
	if changes := v.TableAt(plan.AddressOf(&v.drawn.Own)).Changes; len(changes) != 1 || v.drawn.Own.Get(changes[0].ID) == nil {
		t.Errorf("the changes are %+v", changes)
	}
}

// churn makes a hundred entities come and go in each of many rounds, and returns by how much the heap grows in the second half.
func churn(t *testing.T, v *viewer[army], mode delta.Mode, rounds int64, tickOf func(round int64) int64) int64 {
	var before int64
	for round := int64(1); round <= rounds; round++ {
		p := v.core(round, tickOf(round))
		for slot := range 100 {
			deltatest.Whole(p, othersTable, slot, layout.ID(slot, uint32(2*round+1)), mode, unit{})
		}
		v.take(t, p)
		if round%50 == 0 {
			v.Draw(&scene.Frame{Elapsed: period})
		}
		if round == rounds/2 {
			before = testkit.LiveHeap()
		}
	}
	grown := testkit.LiveHeap() - before
	v.draw(0)
	return grown
}

func TestEntitiesThatWaitForAClockThatNeverReachesThemCostBoundedMemory(t *testing.T) {
	grown := churn(t, newViewer(0, rules[army]{}), 0, 500, func(round int64) int64 { return round * 1000 })
	if grown > 4<<20 {
		t.Errorf("the heap grows by %d KiB", grown>>10)
	}
}

func TestASpectatorThatIsToldToPredictDrawsTheEntitiesAndForgetsThem(t *testing.T) {
	v := newViewer(layout.Nobody, rules[army]{})
	grown := churn(t, v, delta.Exact|delta.Predicted, 200, func(int64) int64 { return 0 })
	if grown > 1<<20 || v.drawn.Others.Len() != 100 {
		t.Errorf("it draws %d entities, and the heap grows by %d KiB", v.drawn.Others.Len(), grown>>10)
	}
}
