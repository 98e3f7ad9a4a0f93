package kernel_test

import (
	"bytes"
	"fmt"
	"testing"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/testing/bench"
	"github.com/isotick/isotick/kernel"
)

// padded takes 48 bytes, of which 19 are padding.
type padded struct {
	Kind   uint8
	X, Y   int64
	HP     int16
	Target int64
	Alive  bool
	Team   uint8
}

// snapshots times a ring and a hash against copy and xxhash of as many bytes as the state takes in memory.
func snapshots[S any](b *testing.B, name string, size int, init func(*S)) {
	sim, err := kernel.New(kernel.Game[S, bool]{
		Name: "snapshots", Version: "1", TickRate: 60, Step: func(*S, *kernel.Frame[bool]) {},
		Init: func(s *S, _ kernel.Match) error { init(s); return nil },
	}, kernel.Match{Seats: 1})
	if err != nil {
		b.Fatal(err)
	}
	ring := kernel.NewRing(sim, 1)
	live, saved := bytes.Repeat([]byte{1}, size), bytes.Repeat([]byte{2}, size)
	n := max(4<<20/size, 2)
	for _, c := range []struct {
		name       string
		ours, bare func()
	}{
		{"save", ring.Save, func() { copy(saved, live) }},
		{"restore", func() { _ = ring.Restore(0) }, func() { copy(live, saved) }},
		{"hash", func() { sim.Hash() }, func() { xxhash.Sum64(live) }},
	} {
		b.Run(fmt.Sprintf("%s/%dKiB/%s", name, size>>10, c.name), func(b *testing.B) {
			ring.Save()
			bench.Ratio(b, "x-raw", n, bench.Times(n, c.ours), bench.Times(n, c.bare))
		})
	}
}

// array is a state that is an array of T, or a slice of it.
func array[S, T any](b *testing.B, name string, elements func(*S) []T, fill T) {
	size := int(unsafe.Sizeof(*new(S)))
	set := func(list []T) []T {
		for i := range list {
			list[i] = fill
		}
		return list
	}
	snapshots(b, name+"-array", size, func(s *S) { set(elements(s)) })
	snapshots(b, name+"-slice", size, func(s *[]T) { *s = set(elements(new(S))) })
}

func BenchmarkState(b *testing.B) {
	array(b, "plain", func(s *[1 << 10]uint32) []uint32 { return s[:] }, 7)
	array(b, "plain", func(s *[16 << 10]uint32) []uint32 { return s[:] }, 7)
	array(b, "plain", func(s *[256 << 10]uint32) []uint32 { return s[:] }, 7)
	array(b, "plain", func(s *[4 << 20]uint32) []uint32 { return s[:] }, 7)
	unit := padded{X: 1, HP: 2, Alive: true}
	array(b, "padded", func(s *[86]padded) []padded { return s[:] }, unit)
	array(b, "padded", func(s *[1366]padded) []padded { return s[:] }, unit)
	array(b, "padded", func(s *[21_846]padded) []padded { return s[:] }, unit)
	array(b, "padded", func(s *[349_526]padded) []padded { return s[:] }, unit)
}
