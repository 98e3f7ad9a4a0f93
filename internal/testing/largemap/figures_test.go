package largemap_test

import (
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

func BenchmarkRepairOfOneByte(b *testing.B) {
	for name, m := range modes {
		b.Run(name, func(b *testing.B) {
			var upload int64
			for b.Loop() {
				_, _, upload = repairOneByte(b, m, 4<<20, 8)
			}
			b.ReportMetric(float64(upload)/1000, "most-kB-uploaded")
		})
	}
}

// timedTransport notes when its peer begins an Update, which it does by asking for a message.
type timedTransport struct {
	peer.Transport
	began time.Time
}

func (t *timedTransport) Receive() (peer.Message, bool) {
	if t.began.IsZero() {
		t.began = time.Now()
	}
	return t.Transport.Receive()
}

// joinTimed starts a peer, and appends the time of each of its Updates to a list.
func joinTimed(a *field, id peer.ID, times *[]time.Duration, change func(*setup)) *player {
	clock := new(timedTransport)
	p := a.Join(id, change, func(s *setup) { clock.Transport, s.Transport = s.Transport, clock })
	p.After = func() {
		*times = append(*times, time.Since(clock.began))
		clock.began = time.Time{}
	}
	return p
}

// BenchmarkLongestUpdate has a peer record, with a keyframe from the start and every ten seconds, and feed a joiner.
func BenchmarkLongestUpdate(b *testing.B) {
	for name, m := range modes {
		b.Run(name, func(b *testing.B) {
			var source, joiner []time.Duration
			for b.Loop() {
				a := newField(b, m, largemap.Size, 2)
				a.Config.Timeout = time.Minute
				a.Net.SetAll(netsim.Link{Latency: near.Latency, Bandwidth: 100e6 / 8})
				joinTimed(a, 1, &source, func(s *setup) { s.Record, s.KeyframeInterval = io.Discard, 10*time.Second })
				first := a.Join(2)
				runtime.GC()
				a.Reach(560, time.Minute)
				_ = first.Close()
				first.Stopped = true
				joinTimed(a, 2, &joiner, func(*setup) {})
				a.Until(time.Minute, playing)
				a.Run(2 * time.Second)
			}
			slices.Sort(source)
			milliseconds := func(d time.Duration) float64 { return d.Seconds() * 1000 }
			b.ReportMetric(milliseconds(slices.Max(source)), "longest-ms")
			b.ReportMetric(milliseconds(source[len(source)*99/100]), "p99-ms")
			b.ReportMetric(milliseconds(slices.Max(joiner)), "joiner's-longest-ms")
		})
	}
}
