package events

import (
	"math"
	"testing"
)

type spot struct {
	Kind int8
	X    float32 `isotick:"loose"`
}

type hit struct {
	Victim int8
	Damage int16 `isotick:"seat,loose"`
	Spots  [2]spot
}

// corrected emits some events on tick 50, and then others in their place on a tick. It returns the batch of the correction.
func corrected(before []hit, tick int64, after []hit) *Batch[hit] {
	j := &Journal{Manual: true}
	for _, e := range before {
		Emit(j, 50, e)
	}
	Read[hit](j)
	j.Clear()
	j.Rewind(40)
	for _, e := range after {
		Emit(j, tick, e)
	}
	j.Confirm(100)
	return Read[hit](j)
}

func TestEventThatDiffersOnlyInLooseFieldsIsTheSameEvent(t *testing.T) {
	before := []hit{{Victim: 1, Damage: 10}, {Victim: 2, Spots: [2]spot{1: {X: float32(math.NaN())}}}}
	after := []hit{{Victim: 1, Damage: 11}, {Victim: 2, Spots: [2]spot{{X: 3}, {X: 4}}}}
	for _, tick := range []int64{50, 51} {
		b := corrected(before, tick, after)
		if len(b.Shown) != 0 || len(b.Cancelled) != 0 || len(b.Confirmed) != 2 {
			t.Fatalf("on tick %d the batch is %+v", tick, b)
		}
		for i, got := range b.Confirmed {
			if want := (Entry[hit]{tick, uint64(i + 1), after[i]}); got != want {
				t.Errorf("got %+v, want the first ID with the corrected value: %+v", got, want)
			}
		}
	}
}

func TestEventThatDiffersBesideALooseFieldIsAnother(t *testing.T) {
	before := hit{Victim: 1, Damage: 10}
	for _, after := range []hit{{Victim: 2, Damage: 10}, {Victim: 1, Damage: 10, Spots: [2]spot{1: {Kind: 1}}}} {
		b := corrected([]hit{before}, 50, []hit{after})
		if len(b.Shown) != 1 || b.Shown[0].Value != after || len(b.Cancelled) != 1 || b.Cancelled[0].Value != before {
			t.Errorf("for %+v the batch is %+v", after, b)
		}
	}
}

func TestSlackLetsAnEventMoveFurther(t *testing.T) {
	type ticks = []int64
	const slack = 3
	const furthest = 50 + Drift + slack
	moved := func(to int64) *view {
		v := newView()
		v.Slack = slack
		v.update(0, 0, 50)
		v.update(50, to) // The event is gone, and every tick before its new one is final.
		v.update(to, 100, to)
		return v
	}
	moved(furthest).want(t, ticks{50}, ticks{furthest}, nil)
	moved(furthest+1).want(t, ticks{50, furthest + 1}, ticks{furthest + 1}, ticks{50})
}

func TestShownEventIsFinalAtOnceAndIsGivenOnlyOnce(t *testing.T) {
	v := newView()
	v.update(0, 30, 50)
	v.Clear()
	Show(v.Journal, 10, 7)
	v.read()
	v.update(40, 100)
	v.want(t, []int64{50, 10}, []int64{10}, []int64{50})
	if v.shown[1].ID == v.shown[0].ID || v.shown[1] != v.confirmed[0] {
		t.Errorf("%+v were shown and %+v confirmed", v.shown, v.confirmed)
	}
}
