package kernel_test

import (
	"encoding/hex"
	"fmt"
	"math"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// Stored replays depend on these. They come from a separate implementation of ChaCha8 and SplitMix64.
func TestSecretRandGivesTheNumbersOfChaCha8(t *testing.T) {
	var r kernel.SecretRand
	first := r.Uint64()
	key := hex.EncodeToString(testkit.Must(r.MarshalBinary()))
	if first != 0x416f21b972e14c98 || key != "3e00ef2f895f40d67f5bb8e81f09a5a12c840ec3ce9a7f3b181be188ef711a1e" {
		t.Errorf("the zero generator gave %#x, and then had the key %s", first, key)
	}
	if second := r.Uint64(); second != 0xc2a21d91459f4b67 {
		t.Errorf("its second number is %#x", second)
	}
	r = kernel.NewSecretRand(42)
	deck := []int{0, 1, 2, 3, 4}
	r.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	got := fmt.Sprint(deck, r.IntN(1000), r.Range(math.MinInt32, math.MaxInt32), r.Chance(1, 2), int64(r.Fixed()), int64(r.FixedRange(-fixed.One, fixed.One)))
	if want := "[0 2 1 4 3] 114 1088027625 true 355692150 -3369871609"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if fork := r.Fork(); fork != kernel.NewRand(0x92ad7d91f45d52ad) {
		t.Errorf("the fork is %x", fork)
	}
}

func TestSecretRandShufflesIntoEveryOrderEquallyOften(t *testing.T) {
	r := kernel.NewSecretRand(1)
	counts := map[[3]int]int{}
	for range 6000 {
		deck := [3]int{0, 1, 2}
		r.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		counts[deck]++
	}
	for order, count := range counts {
		if count < 900 || count > 1100 {
			t.Errorf("%v came %d times in 6000", order, count)
		}
	}
}

func TestSecretRandEmptyRangesDrawNothing(t *testing.T) {
	var r kernel.SecretRand
	r.Shuffle(math.MinInt, nil)
	got := fmt.Sprint(r.IntN(0), r.IntN(-4), r.Range(5, 4), int64(r.FixedRange(3, 3)), r.Chance(1, 0))
	if got != "0 0 5 3 false" || r != (kernel.SecretRand{}) {
		t.Error("an empty range gave a number or moved the generator")
	}
}

func TestSecretRandDoesNotAllocate(t *testing.T) {
	var r kernel.SecretRand
	testkit.NoAllocs(t, func() {
		r.Range(1, 6)
		r.Chance(1, 2)
		r.Fixed()
		r.FixedRange(0, fixed.One)
		r.Shuffle(3, func(int, int) {})
	})
}

func TestSecretRandIsSavedByHand(t *testing.T) {
	r, loaded := kernel.NewSecretRand(1), kernel.NewSecretRand(9)
	r.Uint64()
	data := testkit.Must(r.AppendBinary([]byte{7}))
	testkit.WantError(t, loaded.UnmarshalBinary(data), "32 bytes", "33")
	testkit.WantError(t, loaded.UnmarshalBinary(data[2:]), "32 bytes", "31")
	if loaded != kernel.NewSecretRand(9) {
		t.Error("a failed load changed the generator")
	}
	testkit.OK(t, loaded.UnmarshalBinary(data[1:]))
	if loaded != r || data[0] != 7 {
		t.Error("the loaded generator differs, or what came before it was lost")
	}
}
