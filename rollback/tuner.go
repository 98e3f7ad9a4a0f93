package rollback

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/engine/policy"
)

const (
	// comfortable is the latency that is left to rollback, because so short a correction is hard to see.
	comfortable = 50 * time.Millisecond
	// A change of delay upsets a player's timing, so the ping must have asked for it this long.
	riseAfter = 500 * time.Millisecond
	fallAfter = 2 * time.Second
	// margin, in ticks, keeps a ping that lies on a boundary from moving the delay to and fro.
	margin = 0.5
)

// trend is the way in which the ping asks the delay to move.
type trend uint8

const (
	steady trend = iota
	rising
	falling
)

// tuner chooses the delay that leaves only a comfortable part of the worst latency to rollback.
type tuner struct {
	options Options
	trend   trend
	since   time.Duration // when the trend began
}

// Delay moves to the delay that the ping asks for, once the ping has pointed that way for long enough.
func (t *tuner) Delay(c policy.Conditions) int {
	need := t.need(c)
	if higher := t.clamp(need); higher > c.Delay {
		return t.follow(c, rising, higher, riseAfter)
	}
	if lower := t.clamp(need + margin); lower < c.Delay {
		return t.follow(c, falling, lower, fallAfter)
	}
	t.trend = steady
	return c.Delay
}

// need returns how many ticks of the worst link's latency the delay should hide.
func (t *tuner) need(c policy.Conditions) float64 {
	var oneWay time.Duration
	for _, l := range c.Links {
		oneWay = max(oneWay, l.RoundTrip/2+l.Jitter/2)
	}
	period := float64(c.Period)
	leftToRollback := min(float64(comfortable)/period, float64(t.options.Window)/2)
	return float64(oneWay)/period - leftToRollback
}

// clamp rounds up to a delay that the options allow.
func (t *tuner) clamp(ticks float64) int {
	return min(max(int(math.Ceil(ticks)), t.options.Delay), t.options.MaxDelay)
}

// follow returns target if the trend has lasted for wait, and otherwise the present delay.
func (t *tuner) follow(c policy.Conditions, current trend, target int, wait time.Duration) int {
	if current != t.trend {
		t.trend = current
		t.since = c.Now
	}
	if c.Now-t.since < wait {
		return c.Delay
	}
	t.trend = steady
	return target
}
