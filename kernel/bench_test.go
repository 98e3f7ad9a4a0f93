package kernel_test

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/bench"
	"github.com/isotick/isotick/kernel"
)

// padded has 11 bytes of padding in 40.
type padded struct {
	Kind   uint8
	X, Y   int64
	HP     int16
	Target int64
	Alive  bool
	Team   uint8
}

// snapshots times a ring of four, and a hash, against copy and xxhash of as many bytes as the state takes in memory.
func snapshots[T any](b *testing.B, size int, fill func(i int) T) {
	const slots = 4
	count := size / int(unsafe.Sizeof(*new(T)))
	sim, err := kernel.New(kernel.Game[[]T, bool]{
		Name: "snapshots", Version: "1", TickRate: 60, Step: func(*[]T, *kernel.Frame[bool]) {},
		Init: func(s *[]T, _ kernel.Match) error {
			for *s = make([]T, 0, count); len(*s) < count; {
				*s = append(*s, fill(len(*s)))
			}
			return nil
		},
	}, kernel.Match{Seats: 1})
	if err != nil {
		b.Fatal(err)
	}
	ring, next := kernel.NewRing(sim, slots), 0
	var raw [slots + 1][]byte
	for i := range raw {
		raw[i] = make([]byte, size)
		for j := range raw[i] {
			raw[i][j] = byte(j)
		}
		sim.Step(nil)
		ring.Save()
	}
	n := max(4<<20/size, slots)
	for _, c := range []struct {
		name       string
		ours, bare func()
	}{
		{"save", func() { sim.Step(nil); ring.Save() }, func() { next++; copy(raw[next%slots], raw[slots]) }},
		{"restore", func() { _ = ring.Restore(sim.Tick()) }, func() { copy(raw[slots], raw[0]) }},
		{"hash", func() { sim.Hash() }, func() { xxhash.Sum64(raw[slots]) }},
	} {
		b.Run(fmt.Sprintf("%dKiB/%s", size>>10, c.name), func(b *testing.B) {
			bench.Ratio(b, "x-raw", n, bench.Times(n, c.ours), bench.Times(n, c.bare))
		})
	}
}

var sizes = []int{4 << 10, 64 << 10, 1 << 20, 16 << 20}

func BenchmarkPlainState(b *testing.B) {
	for _, size := range sizes {
		snapshots(b, size, func(i int) uint32 { return uint32(i) })
	}
}

func BenchmarkPaddedState(b *testing.B) {
	for _, size := range sizes {
		snapshots(b, size, func(i int) padded { return padded{X: int64(i), HP: int16(i), Alive: true} })
	}
}
