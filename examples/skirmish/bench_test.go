package skirmish

import (
	"bytes"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/bench"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
)

func timed(f func()) time.Duration {
	start := time.Now() //isotick:ignore the time goes to the benchmark, never to the state
	f()
	return time.Since(start) //isotick:ignore the time goes to the benchmark, never to the state
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func BenchmarkStep(b *testing.B) {
	// Bots march 11,000 units out and fight, for as long as 10,000 live.
	b.Run("bots", func(b *testing.B) {
		m := newSim(Options{Units: 11_000}, 8, 1)
		play := bots(1)
		start := m.Clone()
		var inputs [][]Input
		for m.State().Units.Len() >= 10_000 {
			inputs = append(inputs, play(m.State()))
			m.Step(inputs[len(inputs)-1])
		}
		benchmarkSteps(b, m, start, inputs)
	})
	b.Run("melee", func(b *testing.B) {
		m := testkit.Must(kernel.New(melee(), Options{Units: 10_000}.Match(8, 1)))
		run(m, 40)
		benchmarkSteps(b, m, m.Clone(), make([][]Input, 200))
	})
	// The densest case: eight armies that cannot die have met in the middle.
	b.Run("pile", func(b *testing.B) {
		m := newSim(Options{Units: 10_000}, 8, 1)
		for _, u := range m.State().Units.All() {
			u.HP = 1 << 30
		}
		m.Step(slices.Repeat([]Input{{{Verb: AttackMove, Army: true, Pos: middle(m.State(), 0, 0)}}}, 8))
		run(m, 1300)
		benchmarkSteps(b, m, m.Clone(), make([][]Input, 200))
	})
}

// benchmarkSteps plays the same ticks on each pass. "worst" takes each tick's fastest pass, which filters out the
// machine's other work, and "raw-worst" is the slowest step of any pass.
func benchmarkSteps(b *testing.B, m, start *sim, inputs [][]Input) {
	s := m.State()
	best := slices.Repeat([]time.Duration{time.Hour}, len(inputs))
	var total, worst time.Duration
	var ticks, units, moved, fighting, blows float64
	var before []Unit
	known := s.paths.known
	if start.Tick() == 0 {
		clear(known[:])
	}
	for b.Loop() {
		m.CopyFrom(start)
		s.paths.known = known
		for i, in := range inputs {
			before = append(before[:0], s.Units.Items...)
			d := timed(func() { m.Step(in) })
			total += d
			worst = max(worst, d)
			best[i] = min(best[i], d)
			ticks++
			blows += float64(len(kernel.Events[Struck](m)))
			for id, u := range s.Units.All() {
				units++
				if u.Pos != before[id.Index()].Pos {
					moved++
				}
				if u.Kind != Worker && s.Units.Get(u.Target) != nil {
					fighting++
				}
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms(total)/ticks, "mean-ms")
	b.ReportMetric(ms(slices.Max(best)), "worst-ms")
	b.ReportMetric(ms(worst), "raw-worst-ms")
	b.ReportMetric(units/ticks, "units")
	b.ReportMetric(100*moved/units, "%moving")
	b.ReportMetric(100*fighting/units, "%fighting")
	b.ReportMetric(blows/ticks, "blows/tick")
}

func BenchmarkSnapshotAndHash(b *testing.B) {
	m := testkit.Must(kernel.New(melee(), Options{Units: 10_000}.Match(8, 1)))
	run(m, 40)
	snapshot := m.Clone()
	src := testkit.Must(m.MarshalBinary())
	dst := bytes.Clone(src)
	library := func() {
		snapshot.CopyFrom(m)
		m.Hash()
	}
	raw := func() {
		copy(dst, src)
		xxhash.Sum64(src)
	}
	bench.Ratio(b, "x-raw", 1, library, raw)
	b.ReportMetric(float64(len(src)), "bytes")
}

// libraryCost plays a melee between two lockstep peers. It returns, for one peer, the median time of a tick's updates
// beyond Step, and the memory held beyond the game's scratch.
func libraryCost(b *testing.B, units int) (ns, memory float64) {
	const warmUp, ticks = 30, 130
	var stepping time.Duration
	g := melee()
	//isotick:ignore the benchmark reads this total, and the game does not
	g.Step = func(s *State, f *frame) { stepping += timed(func() { step(s, f) }) }
	link := netsim.Link{Latency: 100 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.05}
	a := arena.New(b, 1, g, arena.With(lockstep.New[State, Input], lockstep.Options{}), link, 1, 2, 1, 2, 1, 2, 1, 2)
	a.Config.Match = Options{Units: units}.Match(8, 1)
	a.Input = func(kernel.Seat, kernel.Tick) Input { return nil }
	before := float64(testkit.LiveHeap())
	for _, id := range arena.Owners(2) {
		a.Join(id, func(s *arena.Setup[State, Input]) { s.OnConfirm = nil })
	}
	var costs []time.Duration
	var spent time.Duration
	for first := a.Peers[0]; first.Tick() < ticks; a.Net.Advance(arena.Frame) {
		tick := first.Tick()
		for _, p := range a.Peers {
			stepping = 0
			d := timed(func() { p.Err = p.Update(a.Net.Now()) })
			if p.Err != nil {
				b.Fatal(p.Err)
			}
			if p == first {
				spent += d - stepping
			}
		}
		if n := first.Tick() - tick; n > 0 {
			if tick >= warmUp {
				costs = append(costs, spent/time.Duration(n))
			}
			spent = 0
		}
	}
	for _, p := range a.Peers {
		p.State().grid, p.State().paths = grid{}, paths{}
	}
	memory = (float64(testkit.LiveHeap()) - before) / 2
	runtime.KeepAlive(a)
	slices.Sort(costs)
	return float64(costs[len(costs)/2]), memory
}

func BenchmarkScale(b *testing.B) {
	var small, large, smallMemory, largeMemory float64
	for b.Loop() {
		ns, memory := libraryCost(b, 10_000)
		small += ns
		smallMemory = memory
		ns, memory = libraryCost(b, 100_000)
		large += ns
		largeMemory = memory
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small/float64(b.N)/1000, "µs-10k")
	b.ReportMetric(large/float64(b.N)/1000, "µs-100k")
	b.ReportMetric(large/small, "x-time")
	b.ReportMetric(smallMemory/1e6, "MB-10k")
	b.ReportMetric(largeMemory/1e6, "MB-100k")
	b.ReportMetric(largeMemory/smallMemory, "x-memory")
}
