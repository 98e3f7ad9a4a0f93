package kernel_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/leanovate/gopter/gen"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func TestTableAgreesWithAMap(t *testing.T) {
	check(t, func(ops []uint8) bool {
		var table kernel.Table[int]
		model, ids := map[kernel.Entity]int{}, []kernel.Entity{0, 1, 1<<64 - 1}
		for i, op := range ops {
			id := ids[int(op)%len(ids)]
			_, live := model[id]
			if op%2 == 0 {
				id = table.Add(i)
				if slices.Contains(ids, id) {
					return false
				}
				model[id], ids = i, append(ids, id)
				continue
			}
			delete(model, id)
			if table.Remove(id) != live || table.Get(id) != nil {
				return false
			}
		}
		got, last := map[kernel.Entity]int{}, -1
		for id, item := range table.All() {
			if id.Index() <= last || item != table.Get(id) || item != &table.Items[id.Index()] {
				return false
			}
			got[id], last = *item, id.Index()
		}
		return maps.Equal(got, model) && table.Len() == len(model)
	}, gen.SliceOf(gen.UInt8()))
}

func TestTableChangesDuringALoop(t *testing.T) {
	var table kernel.Table[int]
	table.Add(1)
	table.Add(2)
	doomed := table.Add(3)
	var seen []int
	for _, item := range table.All() {
		seen = append(seen, *item)
		for range 50 {
			table.Add(9)
		}
		if len(seen) == 2 {
			table.Remove(doomed)
		}
	}
	if !slices.Equal(seen, []int{1, 2}) || table.Len() != 102 {
		t.Errorf("saw %v and left %d", seen, table.Len())
	}
}

// With append, this bug in a game would be a desync, because a restored table has other spare capacity.
func TestWriteThroughAnOutdatedPointerIsTheSameOnEveryPeer(t *testing.T) {
	g := game(func(table *kernel.Table[int], _ *kernel.Frame[int]) {
		first := table.Get(table.Add(0))
		table.Add(0)
		table.Add(0)
		*first = 1
	})
	s := start(t, g, kernel.Match{Seats: 1})
	for range 50 {
		data, _ := s.MarshalBinary()
		joiner, err := kernel.Load(g, data)
		testkit.OK(t, err)
		s.Step(nil)
		joiner.Step(nil)
		if joiner.Hash() != s.Hash() {
			t.Fatalf("desync on tick %d", s.Tick())
		}
	}
}

func BenchmarkCopyAndHash100000(b *testing.B) {
	type soldier struct{ X, Y, Target, HP int64 }
	s := simple(b, 1, func(*kernel.Table[soldier], *kernel.Frame[int]) {})
	for i := range int64(100_000) {
		s.State().Add(soldier{X: i})
	}
	b.Run("table", func(b *testing.B) {
		c := s.Clone()
		for b.Loop() {
			c.CopyFrom(s)
			c.Hash()
		}
	})
	b.Run("raw", func(b *testing.B) {
		src := slices.Repeat([]byte{1}, 100_000*32)
		dst := slices.Clone(src)
		for b.Loop() {
			copy(dst, src)
			xxhash.Sum64(dst)
		}
	})
}
