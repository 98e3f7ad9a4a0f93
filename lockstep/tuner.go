package lockstep

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/engine/policy"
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
	fallAt  time.Duration // the earliest time for the next fall
}

// Delay rises at once to what the links need, and falls by a quarter of the excess at a time.
func (t *tuner) Delay(c policy.Conditions) int {
	need := ticksToCross(c)
	enough := t.clamp(need*(1+marginShare) + marginTicks)
	switch {
	case enough >= c.Delay:
		t.fallAt = c.Now + calm
		return max(t.clamp(need), c.Delay)
	case c.Now < t.fallAt:
		return c.Delay
	}
	t.fallAt = c.Now + nextFall
	return c.Delay - max((c.Delay-enough)/4, 1)
}

// ticksToCross returns how long an input may take over the slowest link, with jitter and loss.
func ticksToCross(c policy.Conditions) float64 {
	var slowest float64
	for _, l := range c.Links {
		// A lost input comes again with the next packet. Allow for so many tries that losing them all is within the risk.
		loss := min(max(l.Loss, 1e-9), 0.5)
		tries := math.Log(risk/float64(len(c.Links))) / math.Log(loss)
		repeats := max(tries-1, 0)
		oneWay := l.RoundTrip/2 + l.Jitter*3/2
		slowest = max(slowest, float64(oneWay)+repeats*float64(c.Repeat))
	}
	// Peers may stand half a tick apart.
	return slowest/float64(c.Period) + 0.5
}

// clamp rounds up to a delay that the options allow.
func (t *tuner) clamp(ticks float64) int {
	return min(max(int(math.Ceil(ticks)), t.options.MinDelay), t.options.MaxDelay)
}
