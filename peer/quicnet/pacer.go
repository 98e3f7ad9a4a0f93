package quicnet

import (
	"math"
	"time"

	"github.com/quic-go/quic-go"
)

const (
	minRate, firstRate, maxRate = 32e3, 150e3, 256e6 // bytes a second

	// Growth of the rate in one round trip, before and after meeting the link's limit.
	quickGrowth, gentleGrowth = 1.3, 1.04

	minChunk        = 1150 // about one packet
	maxChunk        = 32 << 10
	minSlice        = 5 * minChunk // one round trip alone may be a delayed acknowledgement
	maxJitter       = 50 * time.Millisecond
	queueTarget     = 6 * time.Millisecond
	timerResolution = 2 * time.Millisecond // about what a timer can be trusted with
)

// pacer spreads the Bulk lane's bytes over time, and slows down as soon as the round trip grows.
//
// QUIC's own controller slows down only on loss, by when the router's queue is full and every input waits in it.
type pacer struct {
	rate, growth float64
	next         time.Time // when the next chunk is due

	base      time.Duration // the round trip without a queue of our making
	jitter    time.Duration // the largest recent drop between neighbouring round trips; a queue in use changes smoothly
	latest    time.Duration
	limit     float64   // the rate at the last slow-down
	slowDowns int       // slow-downs in a row
	hold      time.Time // until then, measured round trips predate the last slow-down and are ignored

	// Time is cut into slices. Jitter raises some of a slice's round trips, but a queue raises even the lowest.
	start            time.Time
	sent             int
	lowest, previous time.Duration
}

func newPacer() *pacer { return &pacer{rate: firstRate, growth: quickGrowth} }

// chunk returns how much to write at once.
func (p *pacer) chunk() int {
	return min(max(int(p.rate*timerResolution.Seconds()), minChunk), maxChunk)
}

// pause notes that n bytes were written, and returns how long to wait before the next chunk.
func (p *pacer) pause(now time.Time, n int, stats quic.ConnectionStats) time.Duration {
	if earliest := now.Add(-timerResolution); p.next.Before(earliest) {
		p.next = earliest
	}
	p.next = p.next.Add(time.Duration(float64(n) / p.rate * float64(time.Second)))
	if p.base == 0 {
		p.base, p.previous = stats.MinRTT, stats.MinRTT
	}
	if p.slowDowns == 0 {
		p.jitter = min(max(p.jitter, p.latest-stats.LatestRTT), maxJitter)
	}
	p.latest = stats.LatestRTT
	if p.sent == 0 {
		p.start, p.lowest = now, stats.LatestRTT
	}
	p.sent += n
	p.lowest = min(p.lowest, stats.LatestRTT)
	if elapsed := now.Sub(p.start); elapsed >= max(p.base/4, timerResolution) && p.sent >= minSlice {
		p.base = min(p.base, p.lowest)
		if !now.Before(p.hold) {
			p.adjust(now, elapsed)
		}
		p.previous = p.lowest
		p.sent = 0
	}
	return p.next.Sub(now)
}

func (p *pacer) adjust(now time.Time, elapsed time.Duration) {
	queue := p.lowest - p.base
	rtt := max(p.base, min(elapsed, maxJitter), 2*timerResolution)
	switch {
	case queue <= queueTarget+p.jitter:
		p.slowDowns = 0
		p.jitter -= p.jitter / 512
		// A rate that was not used says nothing about a higher one.
		if float64(p.sent) >= 0.7*p.rate*elapsed.Seconds() {
			p.rate *= math.Pow(p.growth, min(float64(elapsed)/float64(rtt), 1))
		}
		if p.rate > 1.15*p.limit { // The rate is well past the last limit, so that limit no longer holds.
			p.growth = quickGrowth
		}
	case p.slowDowns == 3:
		// Slowing down three times did not help, so the delay is someone else's, or the route has changed.
		p.base = p.lowest
		p.slowDowns = 0
	default:
		// The speed at which the delay grows shows how far the rate exceeds the link's. That measurement is a round trip
		// old, so also undo one round trip of growth. Then send nothing until the router's queue has emptied.
		excess := min(max(float64(p.lowest-p.previous)/float64(elapsed), 0), 1)
		drain := min(queue+time.Duration((excess+(p.growth-1)/2)*float64(rtt)), time.Second)
		p.limit = p.rate / (1 + excess) / p.growth
		p.rate = p.limit * 0.92
		p.growth = gentleGrowth
		p.next = p.next.Add(drain)
		p.hold = now.Add(drain + queue + rtt + rtt/2)
		p.slowDowns++
	}
	p.rate = min(max(p.rate, minRate), maxRate)
}
