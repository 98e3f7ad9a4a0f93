package fixed

import (
	"math"
	"math/bits"
)

// normalize is the formula of [Vec2.Normalize] for up to four components.
func normalize(v [4]Q32) [4]Q32 {
	shift := bits.LeadingZeros64(magnitude(v[0]) | magnitude(v[1]) | magnitude(v[2]) | magnitude(v[3]))
	var square total
	for i, x := range v {
		v[i] = saturate(magnitude(x)<<shift>>2, x>>63)
		square = square.plus(v[i], v[i])
	}
	length := square.root()
	for i, x := range v {
		v[i] = x.Div(length)
	}
	return v
}

// unitGuess rounds a float estimate of one component of a unit vector, in raw units. The estimate has been through
// under 8 roundings of 2^-53, or fewer where the CPU fuses them, so it is within 2^-18 of the true value, and
// Normalize's formula is within 2^-27 of that before it rounds. Both therefore round alike unless the estimate is
// within 2^-16 of a tie, and then sure is false. No rounding of a float reaches a result.
func unitGuess(estimate float64, sign Q32) (unit Q32, sure bool) {
	n := Q32(math.Abs(estimate)*(1<<16)) + 1<<15
	sign >>= 63
	return n>>16 ^ sign - sign, uint16(n+1) > 1
}

// share returns part*step/length, rounded to nearest, for part <= length < 2^63.
func share(part, step, length uint64) uint64 {
	p := product(part, step).add(uint128{0, length / 2})
	q, _ := bits.Div64(p.hi, p.lo, length)
	return q
}

// approach moves from toward to by the given amount, and stops there.
func approach(from, to Q32, amount uint64) Q32 {
	// The direction is applied as a mask, because a CPU cannot predict a branch on it across many units.
	_, back := bits.Sub64(uint64(to)^1<<63, uint64(from)^1<<63, 0)
	return from + Q32(min(amount, gap(from, to))^-back+back)
}
