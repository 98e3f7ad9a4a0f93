package deque_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestRandomOperationsMatchASlice(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var d deque.Deque[int]
		var want []int
		for step := range 500 {
			want = mutate(t, rng, &d, want, step)
			var got []int
			for i := range d.Len() {
				got = append(got, *d.At(i))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, step %d: the deque holds %v, want %v", seed, step, got, want)
			}
			if len(want) > 0 && *d.Back() != want[len(want)-1] {
				t.Fatalf("seed %d, step %d: the back of %v is %d", seed, step, want, *d.Back())
			}
		}
	}
}

// mutate applies one random operation to both the deque and the slice, and returns the slice.
func mutate(t *testing.T, rng *rand.Rand, d *deque.Deque[int], want []int, value int) []int {
	n := min(rng.IntN(4), len(want))
	switch operation := rng.IntN(10); {
	case operation == 0:
		d.DropFront(n)
		return want[n:]
	case operation == 1:
		d.Truncate(len(want) - n)
		return want[:len(want)-n]
	case operation == 2 && len(want) > 0:
		if got := d.PopFront(); got != want[0] {
			t.Fatalf("PopFront of %v gave %d", want, got)
		}
		return want[1:]
	case operation == 3 && len(want) > 0:
		if got := d.PopBack(); got != want[len(want)-1] {
			t.Fatalf("PopBack of %v gave %d", want, got)
		}
		return want[:len(want)-1]
	case operation == 4:
		at := rng.IntN(len(want) + 1)
		d.Insert(at, value)
		return slices.Insert(want, at, value)
	}
	*d.Push() = value
	return append(want, value)
}

func TestOutOfRangePanicsAndChangesNothing(t *testing.T) {
	type ints = deque.Deque[int]
	for _, c := range []struct {
		name          string
		length, value int
		call          func(d *ints, value int)
	}{
		{"At before the front", 2, -1, func(d *ints, i int) { d.At(i) }},
		{"At past the back", 2, 2, func(d *ints, i int) { d.At(i) }},
		{"At a whole lap on", 2, 4, func(d *ints, i int) { d.At(i) }},
		{"Back of nothing", 0, -1, func(d *ints, _ int) { d.Back() }},
		{"PopFront of nothing", 0, 0, func(d *ints, _ int) { d.PopFront() }},
		{"PopBack of nothing", 0, -1, func(d *ints, _ int) { d.PopBack() }},
		{"DropFront of too many", 2, 3, (*ints).DropFront},
		{"DropFront of a negative count", 2, -1, (*ints).DropFront},
		{"Truncate to more", 2, 3, (*ints).Truncate},
		{"Truncate to a negative count", 2, -1, (*ints).Truncate},
		{"Insert past the end", 2, 3, func(d *ints, i int) { d.Insert(i, 0) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			var d ints
			for range 4 {
				d.Push()
			}
			d.Truncate(c.length) // The vacated slots exist, so only the deque's own check can object.
			defer func() {
				want := fmt.Sprintf("deque: %d is out of range with length %d", c.value, c.length)
				if got := fmt.Sprint(recover()); got != want || d.Len() != c.length {
					t.Errorf("the panic is %q and the length %d, want %q", got, d.Len(), want)
				}
			}()
			c.call(&d, c.value)
		})
	}
}

func TestPoppingClearsTheSlot(t *testing.T) {
	var d deque.Deque[*int]
	for range 4 {
		*d.Push() = new(int)
	}
	d.PopFront()
	d.PopBack()
	for range 2 {
		if *d.Push() != nil {
			t.Error("a slot still points to an element that was popped")
		}
	}
}

func TestBuffersAreReused(t *testing.T) {
	var d deque.Deque[[]byte]
	lap := func() {
		for range 64 {
			b := d.Push()
			*b = append((*b)[:0], "record"...)
			d.DropFront(1)
		}
	}
	testkit.NoAllocs(t, lap)
}
