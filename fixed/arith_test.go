package fixed

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// arithQuotient is nearestQuotient with the package's rule for a zero divisor.
func arithQuotient(num *big.Int, den Q32) Q32 {
	if den == 0 {
		return Max * Q32(num.Sign())
	}
	return nearestQuotient(num, wide(den))
}

func TestMulDivModLerp(t *testing.T) {
	check := func(x, y, z Q32) {
		if got, want := x.MulDiv(y, z), arithQuotient(times(x, y), z); got != want {
			t.Fatalf("MulDiv of %d, %d, %d = %d, want %d", x, y, z, got, want)
		}
		line := new(big.Int).Sub(times(y, z), times(x, z))
		if got, want := x.Lerp(y, z), arithQuotient(line.Add(line, times(x, One)), One); got != want {
			t.Fatalf("Lerp of %d, %d, %d = %d, want %d", x, y, z, got, want)
		}
		rest := new(big.Int)
		if y != 0 {
			rest.Rem(wide(x), wide(y))
		}
		if got := x.Mod(y); int64(got) != rest.Int64() {
			t.Fatalf("Mod of %d, %d = %d, want %d", x, y, got, rest)
		}
	}
	edges := []Q32{math.MinInt64, Min, -One, -Half, -3, -2, -1, 0, 1, 2, 3, Half, One, One + 1, 2 * One, Max - 1, Max}
	for _, x := range edges {
		for _, y := range edges {
			for _, z := range edges {
				check(x, y, z)
			}
		}
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		check(operand(r), operand(r), operand(r))
	}
}

func TestFromInt64(t *testing.T) {
	for n, want := range map[int64]Q32{
		-3: -3 * One, math.MaxInt32: math.MaxInt32 * One, 1 << 31: Max, 1<<32 + 5: Max, math.MaxInt64: Max,
		-math.MaxInt32: -math.MaxInt32 * One, math.MinInt32: Min, math.MinInt64: Min,
	} {
		if got := FromInt64(n); got != want {
			t.Errorf("FromInt64(%d) = %v, want %v", n, got, want)
		}
	}
}
