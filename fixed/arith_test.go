package fixed

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestMulDivModLerp(t *testing.T) {
	check := func(x, y, z Q32) {
		if got, want := x.MulDiv(y, z), nearestQuotient(times(x, y), wide(z)); got != want {
			t.Fatalf("MulDiv of %d, %d, %d = %d, want %d", x, y, z, got, want)
		}
		line := new(big.Int).Sub(times(y, z), times(x, z))
		if got, want := x.Lerp(y, z), nearestQuotient(line.Add(line, times(x, One)), wide(One)); got != want {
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

func TestAddSatSubSatFrac(t *testing.T) {
	check := func(x, y Q32) {
		got := [...]Q32{x.AddSat(y), x.SubSat(y), x.Frac()}
		fraction := new(big.Int).Mod(wide(x), wide(One))
		want := [...]Q32{clampWide(geoSum(wide(x), wide(y))), clampWide(geoDiff(x, y)), clampWide(fraction)}
		if got != want {
			t.Fatalf("the sum, difference and fraction of %d, %d are %d, want %d", x, y, got, want)
		}
	}
	edges := []Q32{math.MinInt64, Min, Min + 1, -One, -1, 0, 1, One, Max - 1, Max}
	for _, x := range edges {
		for _, y := range edges {
			check(x, y)
		}
	}
	r := rand.New(rand.NewPCG(25, 26))
	for range 20_000 {
		check(operand(r), operand(r))
	}
}
