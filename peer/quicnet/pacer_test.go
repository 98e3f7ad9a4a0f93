package quicnet

import (
	"testing"
	"time"

	"github.com/quic-go/quic-go"
)

// The pacer sends for 20 virtual seconds into a router that never drops.
func TestPacerFillsTheLinkButNotItsQueue(t *testing.T) {
	const duration = 20 * time.Second
	for _, rate := range []int{125_000, 625_000, 2_500_000} {
		for _, rtt := range []time.Duration{20 * ms, 100 * ms, 250 * ms} {
			type ack struct{ at, rtt time.Duration }
			var acks fifo[ack]
			var now, idle, waited time.Duration
			p, stats, sent, chunks := newPacer(), quic.ConnectionStats{MinRTT: rtt, LatestRTT: rtt, SmoothedRTT: rtt}, 0, 0
			for now < duration {
				for acks.len() > 0 && acks.at(0).at <= now {
					stats.LatestRTT = acks.pop().rtt
					stats.MeanDeviation += ((stats.SmoothedRTT - stats.LatestRTT).Abs() - stats.MeanDeviation) / 4
					stats.SmoothedRTT += (stats.LatestRTT - stats.SmoothedRTT) / 8
				}
				n, queue := p.chunk(), max(idle-now, 0)
				idle = now + queue + time.Duration(n)*time.Second/time.Duration(rate)
				acks.push(ack{now + queue + rtt, queue + rtt})
				sent, chunks, waited = sent+n, chunks+1, waited+queue
				now += max(p.pause(time.Time{}.Add(time.Hour+now), n, stats), 0)
			}
			used, mean := float64(sent)/float64(rate)/duration.Seconds(), waited/time.Duration(chunks)
			if used < 0.75 || mean > 15*ms {
				t.Errorf("at %d bytes a second and %v it used %.0f%% of the link and queued %v on average", rate, rtt, 100*used, mean)
			}
		}
	}
}
