package quicnet

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/internal/deque"
)

// The pacer sends for 20 virtual seconds into a router that never drops.
func TestPacerFillsTheLinkButNotItsQueue(t *testing.T) {
	for _, rate := range []int{125_000, 625_000, 2_500_000} {
		for _, rtt := range []time.Duration{20 * ms, 100 * ms, 250 * ms} {
			if used, mean := pace(rate, rtt, func() time.Duration { return 0 }); used < 0.75 || mean > 15*ms {
				t.Errorf("at %d bytes a second and %v it used %.0f%% of the link and queued %v on average", rate, rtt, 100*used, mean)
			}
		}
	}
}

// Jitter and delayed acknowledgements look like a queue, and giving way to them would never end.
func TestPacerIsNotStarvedByJitter(t *testing.T) {
	for seed := range uint64(20) {
		random, jitter := rand.New(rand.NewPCG(seed, 0)), time.Duration(10+seed*2)*ms
		var noise time.Duration
		used, _ := pace(625_000, 100*ms, func() time.Duration {
			if random.IntN(4) == 0 { // neighbouring packets tend to have the same delay
				noise = time.Duration(random.Int64N(int64(jitter)))
			}
			return noise
		})
		if used < 0.5 {
			t.Errorf("with %v of jitter it used %.0f%% of the link", jitter, 100*used)
		}
	}
}

func pace(rate int, rtt time.Duration, noise func() time.Duration) (used float64, mean time.Duration) {
	const duration = 20 * time.Second
	type sample struct{ at, rtt time.Duration }
	var acks deque.Deque[sample]
	var now, idle, waited time.Duration
	var sent, chunks int
	p := newPacer()
	stats := quic.ConnectionStats{MinRTT: rtt, LatestRTT: rtt, SmoothedRTT: rtt}
	for now < duration {
		for acks.Len() > 0 && acks.At(0).at <= now {
			stats.LatestRTT = acks.PopFront().rtt
			stats.MeanDeviation += ((stats.SmoothedRTT - stats.LatestRTT).Abs() - stats.MeanDeviation) / 4
			stats.SmoothedRTT += (stats.LatestRTT - stats.SmoothedRTT) / 8
		}
		n, queue := p.chunk(), max(idle-now, 0)
		idle = now + queue + time.Duration(n)*time.Second/time.Duration(rate)
		*acks.Push() = sample{now + queue + rtt, queue + rtt + noise()}
		sent += n
		chunks++
		waited += queue
		now += max(p.pause(time.Time{}.Add(time.Hour+now), n, stats), 0)
	}
	return float64(sent) / float64(rate) / duration.Seconds(), waited / time.Duration(chunks)
}
