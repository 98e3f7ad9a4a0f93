package rollback

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/policy"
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

// tuner hides with delay the part of the worst latency that rollback should not.
type tuner struct {
	options Options
	wish    int // the direction in which the ping points
	since   time.Duration
}

func (t *tuner) Delay(c policy.Conditions) int {
	var oneWay time.Duration
	for _, l := range c.Links {
		oneWay = max(oneWay, l.RoundTrip/2+l.Jitter/2)
	}
	period := float64(c.Period)
	need := float64(oneWay)/period - min(float64(comfortable)/period, float64(t.options.Window)/2)
	within := func(ticks float64) int { return min(max(int(math.Ceil(ticks)), t.options.Delay), t.options.MaxDelay) }

	wish, target, wait := 0, c.Delay, time.Duration(0)
	if up := within(need); up > c.Delay {
		wish, target, wait = 1, up, riseAfter
	} else if down := within(need + margin); down < c.Delay {
		wish, target, wait = -1, down, fallAfter
	}
	if wish != t.wish {
		t.wish, t.since = wish, c.Now
	}
	if c.Now-t.since < wait {
		return c.Delay
	}
	t.wish = 0
	return target
}
