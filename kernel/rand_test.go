package kernel_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// Stored replays depend on these. They were worked out from SplitMix64's definition in unbounded integers.
func TestRandGivesTheNumbersOfSplitMix64(t *testing.T) {
	var r kernel.Rand
	if got := r.Uint64(); got != 0xe220a8397b1dcdaf {
		t.Errorf("the zero generator gave %#x", got)
	}
	r = kernel.NewRand(42)
	deck := []int{0, 1, 2, 3, 4}
	r.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	got := fmt.Sprint(deck, r.IntN(1000), r.Range(math.MinInt32, math.MaxInt32), r.Chance(1, 2), int64(r.Fixed()), int64(r.FixedRange(-fixed.One, fixed.One)))
	if want := "[1 2 4 0 3] 38 1581527546 true 3438687726 -1374981906"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRandIsUnbiased(t *testing.T) {
	// With three quarters of 2^64 outcomes, scaling without rejection would give multiples of three half the time.
	var r kernel.Rand
	multiples := 0
	for range 9000 {
		if (uint64(r.FixedRange(fixed.Min-1, 1<<62))+1<<63)%3 == 0 {
			multiples++
		}
	}
	if multiples < 2800 || multiples > 3200 {
		t.Errorf("%d of 9000, want about 3000", multiples)
	}
}

func TestRandEmptyRangesDrawNothing(t *testing.T) {
	var r kernel.Rand
	r.Shuffle(math.MinInt, nil)
	got := fmt.Sprint(r.IntN(0), r.IntN(-4), r.Range(5, 4), int64(r.FixedRange(3, 3)), r.Chance(1, 0))
	if got != "0 0 5 3 false" || r != (kernel.Rand{}) {
		t.Error("an empty range gave a number or moved the generator")
	}
}

func TestRandIsSavedByHand(t *testing.T) {
	r, loaded := kernel.NewRand(0x0807060504030201), kernel.NewRand(9)
	data := testkit.Must(r.MarshalBinary())
	if got := testkit.Must(r.AppendBinary([]byte{0})); string(got) != "\x00\x01\x02\x03\x04\x05\x06\x07\x08" || string(data) != string(got[1:]) {
		t.Errorf("got %x and %x", got, data)
	}
	testkit.WantError(t, loaded.UnmarshalBinary(data[1:]), "8 bytes", "7")
	testkit.WantError(t, loaded.UnmarshalBinary(make([]byte, 9)), "8 bytes", "9")
	if loaded != kernel.NewRand(9) {
		t.Error("a failed load changed the generator")
	}
	testkit.OK(t, loaded.UnmarshalBinary(data))
	if loaded != r {
		t.Error("the loaded generator differs")
	}
}
