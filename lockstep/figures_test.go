package lockstep_test

import (
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

type figures struct {
	stalled float64       // the share of the time, on the worst peer
	median  time.Duration // from a command to its effect
	bytes   float64       // a second, on the busiest link
	changes int           // of the delay, on the peer with the most
}

// eightPeers plays at 20 ticks a second with a round trip of 200 ms, 30 ms of jitter each way and 5% loss. All is in
// virtual time, the start included. A player gives a command on any frame, and it waits for the next input to be read.
func eightPeers(tb testing.TB, seed uint64, length time.Duration) (f figures) {
	a := match(tb, seed, lockstep.Options{}, netsim.Link{Latency: 100 * ms, Jitter: 30 * ms, Loss: 0.05}, 8)
	var waits []time.Duration
	for _, p := range a.JoinAll() {
		given := map[kernel.Tick][]time.Time{} // the times of the commands that each tick will play
		ran := p.Tick()
		var delay, changes int
		p.After = func() {
			next := kernel.Tick(len(p.Pulled[kernel.Seat(p.ID-1)]))
			given[next] = append(given[next], a.Net.Now())
			for ; ran < p.Tick(); ran++ {
				for _, at := range given[ran] {
					waits = append(waits, a.Net.Now().Sub(at))
				}
				delete(given, ran)
			}
			if p.Delay() != delay && p.Tick() > 100 {
				changes++
			}
			delay = p.Delay()
			f.changes = max(f.changes, changes)
		}
	}
	a.Run(length)
	a.CheckWhole()
	for _, p := range a.Peers {
		f.stalled = max(f.stalled, p.Stats().StallTime.Seconds()/length.Seconds())
		for _, link := range p.Stats().Peers {
			f.bytes = max(f.bytes, float64(link.Sent.Bytes)/length.Seconds())
		}
	}
	slices.Sort(waits)
	f.median = waits[len(waits)/2]
	return f
}

func TestEightPeersOnABadNetwork(t *testing.T) {
	for seed := range uint64(2) {
		f := eightPeers(t, seed, 3*time.Minute)
		playsWell := f.stalled < 0.01 && f.median <= 350*ms && f.changes <= 3
		if !playsWell || f.bytes >= 1000 {
			t.Errorf("seed %d: %+v", seed, f)
		}
	}
}

// BenchmarkEightPeers gives the worst figures of its matches, which last ten minutes each.
func BenchmarkEightPeers(b *testing.B) {
	var worst figures
	for seed := uint64(0); b.Loop(); seed++ {
		f := eightPeers(b, seed, 10*time.Minute)
		worst.stalled = max(worst.stalled, f.stalled)
		worst.median = max(worst.median, f.median)
		worst.bytes = max(worst.bytes, f.bytes)
		worst.changes = max(worst.changes, f.changes)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*worst.stalled, "%stalled")
	b.ReportMetric(worst.median.Seconds()*1000, "median-ms")
	b.ReportMetric(worst.bytes, "bytes/s/link")
	b.ReportMetric(float64(worst.changes), "delay-changes")
}

func TestIdleTickCostsAlmostNothing(t *testing.T) {
	net := netsim.New(1, netsim.Link{Latency: 40 * ms})
	var sessions []*session.Session[uint64, []command]
	for _, id := range arena.Owners(2) {
		s, err := lockstep.New(orders, session.Config[uint64, []command]{
			Match: kernel.Match{Seats: 2}, Owners: arena.Owners(2), Transport: net.Endpoint(id),
			Input: func(kernel.Seat, kernel.Tick) []command { return nil },
		}, lockstep.Options{})
		testkit.OK(t, err)
		sessions = append(sessions, s)
	}
	testkit.NoAllocs(t, func() {
		for range 3000 {
			net.Advance(arena.Frame)
			for _, s := range sessions {
				if err := s.Update(net.Now()); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
	if bytes := net.Traffic(1, 2).Bytes / int64(sessions[0].Tick()); bytes > 22 {
		t.Errorf("%d bytes a tick", bytes)
	}
}
