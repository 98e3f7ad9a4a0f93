package fixed

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

var (
	exactDegree = exactPi.div(exactInt(180))
	exactRadian = exactInt(180).div(exactPi)
)

// nearest16 rounds once, to a Q16.
func (a exact) nearest16() Q16 { return clamp16(a.scale(fractionBits16 - fractionBits).nearest()) }

func TestMultiplesOfPiAreCorrectlyRounded(t *testing.T) {
	for _, c := range []struct {
		degrees int
		wide    Q32
		narrow  Q16
	}{{90, HalfPi, HalfPiQ16}, {180, Pi, PiQ16}, {360, TwoPi, TwoPiQ16}} {
		want := exactDegree.mul(exactInt(int64(c.degrees)))
		if c.wide != want.nearest() || c.narrow != want.nearest16() {
			t.Errorf("%d degrees are %d and %d, want %d and %d", c.degrees, c.wide, c.narrow, want.nearest(), want.nearest16())
		}
		if FromDegrees(FromInt(c.degrees)) != c.wide || FromDegreesQ16(FromIntQ16(c.degrees)) != c.narrow {
			t.Errorf("%d degrees do not convert to their constants", c.degrees)
		}
	}
}

func TestWholeDegreesComeBackExactly(t *testing.T) {
	for n := -math.MaxInt16; n <= math.MaxInt16; n++ {
		if got := FromDegreesQ16(FromIntQ16(n)).Degrees(); got != FromIntQ16(n) {
			t.Fatalf("%d degrees come back as the Q16 %v", n, got)
		}
		for _, degrees := range []Q32{FromInt(n), FromInt(n * 65_537)} {
			radians := FromDegrees(degrees)
			between := (radians-1).Degrees() < degrees && degrees < (radians+1).Degrees()
			if radians.Degrees() != degrees || !between {
				t.Fatalf("%v degrees come back as %v, between %v and %v", degrees, radians.Degrees(), (radians - 1).Degrees(), (radians + 1).Degrees())
			}
		}
	}
}

// wantDegrees is the definition of Degrees on raw units, of which one has so many.
func wantDegrees(x, one, most Q32) Q32 {
	degrees := exactQ(x).mul(exactRadian).nearest().Clamp(-most, most)
	whole := clampWide(times(nearestQuotient(wide(degrees), wide(one)), one)).Clamp(-most, most)
	if exactQ(whole).mul(exactDegree).nearest() == x {
		return whole
	}
	return degrees
}

func checkDegrees(t *testing.T, x Q32) {
	t.Helper()
	if got, want := FromDegrees(x), exactQ(x).mul(exactDegree).nearest(); got != want {
		t.Fatalf("FromDegrees(%d) = %d, want %d", x, got, want)
	}
	if got, want := x.Degrees(), wantDegrees(x, One, Max); got != want {
		t.Fatalf("Degrees of %d = %d, want %d", x, got, want)
	}
}

func TestDegreesAgainstTheOracle(t *testing.T) {
	r := rand.New(rand.NewPCG(21, 22))
	for range 10_000 {
		checkDegrees(t, operand(r))
		x := q16Operand(r)
		if got, want := FromDegreesQ16(x), exactQ(x.Q32()).mul(exactDegree).nearest16(); got != want {
			t.Fatalf("FromDegreesQ16(%d) = %d, want %d", x, got, want)
		}
		if got, want := x.Degrees(), wantDegrees(Q32(x), Q32(OneQ16), Q32(MaxQ16)); Q32(got) != want {
			t.Fatalf("Degrees of the Q16 %d = %d, want %d", x, got, want)
		}
	}
}

// A product is a tie if twice it is a whole number. No operand below the denominator of a convergent of twice the factor
// comes nearer to that than the denominator before does, so these few operands prove the bound for all.
func TestNoAngleComesNearEnoughToATieToRoundWrongly(t *testing.T) {
	for _, factor := range []exact{exactDegree, exactRadian} {
		twice := factor.scale(1)
		a, b := exactOne.n, twice.sub(twice.floor()).n
		denominator, before := big.NewInt(1), new(big.Int)
		for denominator.Cmp(new(big.Int).Neg(wide(math.MinInt64))) <= 0 {
			checkDegrees(t, Q32(denominator.Int64()))
			// The remainder b is how far twice this product lies from a whole number.
			if distance := (exact{b}).float() / 2; distance < 0x1p-70 {
				t.Errorf("the operand %d comes within %g of a tie", denominator, distance)
			}
			term, rest := new(big.Int).QuoRem(a, b, new(big.Int))
			a, b = b, rest
			denominator, before = geoSum(before, geoMul(term, denominator)), denominator
		}
	}
}
