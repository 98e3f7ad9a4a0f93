package schema

import (
	"runtime"
	"testing"
)

// A cleanup runs some time after its object is freed, when a new destination may already have the address.
func TestAdoptedValuesOutliveTheCleanupOfAnEarlierDestination(t *testing.T) {
	type state struct{ World *blob }
	plan, src := planOf[state](t), &state{new(blob)}
	var kept []*state
	for range 10 {
		for i := range 1000 {
			s := &state{new(blob)}
			if plan.Adopt(s); i%10 == 0 {
				kept = append(kept, s)
			}
		}
		runtime.GC()
	}
	for _, s := range kept {
		world := s.World
		if plan.Copy(s, src); s.World != world {
			t.Fatal("an adopted value was replaced")
		}
	}
}
