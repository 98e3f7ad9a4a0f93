package session_test

import (
	"io"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// longMatch plays three players and a spectator, all recording, while one player restarts every minute. It returns the
// heap after a tenth of the time and at the end.
func longMatch(tb testing.TB, mode arena.Mode[tally, uint16], length time.Duration) (early, late int64) {
	a := arena.NewTally(tb, 1, mode, netsim.Link{Latency: 40 * ms, Jitter: 10 * ms, Loss: 0.02}, 1, 2, 3)
	join := func(id peer.ID) {
		a.Join(id, func(s *setup) {
			// The arena's own callbacks keep every tick, which would grow the heap.
			s.Input = a.Input
			s.OnConfirm = nil
			s.Record = io.Discard
		})
	}
	for _, id := range []peer.ID{9, 1, 2, 3} {
		join(id)
	}
	for minute := time.Minute; minute <= length; minute += time.Minute {
		a.Run(time.Minute)
		for _, p := range a.Peers {
			p.Seen = nil
			if p.Err != nil || p.Confirmed() < kernel.Tick(minute/arena.Frame)*95/100 {
				tb.Fatalf("after %v, peer %d is on tick %d: %v", minute, p.ID, p.Confirmed(), p.Err)
			}
		}
		if minute == length/10 || minute == length {
			early = late
			late = testkit.LiveHeap()
		}
		a.Peers = a.Peers[:3] // peer 3's process dies, and its memory is freed
		join(3)
	}
	return early, late
}

func TestMemoryIsFlatThroughRejoins(t *testing.T) {
	if early, late := longMatch(t, plain, 20*time.Minute); late > early+256<<10 {
		t.Errorf("the heap grew from %d to %d bytes", early, late)
	}
}

func BenchmarkTenHours(b *testing.B) {
	for name, mode := range modes {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				early, late := longMatch(b, mode, 10*time.Hour)
				b.ReportMetric(float64(early)/1024, "KiB-after-1h")
				b.ReportMetric(float64(late)/1024, "KiB-after-10h")
			}
		})
	}
}
