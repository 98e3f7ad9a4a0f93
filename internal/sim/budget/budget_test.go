package budget

import (
	"math"
	"testing"
)

func TestAccountRefillsByTicksUpToItsBurst(t *testing.T) {
	rule := Rule{PerSecond: 100, Burst: 50, TickRate: 20}
	var a Account
	for i, step := range []struct {
		tick  int64
		bytes int
		want  bool
	}{
		{0, 51, false}, {0, 50, true}, {0, 1, false}, {0, 0, true}, // a refusal takes nothing
		{1, 6, false}, {1, 5, true}, {3, 10, true}, {3, 1, false},
		{math.MaxInt64, 51, false}, {math.MaxInt64, 50, true}, // a long rest earns one burst
	} {
		if a.Spend(rule, step.tick, step.bytes) != step.want {
			t.Errorf("step %d: %+v", i, step)
		}
	}
}
