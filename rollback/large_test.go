package rollback_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/testing/bench"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/rollback"
)

// largePair is the pair workload with a state of any size, after a warm-up.
func largePair(tb testing.TB, size int, input func(kernel.Seat, kernel.Tick) uint16, latency int, o rollback.Options) *pair[[]uint32] {
	p := connect(tb, kernel.Game[[]uint32, uint16]{
		Name: "large", Version: "1", TickRate: 60,
		Init: func(s *[]uint32, _ kernel.Match) error { *s = make([]uint32, size/4); return nil },
		Step: func(s *[]uint32, f *kernel.Frame[uint16]) {
			pairStep((*pairState)(*s), int64(f.Tick), f.Inputs[0], f.Inputs[1])
		},
	}, input, latency, o)
	p.run(100)
	return p
}

// restless makes every prediction wrong, so that a link of 8 ticks gives a rollback of 8 on every frame.
func restless(_ kernel.Seat, t kernel.Tick) uint16 { return uint16(t) + 1 }

// BenchmarkDeepRollback compares one such frame of one peer, on 1 MiB, with the restore, nine saves and hash that it needs.
// The step is next to nothing. The raw copies go round as many buffers as a session keeps.
func BenchmarkDeepRollback(b *testing.B) {
	p := largePair(b, 1<<20, restless, 8, rollback.Options{Window: 10})
	const slots = 18
	var raw [2][slots + 1][]byte
	for i := range 2 * (slots + 1) {
		raw[i%2][i/2] = make([]byte, 1<<20)
	}
	tick := 0
	bench.Ratio(b, "x-raw", 2, func() { p.run(1) }, func() {
		tick++
		for _, ring := range raw {
			copy(ring[slots], ring[tick%slots])
			for t := range 9 {
				copy(ring[(tick+1+t)%slots], ring[slots])
			}
			xxhash.Sum64(ring[(tick+1)%slots])
		}
	})
}

func TestDeepRollbackDoesNotAllocate(t *testing.T) {
	for _, sparse := range []bool{false, true} {
		p := largePair(t, 64<<10, restless, 8, rollback.Options{Window: 10, Sparse: sparse})
		p.run(1500)
		before := p.sessions[0].Stats().RollbackDepths[8]
		testkit.NoAllocs(t, func() { p.run(300) })
		if n := p.sessions[0].Stats().RollbackDepths[8] - before; n != 600 {
			t.Errorf("sparse %v: %d rollbacks of 8", sparse, n)
		}
	}
}

// BenchmarkSparse compares sparse saving with the usual kind, on the pair workload with a large state.
func BenchmarkSparse(b *testing.B) {
	for _, size := range []int{1 << 20, 8 << 20} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			sparse := largePair(b, size, pairInput, 4, rollback.Options{Sparse: true})
			dense := largePair(b, size, pairInput, 4, rollback.Options{})
			bench.Ratio(b, "x-dense", 2*64, func() { sparse.run(64) }, func() { dense.run(64) })
		})
	}
}

// rawTick returns the two copies and the hash that a tick of the pair workload needs, over the memory that two peers keep.
func rawTick(size int) func() {
	var ring [22][]byte
	for i := range ring {
		ring[i] = bytes.Repeat([]byte{1}, size)
	}
	next := 0
	return func() {
		for range 2 {
			next = next%(len(ring)-1) + 1
			copy(ring[next], ring[0])
		}
		xxhash.Sum64(ring[(next+11)%len(ring)])
	}
}

func BenchmarkTenTimesTheState(b *testing.B) {
	for _, size := range []int{10 << 10, 100 << 10, 1 << 20} {
		b.Run(fmt.Sprint(size>>10, "KiB"), func(b *testing.B) {
			large := largePair(b, 10*size, pairInput, 4, rollback.Options{})
			small := largePair(b, size, pairInput, 4, rollback.Options{})
			bench.Ratio(b, "x-time", 2*64, func() { large.run(64) }, func() { small.run(64) })
		})
		// A larger state falls out of a cache, whoever copies it.
		b.Run(fmt.Sprint(size>>10, "KiB-raw"), func(b *testing.B) {
			bench.Ratio(b, "x-time", 2*64, bench.Times(2*64, rawTick(10*size)), bench.Times(2*64, rawTick(size)))
		})
	}
}

func BenchmarkTenTimesTheMatch(b *testing.B) {
	const ticks = 20_000
	bench.Ratio(b, "x-time", 1, func() { newPair(b).run(10*ticks - 2000) }, func() { newPair(b).run(ticks - 2000) })
}
