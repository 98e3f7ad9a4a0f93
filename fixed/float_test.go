package fixed

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestFromFloat64AgainstBigIntegers(t *testing.T) {
	check := func(f float64) {
		value := new(big.Rat).SetFloat64(f)
		if got, want := FromFloat64(f), nearestQuotient(geoMul(value.Num(), wide(One)), value.Denom()); got != want {
			t.Fatalf("FromFloat64(%x) = %d, want %d", f, got, want)
		}
		want := clamp16(nearestQuotient(geoMul(value.Num(), wide(Q32(OneQ16))), value.Denom()))
		if got := FromFloat64Q16(f); got != want {
			t.Fatalf("FromFloat64Q16(%x) = %d, want %d", f, got, want)
		}
	}
	around := func(f float64) {
		for _, g := range []float64{f, math.Nextafter(f, 0), math.Nextafter(f, math.MaxFloat64)} {
			check(g)
			check(-g)
		}
	}
	for _, f := range []float64{0, 0x1p-33, 0x1p-17, 1 << 15, 1 << 31, 1e300, math.MaxFloat64} {
		around(f)
	}
	r := rand.New(rand.NewPCG(23, 24))
	for range 3000 {
		around(math.Ldexp(float64(operand(r)), -r.IntN(50)))
		around(math.Ldexp(float64(operand(r)>>11|1), -33)) // a tie for a Q32
		around(math.Ldexp(float64(q16Operand(r)|1), -17))  // and for a Q16
	}
}

func TestFromFloat64OfWhatIsNoNumber(t *testing.T) {
	got := [...]Q32{FromFloat64(math.NaN()), FromFloat64(math.Inf(1)), FromFloat64(math.Inf(-1))}
	if want := [...]Q32{0, Max, Min}; got != want {
		t.Errorf("got %d, want %d", got, want)
	}
	got16 := [...]Q16{FromFloat64Q16(math.NaN()), FromFloat64Q16(math.Inf(1)), FromFloat64Q16(math.Inf(-1))}
	if want := [...]Q16{0, MaxQ16, MinQ16}; got16 != want {
		t.Errorf("got %d, want %d", got16, want)
	}
}
