package fixed

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// q16Operand draws from every magnitude, with both ends of the range and many ties.
func q16Operand(r *rand.Rand) Q16 {
	x := operand(r)
	if r.IntN(2) == 0 {
		x >>= 32
	}
	return Q16(x)
}

func TestQ16AgainstBigIntegers(t *testing.T) {
	const one = Q32(OneQ16)
	r := rand.New(rand.NewPCG(7, 8))
	for range 20_000 {
		x := q16Operand(r)
		y := q16Operand(r)
		z := q16Operand(r)
		long := operand(r)
		// The oracles take raw units.
		a := Q32(x)
		b := Q32(y)
		c := Q32(z)
		check := func(name string, got Q16, want Q32) {
			want = min(max(want, -math.MaxInt32), math.MaxInt32)
			if Q32(got) != want {
				t.Fatalf("%s of %d, %d, %d, %d = %d, want %d", name, x, y, z, long, got, want)
			}
		}
		check("Mul", x.Mul(y), nearestQuotient(times(a, b), wide(one)))
		check("Div", x.Div(y), nearestQuotient(times(a, one), wide(b)))
		check("FromRatio", FromRatioQ16(int(x), int(y)), nearestQuotient(times(a, one), wide(b)))
		check("MulDiv", x.MulDiv(y, z), nearestQuotient(times(a, b), wide(c)))
		check("Lerp", x.Lerp(y, z), nearestQuotient(new(big.Int).Add(times(a, one), times(b-a, c)), wide(one)))
		check("Sqrt", SqrtQ16(x), nearestRoot(times(max(a, 0), one)))
		check("Round", x.Round(), nearestQuotient(wide(a), wide(one))*one)
		check("Floor", x.Floor(), Q32(math.Floor(x.Float64()))*one)
		check("Ceil", x.Ceil(), Q32(math.Ceil(x.Float64()))*one)
		check("AddSat", x.AddSat(y), a+b)
		check("SubSat", x.SubSat(y), a-b)
		check("Frac", x.Frac(), a-Q32(math.Floor(x.Float64()))*one)
		check("Abs", x.Abs(), max(a, -a))
		check("Q16", long.Q16(), nearestQuotient(wide(long), wide(one)))
		check("Q32 and back", x.Q32().Q16(), a)
	}
}

func TestQ16Scalars(t *testing.T) {
	for i, c := range [][2]Q16{
		{Pi.Q16(), PiQ16}, {One.Q16(), OneQ16}, {Half.Q16(), HalfQ16}, {Min.Q16(), MinQ16},
		{FromIntQ16(-3), -3 * OneQ16}, {FromIntQ16(32768), MaxQ16}, {FromIntQ16(math.MinInt), MinQ16},
		{(-7 * HalfQ16).Mod(OneQ16), -HalfQ16}, {OneQ16.Mod(0), 0}, {Q16(math.MinInt32).Mod(-EpsilonQ16), 0},
		{PiQ16.Clamp(0, OneQ16), OneQ16}, {(-PiQ16).Clamp(0, OneQ16), 0},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d = %v, want %v", i, c[0], c[1])
		}
	}
	got := [...]int{(-PiQ16).Int(), MaxQ16.Int(), MinQ16.Sign(), Q16(0).Sign(), EpsilonQ16.Sign()}
	if want := [...]int{-3, 32767, -1, 0, 1}; got != want {
		t.Errorf("Int and Sign = %v, want %v", got, want)
	}
}
