package quicnet

import (
	"time"

	"github.com/quic-go/quic-go"
)

const (
	minWindow   = 2400
	firstWindow = 12_000
	maxWindow   = 1 << 20
	minChunk    = 1150 // about one packet
	maxChunk    = 32 << 10
	queueTarget = 8 * time.Millisecond
	grain       = 2 * time.Millisecond // about what a timer can be trusted with
)

// pacer spreads the Bulk lane's bytes over time, and slows down as soon as the round trip grows.
//
// QUIC's own controller slows down only on loss, by when the router's queue is full and every input waits in it.
type pacer struct {
	window  float64 // bytes a round trip
	settled bool    // it has met the link's limit once, and now probes gently
	rtt     time.Duration
	next    time.Time // when the next chunk is due

	round  time.Time // the present round's start
	sent   int
	lowest time.Duration // jitter raises some round trips, but a queue raises even the lowest
}

func newPacer() *pacer { return &pacer{window: firstWindow, rtt: time.Second} }

// chunk returns how much to write at once.
func (p *pacer) chunk() int {
	return min(max(int(p.window*float64(grain)/float64(p.rtt)), minChunk), maxChunk)
}

// pause notes that n bytes were written, and returns how long to wait before the next chunk.
func (p *pacer) pause(now time.Time, n int, stats quic.ConnectionStats) time.Duration {
	p.rtt = max(stats.SmoothedRTT, grain)
	if p.sent == 0 {
		p.round, p.lowest = now, stats.LatestRTT
	}
	p.sent += n
	p.lowest = min(p.lowest, stats.LatestRTT)
	if elapsed := now.Sub(p.round); elapsed >= max(p.rtt/2, grain) {
		rounds := float64(elapsed) / float64(p.rtt)
		target := queueTarget + min(stats.MeanDeviation, 3*queueTarget)
		switch {
		case p.lowest-stats.MinRTT > target:
			p.window *= max(float64(stats.MinRTT+target/2)/float64(p.lowest), 0.8)
			p.settled = true
		case float64(p.sent) < 0.7*p.window*rounds: // the window was not used, so nothing is known about a larger one
		case p.settled:
			p.window *= 1.04
		default:
			p.window *= 1.2
		}
		p.window, p.sent = min(max(p.window, minWindow), maxWindow), 0
	}
	if earliest := now.Add(-grain); p.next.Before(earliest) {
		p.next = earliest
	}
	p.next = p.next.Add(time.Duration(float64(p.rtt) * float64(n) / p.window))
	return p.next.Sub(now)
}
