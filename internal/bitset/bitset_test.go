package bitset

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func of(size int, numbers ...int) Set {
	var s Set
	s.Grow(size)
	for _, n := range numbers {
		s.Add(n)
	}
	return s
}

func TestSetAgreesWithAMapAsItGrows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var s Set
	model := map[int]bool{}
	for size := 1; size < 300; size++ {
		s.Grow(size)
		added, removed := size-1-random.IntN(size)/4, random.IntN(size)
		s.Add(added)
		s.Remove(removed)
		model[added] = true
		delete(model, removed)
		if got, want := slices.Collect(s.All()), slices.Sorted(maps.Keys(model)); !slices.Equal(got, want) || s.Has(added) != model[added] {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestHasTakesAnyNumber(t *testing.T) {
	s := of(64, 0, 63)
	for _, n := range []int{-1, -64, 64, 127, math.MinInt, math.MaxInt} {
		if s.Has(n) {
			t.Errorf("it has %d", n)
		}
	}
}

func TestGrowNeverShrinks(t *testing.T) {
	s := of(200, 199)
	s.Grow(1)
	if !s.Has(199) {
		t.Error("a number is lost")
	}
}

func TestWithoutTakesASetOfAnySize(t *testing.T) {
	s := of(200, 1, 2, 64, 199)
	for _, other := range []Set{of(3, 2), of(900, 2, 899)} {
		if got := slices.Collect(s.Without(other)); !slices.Equal(got, []int{1, 64, 199}) {
			t.Errorf("got %v", got)
		}
	}
}

func TestALoopMayMoveItsNumberAndMayStop(t *testing.T) {
	s, moved := of(200, 1, 2, 64, 65, 199), of(200)
	for n := range s.Without(moved) {
		s.Remove(n)
		moved.Add(n)
		if n == 64 {
			break
		}
	}
	if !slices.Equal(s, of(200, 65, 199)) || !slices.Equal(moved, of(200, 1, 2, 64)) {
		t.Errorf("%v are left, and %v moved", slices.Collect(s.All()), slices.Collect(moved.All()))
	}
}
