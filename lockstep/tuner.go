package lockstep

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/policy"
)

const (
	// risk is the share of turns on which some input may be lost more often than the delay allows for.
	risk = 0.01
	// Players mind a changing delay more than a long one, so it falls only after a calm, and then step by step.
	calm     = 6 * time.Second
	nextFall = 1500 * time.Millisecond
	// The delay falls only to a value that leaves this much room, so that noise does not raise it again.
	marginTicks = 0.5
	marginShare = 0.1
)

// tuner keeps the delay long enough for an input to cross the slowest link in time.
type tuner struct {
	options Options
	fallAt  time.Duration
}

func (t *tuner) Delay(c policy.Conditions) int {
	var need float64
	for _, l := range c.Links {
		// A lost input comes with the next packet.
		repeats := max(math.Log(risk/float64(len(c.Links)))/math.Log(min(max(l.Loss, 1e-9), 0.5))-1, 0)
		need = max(need, float64(l.RoundTrip/2+l.Jitter*3/2)+repeats*float64(c.Repeat))
	}
	// Peers may stand half a tick apart.
	need = need/float64(c.Period) + 0.5
	within := func(ticks float64) int {
		return min(max(int(math.Ceil(ticks)), t.options.MinDelay), t.options.MaxDelay)
	}

	enough := within(need*(1+marginShare) + marginTicks)
	switch {
	case enough >= c.Delay:
		t.fallAt = c.Now + calm
		return max(within(need), c.Delay)
	case c.Now < t.fallAt:
		return c.Delay
	}
	t.fallAt = c.Now + nextFall
	return c.Delay - max((c.Delay-enough)/4, 1)
}
