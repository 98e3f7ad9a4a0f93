package kernel_test

import (
	"testing"

	"github.com/isotick/isotick/internal/testing/bench"
	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// rollbackTicks returns a function that runs the next tick of the large-state workload, with its ring already full.
func rollbackTicks[S any](g kernel.Game[S, largemap.Input], warmUp int) (tick func()) {
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 1, Seed: 1}))
	ring := kernel.NewRing(sim, largemap.RingSize)
	count := 0
	tick = func() {
		count++
		if count%largemap.RestoreEvery == 0 {
			if err := ring.Restore(sim.Tick() - 3); err != nil {
				panic(err)
			}
		}
		ring.Save()
		sim.Step(nil)
		pagedSink += sim.Hash()
	}
	bench.Times(warmUp, tick)()
	return tick
}

var pagedSink uint64

func BenchmarkPagedTick(b *testing.B) {
	before := testkit.LiveHeap()
	tick := rollbackTicks(largemap.PagedGame(largemap.Size), 2000)
	b.ReportAllocs()
	for b.Loop() {
		tick()
	}
	b.ReportMetric(float64(testkit.LiveHeap()-before)/largemap.Size, "heap/state")
	tick()
}

func BenchmarkPagedTickBesideSlice(b *testing.B) {
	const ticks = 10 * largemap.RestoreEvery
	plain, paged := rollbackTicks(largemap.PlainGame(largemap.Size), 30), rollbackTicks(largemap.PagedGame(largemap.Size), 100)
	bench.Ratio(b, "times-as-fast", ticks, bench.Times(ticks, plain), bench.Times(ticks, paged))
}

func BenchmarkPagedTickOnEightTimesTheState(b *testing.B) {
	const ticks = 100 * largemap.RestoreEvery
	for name, size := range map[string]int{"4to32MiB": largemap.Size / 8, "16to128MiB": largemap.Size / 2} {
		b.Run(name, func(b *testing.B) {
			small, large := rollbackTicks(largemap.PagedGame(size), 100), rollbackTicks(largemap.PagedGame(8*size), 100)
			bench.Ratio(b, "times-as-long", ticks, bench.Times(ticks, large), bench.Times(ticks, small))
		})
	}
}

func BenchmarkPagedAt(b *testing.B) {
	match := kernel.Match{Seats: 1, Seed: 1}
	paged := &testkit.Must(kernel.New(largemap.PagedGame(largemap.Size), match)).State().Cells
	plain := testkit.Must(kernel.New(largemap.PlainGame(largemap.Size), match)).State().Cells
	const reads, mask = largemap.Size / 4, largemap.Size/4 - 1
	for name, stride := range map[string]int{"Computed": 1, "Scattered": 1_000_003} {
		b.Run(name, func(b *testing.B) {
			bench.Ratio(b, "times-an-index", reads, func() { sumPaged(paged, stride, mask) }, func() { sumPlain(plain, stride, mask) })
		})
	}
	b.Run("BareLoop", func(b *testing.B) {
		bench.Ratio(b, "times-an-index", reads, func() { sumAllPaged(paged) }, func() { sumAllPlain(plain) })
	})
}

//go:noinline
func sumAllPaged(cells *kernel.Paged[uint32]) {
	var sum uint32
	for i := range cells.Len() {
		sum += cells.At(i)
	}
	pagedSink += uint64(sum)
}

// sumAllPlain is the fastest loop over a slice, since the compiler drops its bounds check.
//
//go:noinline
func sumAllPlain(cells []uint32) {
	var sum uint32
	for i := range cells {
		sum += cells[i]
	}
	pagedSink += uint64(sum)
}

//go:noinline
func sumPaged(cells *kernel.Paged[uint32], stride, mask int) {
	var sum uint32
	for i := range mask + 1 {
		sum += cells.At(i * stride & mask)
	}
	pagedSink += uint64(sum)
}

//go:noinline
func sumPlain(cells []uint32, stride, mask int) {
	var sum uint32
	for i := range mask + 1 {
		sum += cells[i*stride&mask]
	}
	pagedSink += uint64(sum)
}
