package events

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// view counts what a game would see.
type view struct {
	*Journal
	shown, confirmed, cancelled []Entry[int]
}

func newView() *view { return &view{Journal: &Journal{Manual: true}} }

// update rolls back, emits one equal event on each of ticks, and confirms.
func (v *view) update(rewind, confirm int64, ticks ...int64) {
	v.Clear()
	v.Rewind(rewind)
	for _, t := range ticks {
		Emit(v.Journal, t, 7)
	}
	v.Confirm(confirm)
	v.read()
}

func (v *view) read() {
	if b := Read[int](v.Journal); b != nil {
		v.shown = append(v.shown, b.Shown...)
		v.confirmed = append(v.confirmed, b.Confirmed...)
		v.cancelled = append(v.cancelled, b.Cancelled...)
	}
}

func (v *view) want(t *testing.T, shown, confirmed, cancelled []int64) {
	t.Helper()
	for i, list := range [][]Entry[int]{v.shown, v.confirmed, v.cancelled} {
		var got []int64
		for _, e := range list {
			got = append(got, e.Tick)
		}
		if want := [][]int64{shown, confirmed, cancelled}[i]; !slices.Equal(got, want) {
			t.Errorf("%s on ticks %v, want %v", []string{"shown", "confirmed", "cancelled"}[i], got, want)
		}
	}
}

func TestCorrectionShowsAndSettlesEachEventOnce(t *testing.T) {
	type ticks = []int64
	for name, c := range map[string]struct {
		runs                        []ticks
		shown, confirmed, cancelled ticks
	}{
		"rolled over three times":  {[]ticks{{50}, {50}, {50}, {50}}, ticks{50}, ticks{50}, nil},
		"removed":                  {[]ticks{{50}, {}}, ticks{50}, nil, ticks{50}},
		"removed and back":         {[]ticks{{50}, {}, {50}}, ticks{50}, ticks{50}, nil},
		"moved one later":          {[]ticks{{50}, {51}}, ticks{50}, ticks{51}, nil},
		"moved two earlier":        {[]ticks{{50}, {48}}, ticks{50}, ticks{48}, nil},
		"moved three":              {[]ticks{{50}, {53}}, ticks{50, 53}, ticks{53}, ticks{50}},
		"three become two":         {[]ticks{{50, 50, 50}, {50, 50}}, ticks{50, 50, 50}, ticks{50, 50}, ticks{50}},
		"one becomes two":          {[]ticks{{50}, {50, 50}}, ticks{50, 50}, ticks{50, 50}, nil},
		"a new one before another": {[]ticks{{50}, {49, 50}}, ticks{50, 49}, ticks{49, 50}, nil},
		"a burst shifts":           {[]ticks{{50, 51, 52}, {51, 52, 53}}, ticks{50, 51, 52}, ticks{51, 52, 53}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			v := newView()
			for _, run := range c.runs {
				v.update(45, 45, run...)
			}
			v.want(t, c.shown, nil, nil)
			v.update(60, 60)
			v.update(61, 61)
			v.want(t, c.shown, c.confirmed, c.cancelled)
		})
	}
}

func TestCancelWaitsUntilNoTickCanClaimTheEvent(t *testing.T) {
	v := newView()
	v.update(45, 45, 50)
	v.update(45, 52)
	v.want(t, []int64{50}, nil, nil)
	v.update(52, 53)
	v.want(t, []int64{50}, nil, []int64{50})
}

func TestFinalTicksDoNotHappenAgain(t *testing.T) {
	v := newView()
	v.update(45, 51, 50)
	v.update(45, 52, 50)
	v.want(t, []int64{50}, []int64{50}, nil)
}

func TestFinishCancelsWhatLiesPastTheEnd(t *testing.T) {
	v := newView()
	v.update(45, 45, 49, 50)
	v.Clear()
	Emit(v.Journal, 55, 7)
	v.Finish(50)
	v.read()
	v.want(t, []int64{49, 50}, []int64{49}, []int64{50})
}

func TestRandomRollbacksConfirmExactlyTheFinalEvents(t *testing.T) {
	for seed := range uint64(200) {
		rng, v := rand.New(rand.NewPCG(seed, 1)), newView()
		var timeline [][]int
		confirmed := 0
		for range 60 {
			v.Clear()
			end := len(timeline) + rng.IntN(3)
			timeline = timeline[:confirmed+rng.IntN(len(timeline)-confirmed+1)]
			v.Rewind(int64(len(timeline)))
			for tick := len(timeline); tick < end; tick++ {
				values := make([]int, rng.IntN(4))
				for i := range values {
					values[i] = rng.IntN(3)
					Emit(v.Journal, int64(tick), values[i])
				}
				timeline = append(timeline, values)
			}
			confirmed = max(confirmed, end-rng.IntN(9))
			v.Confirm(int64(confirmed))
			v.read()
		}
		v.Clear()
		v.Finish(int64(confirmed))
		v.read()

		open := map[uint64]int{}
		for _, e := range v.shown {
			open[e.ID] = e.Value
		}
		got := make([][]int, confirmed)
		for i, e := range slices.Concat(v.confirmed, v.cancelled) {
			if value, ok := open[e.ID]; !ok || value != e.Value {
				t.Fatalf("seed %d: %v was settled twice, or never shown", seed, e)
			}
			delete(open, e.ID)
			if i < len(v.confirmed) {
				got[e.Tick] = append(got[e.Tick], e.Value)
			}
		}
		if len(v.shown) != len(v.confirmed)+len(v.cancelled) || !slices.EqualFunc(got, timeline[:confirmed], slices.Equal) {
			t.Fatalf("seed %d: confirmed %v, want %v; %d left open", seed, got, timeline[:confirmed], len(open))
		}
	}
}

// churn returns an update that re-runs four ticks of n events, in a new order each time, and never reads.
func churn(j *Journal, n int) func() {
	now := int64(4)
	return func() {
		j.Clear()
		j.Rewind(now - 3)
		now++
		for tick := now - 4; tick < now; tick++ {
			for i := range n {
				Emit(j, tick, (i+int(now))%(n+1)/2)
			}
		}
		j.Confirm(now - 3)
	}
}

func TestSteadyStateIsBoundedAndAllocatesNothing(t *testing.T) {
	j := &Journal{Manual: true}
	update := churn(j, 100)
	many := func() {
		for range 200 {
			update()
		}
	}
	testkit.NoAllocs(t, many)
	if l := find[int](j); len(l.live)+len(l.orphans)+len(l.fresh)+len(l.batch.Shown) > 1000 {
		t.Errorf("the log grew to %d live and %d orphans", len(l.live), len(l.orphans))
	}
}

func BenchmarkIdle(b *testing.B)       { benchmarkChurn(b, 0) }
func BenchmarkChurn100(b *testing.B)   { benchmarkChurn(b, 100) }
func BenchmarkChurn10000(b *testing.B) { benchmarkChurn(b, 10000) }

func benchmarkChurn(b *testing.B, n int) {
	update := churn(&Journal{Manual: true}, n)
	for b.Loop() {
		update()
	}
}
