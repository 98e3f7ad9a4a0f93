package kernel_test

import (
	"math"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type history = kernel.History[int64]

// recorded returns a history in which the value of each tick is its number.
func recorded(first, last kernel.Tick) *history {
	h := new(history)
	for tick := first; tick <= last; tick++ {
		h.Record(tick, int64(tick))
	}
	return h
}

// ticksHeld counts the ticks from -40 to 400 that a history has a value for.
func ticksHeld(h *history) (count int) {
	for tick := kernel.Tick(-40); tick <= 400; tick++ {
		if _, _, _, ok := h.At(tick, 0); ok {
			count++
		}
	}
	return count
}

func TestHistoryGivesTheMomentOfEveryLag(t *testing.T) {
	h := recorded(0, 300) // more ticks than a byte counts
	for lag := range kernel.MaxLag + 1 {
		a, b, part, ok := h.At(300, lag)
		moment := fixed.Q32(a)*fixed.One + fixed.Q32(b-a)*part
		want := 300*fixed.One - fixed.Q32(lag)*(fixed.One/16)
		if !ok || moment != want || b-a > 1 || part >= fixed.One {
			t.Fatalf("a lag of %d gives %d, %d, %v, %t; want the moment %v", lag, a, b, part, ok, want)
		}
	}
}

func TestHistoryFailsOutsideWhatItHolds(t *testing.T) {
	for name, c := range map[string]struct {
		history *history
		now     kernel.Tick
		lag     kernel.Lag
		ok      bool
	}{
		"empty":                  {new(history), 0, 0, false},
		"the first tick":         {recorded(5, 7), 7, 32, true},
		"just before the first":  {recorded(5, 7), 7, 33, false},
		"before tick 0":          {recorded(0, 0), 0, 1, false},
		"negative ticks":         {recorded(-2, 1), 1, 40, true},
		"not recorded yet":       {recorded(5, 7), 8, 0, false},
		"just after the newest":  {recorded(5, 7), 8, 15, false},
		"the newest, a tick ago": {recorded(5, 7), 8, 16, true},
		"past the limit":         {recorded(0, 100), 100, kernel.MaxLag + 1, false},
		"the largest lag":        {recorded(0, 5000), 5000, math.MaxUint16, false},
	} {
		a, b, part, ok := c.history.At(c.now, c.lag)
		if ok != c.ok || !ok && (a != 0 || b != 0 || part != 0) {
			t.Errorf("%s: got %d, %d, %v, %t", name, a, b, part, ok)
		}
	}
}

func TestHistoryReplacesTheNewestTickAndRestartsAtAnyOther(t *testing.T) {
	for tick, want := range map[kernel.Tick]int{9: 5, 10: 6, 11: 1, 8: 1} {
		h := recorded(5, 9)
		h.Record(tick, -1)
		if got, _, _, _ := h.At(tick, 0); got != -1 || ticksHeld(h) != want {
			t.Errorf("after tick %d it holds %d ticks, want %d; the value is %d", tick, ticksHeld(h), want, got)
		}
	}
}

func TestForgottenValuesLeaveNoTraceInAHistory(t *testing.T) {
	restarted, cleared := recorded(1, 50), recorded(1, 50)
	restarted.Record(70, 70)
	cleared.Clear()
	if *restarted != *recorded(70, 70) || *cleared != (history{}) {
		t.Errorf("got %v and %v", restarted, cleared)
	}
}

func TestHistoryFromAnyBytesHoldsAtMostItsSize(t *testing.T) {
	type forged struct {
		Values [32]int64
		newest kernel.Tick
		count  uint8
	}
	decode := func(f forged) *history {
		h := new(history)
		data := testkit.Must(schema.For[forged]()).Append(nil, &f)
		testkit.OK(t, testkit.Must(schema.For[history]()).Decode(data, h))
		return h
	}
	for newest, want := range map[kernel.Tick]int{300: 32, math.MaxInt64: 0, math.MinInt64: 0} {
		if got := ticksHeld(decode(forged{newest: newest, count: 255})); got != want {
			t.Errorf("with the newest tick %d it holds %d, want %d", newest, got, want)
		}
	}
	h := decode(forged{newest: 300, count: 255})
	h.Record(301, 1)
	if got := ticksHeld(h); got != 32 {
		t.Errorf("after one more tick it holds %d", got)
	}
}

func lagRefusal[I any]() error {
	_, err := kernel.New(game(func(*uint8, *kernel.Frame[I]) {}), kernel.Match{Seats: 1})
	return err
}

func TestNewRefusesALagInsideAOnceValue(t *testing.T) {
	type shot struct{ Lag kernel.Lag }
	type input struct {
		Shot shot `isotick:"once"`
	}
	testkit.WantError(t, lagRefusal[input](), "kernel: input.Shot.Lag", "make it a plain field")
	testkit.OK(t, lagRefusal[shot]())
}
