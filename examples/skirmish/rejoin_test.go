package skirmish_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// BenchmarkRejoin restarts one of three bots in a battle, over links of 100 ms each way, 1% loss and 10 Mbit/s. The times
// are virtual, and the worst of its runs: from the restart to the joiner's first tick, and what the others stalled
// from the restart until two seconds after that.
func BenchmarkRejoin(b *testing.B) {
	type player = arena.Peer[skirmish.State, skirmish.Input]
	var took, stalled time.Duration
	var size int
	for seed := uint64(0); b.Loop(); seed++ {
		link := netsim.Link{Latency: 100 * time.Millisecond, Loss: 0.01, Bandwidth: 1_250_000}
		a := arena.New(b, seed, skirmish.Game, arena.With(lockstep.New[skirmish.State, skirmish.Input], lockstep.Options{}), link, 1, 2, 3)
		a.Config.Match = skirmish.Options{Units: 12_500}.Match(3, seed)
		join := func(seat kernel.Seat) (p *player) {
			bot := skirmish.NewBot(seed)
			p = a.Join(a.Config.Owners[seat], func(s *arena.Setup[skirmish.State, skirmish.Input]) {
				s.Input = func(seat kernel.Seat, _ kernel.Tick) skirmish.Input { return bot.Input(p.State(), seat) }
			})
			return p
		}
		others := []*player{join(0), join(1)}
		leaver := join(2)
		a.Run(5 * time.Second)
		leaver.Stopped = true
		a.Run(6 * time.Second)
		start := a.Net.Now()
		before := []time.Duration{others[0].Stats().StallTime, others[1].Stats().StallTime}
		joiner := join(2)
		a.Until(time.Minute, func(p *player) bool { return p.Progress().Phase == session.Playing })
		took = max(took, a.Net.Now().Sub(start))
		a.Run(2 * time.Second)
		for i, p := range others {
			stalled = max(stalled, p.Stats().StallTime-before[i])
		}
		snapshot, err := joiner.Snapshot()
		size = len(snapshot)
		if err != nil || joiner.Err != nil || size < 1<<20 {
			b.Fatalf("a state of %d bytes: %v, %v", size, err, joiner.Err)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(size)/(1<<20), "MiB")
	b.ReportMetric(took.Seconds(), "rejoin-s")
	b.ReportMetric(stalled.Seconds()*1000, "others-stalled-ms")
}
