package plan

import (
	"runtime"
	"testing"
)

// A cleanup runs some time after its object is freed, when a new destination may already have the address.
func TestOwnedValuesOutliveTheCleanupOfAnEarlierDestination(t *testing.T) {
	type state struct{ World *blob }
	plan, src := planOf[state](t), &state{new(blob)}
	var kept []*state
	for range 10 {
		for i := range 1000 {
			s := &state{new(blob)}
			plan.TakeOwnership(s)
			if i%10 == 0 {
				kept = append(kept, s)
			}
		}
		runtime.GC()
	}
	for _, s := range kept {
		world := s.World
		plan.Copy(s, src)
		if s.World != world {
			t.Fatal("an owned value was replaced")
		}
	}
}
