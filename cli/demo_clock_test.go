package cli

import (
	"math"
	"testing"
	"time"
)

func TestDemoClockSlowsUnderLoad(t *testing.T) {
	start := time.Unix(1, 0)
	c := newDemoClock(start, 20)
	quick := c.frame(start.Add(10 * time.Millisecond))
	slow := c.frame(start.Add(6 * time.Second))
	if quick.Sub(start) != 10*time.Millisecond || slow.Sub(quick) != 50*time.Millisecond || math.Abs(c.speed()-0.01) > 1e-6 {
		t.Errorf("frames of %v and %v, at a speed of %v", quick.Sub(start), slow.Sub(quick), c.speed())
	}
}
