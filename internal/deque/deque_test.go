package deque_test

import (
	"math/rand/v2"
	"testing"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/testkit"
)

func TestAgainstASlice(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var d deque.Deque[int]
		var want []int
		for step := range 500 {
			switch n := min(rng.IntN(4), len(want)); rng.IntN(5) {
			case 0:
				d.DropFront(n)
				want = want[n:]
			case 1:
				want = want[:len(want)-n]
				d.Truncate(len(want))
			default:
				*d.Push(), want = step, append(want, step)
			}
			if d.Len() != len(want) || len(want) > 0 && *d.Back() != want[len(want)-1] {
				t.Fatalf("seed %d, step %d: the length or the back is not that of %v", seed, step, want)
			}
			for i, v := range want {
				if *d.At(i) != v {
					t.Fatalf("seed %d, step %d: At(%d) = %d, want %d", seed, step, i, *d.At(i), v)
				}
			}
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
