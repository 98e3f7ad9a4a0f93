package plan

import (
	"testing"

	"github.com/cespare/xxhash/v2"
)

// benchmark times each operation on v beside a raw copy and a raw hash of as many bytes as v takes in memory.
func benchmark[T any](b *testing.B, v *T, memory int) {
	plan, dst := planOf[T](b), new(T)
	data := plan.Append(nil, v)
	from := make([]byte, memory)
	to := make([]byte, memory)
	for i := range from {
		from[i] = byte(i)
	}
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"raw-copy", func() { copy(to, from) }},
		{"Copy", func() { plan.Copy(dst, v) }},
		{"raw-hash", func() { xxhash.Sum64(from) }},
		{"Hash", func() { plan.Hash(v) }},
		{"DecodeInto", func() { _ = plan.DecodeInto(data, dst) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			c.run()
			for b.Loop() {
				c.run()
			}
		})
	}
}

func BenchmarkPlainKiB(b *testing.B) { benchmark(b, &holder[[256]uint32]{}, 1024) }

func BenchmarkPlainSlice(b *testing.B) {
	list := make([]vec, 1<<17)
	for i := range list {
		list[i].X = int32(i)
	}
	benchmark(b, &list, 1<<20)
}

func BenchmarkPaddedUnits(b *testing.B) {
	list := make([]unit, 10_000)
	for i := range list {
		list[i].HP = int16(i)
	}
	benchmark(b, &list, len(list)*int(planOf[unit](b).root.size))
}

func BenchmarkSmallSlices(b *testing.B) {
	list := make([]squad, 10_000)
	for i := range list {
		list[i].Path = make([]vec, 4)
	}
	benchmark(b, &list, len(list)*(int(planOf[squad](b).root.size)+32))
}
