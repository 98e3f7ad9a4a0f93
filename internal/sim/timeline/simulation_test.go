package timeline_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func TestRollbackGivesWhatAPlainRunGives(t *testing.T) {
	eachWayOfSaving(t, func(t *testing.T, c config) {
		m := newMatch(spell, c)
		m.play(1)
		m.advanceTo(4)
		if m.State().Digits != 1111 || m.Final().State().Digits != 1 {
			t.Fatalf("the prediction is %d and the confirmed state %d", m.State().Digits, m.Final().State().Digits)
		}
		inputs := []uint8{1, 1, 2, 3}
		m.receive(inputs[1:]...)
		m.Rewind(2)
		m.advanceTo(4)
		for tick := int64(1); tick < 4; tick++ {
			if m.Confirm(tick).State != plainRun(inputs[:tick+1]...).Hash() {
				t.Errorf("tick %d has the wrong hash", tick)
			}
		}
		if m.State().Digits != 1123 {
			t.Errorf("the corrected state is %d", m.State().Digits)
		}
	})
}

func TestRewindUndoesTheEnd(t *testing.T) {
	eachWayOfSaving(t, func(t *testing.T, c config) {
		m := newMatch(spell, c)
		m.receive(endInput)
		m.Advance()
		if *m.Head() != (timeline.Head{Tick: 1, Ended: true}) {
			t.Errorf("after the last tick the head is %+v", *m.Head())
		}
		m.Rewind(0)
		if *m.Head() != (timeline.Head{}) {
			t.Errorf("after the rewind the head is %+v", *m.Head())
		}
		m.Advance()
		if !m.Confirm(0).Ended {
			t.Error("the end was not confirmed")
		}
	})
}

func TestLoadTakesOnlyTheAgreedSnapshot(t *testing.T) {
	eachWayOfSaving(t, func(t *testing.T, c config) {
		m := newMatch(spell, c)
		m.play(1, 1)
		other := plainRun(4, 5)
		snapshot := testkit.Must(other.MarshalBinary())
		testkit.WantError(t, m.Load(snapshot, 3, other.Hash()), "agreed")
		testkit.WantError(t, m.Load(snapshot, 2, m.hash(2)), "agreed")
		if m.State().Digits != 11 {
			t.Errorf("a refused snapshot changed the state to %d", m.State().Digits)
		}
		testkit.OK(t, m.Load(snapshot, 2, other.Hash()))
		m.play(6)
		if m.Oldest() != 2 || m.hash(3) != plainRun(4, 5, 6).Hash() {
			t.Errorf("the confirmed state is %d, and the oldest tick %d", m.Final().State().Digits, m.Oldest())
		}
	})
}

func TestAnnounceShowsAConfirmedTickAndNotThePrediction(t *testing.T) {
	var heard string
	m := newMatch(spell, config{OnConfirm: func(f *kernel.Frame[uint8], after *state) {
		heard = fmt.Sprintf("%d %d %d", f.Tick, f.Inputs, after.Digits)
	}})
	m.receive(7)
	m.advanceTo(3)
	m.Confirm(0)
	m.Announce(0)
	if heard != "0 [7] 7" {
		t.Errorf("OnConfirm heard %q", heard)
	}
}

func TestTimersCountEachKindOfWork(t *testing.T) {
	now := time.Unix(1, 0)
	m := newMatch(spell, config{Clock: func() time.Time {
		now = now.Add(time.Second)
		return now
	}})
	m.play(1, 2)
	m.Advance()
	m.Rewind(2)
	times := func(n int64) timeline.Timer { return timeline.Timer{Total: time.Duration(n) * time.Second, Count: n} }
	want := timeline.Timers{Step: times(3), Save: times(3), Restore: times(1), Hash: times(2)}
	if got := m.Timers(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSteadyPlayAllocatesNothing(t *testing.T) {
	eachWayOfSaving(t, func(t *testing.T, c config) {
		m := newMatch(spell, c)
		record := []byte{0}
		run := func() {
			for range 256 {
				tick := m.stream.Log.End()
				m.advanceTo(tick + 4)
				record[0] ^= 1
				m.stream.Log.Append(record)
				m.Rewind(tick)
				m.advanceTo(tick + 4)
				m.RunAhead(2)
				m.Confirm(tick)
				m.Release(tick)
				m.stream.Log.Trim(m.Oldest())
			}
		}
		run()
		testkit.NoAllocs(t, run)
	})
}
