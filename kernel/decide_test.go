package kernel_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/isotick/isotick/kernel"
)

func TestDecideFollowsStepOnTheFrameThatStepLeft(t *testing.T) {
	g := game(func(log *[]string, f *kernel.Frame[uint8]) {
		*log = append(*log, fmt.Sprintf("step %d %d", f.Tick, f.Inputs))
		f.Inputs[0]++
		kernel.Emit(f, "stepped")
	})
	g.Decide = func(log *[]string, f *kernel.Frame[uint8]) {
		*log = append(*log, fmt.Sprintf("decide %d %d %t", f.Tick, f.Inputs, f.Fresh(0)))
		kernel.Emit(f, "decided")
	}
	sim := start(t, g, kernel.Match{Seats: 1})
	sim.Step([]uint8{5})
	sim.Step([]uint8{7})
	want := []string{"step 0 [5]", "decide 0 [6] true", "step 1 [7]", "decide 1 [8] false"}
	if got := *sim.State(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	events := kernel.ConfirmedEvents[string](sim)
	if len(events) != 2 || events[0].Value != "stepped" || events[1].Value != "decided" || events[1].Tick != 1 {
		t.Errorf("the events are %+v", events)
	}
}

func TestEndInEitherHalfEndsTheMatchAfterTheWholeTick(t *testing.T) {
	for _, ender := range []string{"step", "decide"} {
		half := func(name string) func(*[]string, *kernel.Frame[uint8]) {
			return func(log *[]string, f *kernel.Frame[uint8]) {
				*log = append(*log, name)
				if name == ender {
					f.End()
				}
			}
		}
		g := game(half("step"))
		g.Decide = half("decide")
		sim := start(t, g, kernel.Match{Seats: 1})
		sim.Step(nil)
		sim.Step(nil)
		if got := *sim.State(); !sim.Ended() || !slices.Equal(got, []string{"step", "decide"}) {
			t.Errorf("with End in %s, %q ran and Ended is %t", ender, got, sim.Ended())
		}
	}
}
