package fixed

import (
	"math"
	"math/bits"
)

// MulDiv returns x*y/z, rounded once. The product is held in 128 bits, so it neither overflows nor loses a small
// factor. If z is 0 the result is Max or Min by the sign of x*y, or 0 if that is 0.
func (x Q32) MulDiv(y, z Q32) Q32 {
	hi, lo := bits.Mul64(magnitude(x), magnitude(y))
	b := magnitude(z)
	sign := (x ^ y ^ z) >> 63
	if hi<<1|lo>>63 >= b { // the quotient needs more than 63 bits, or b is 0
		if hi|lo == 0 {
			return 0
		}
		return saturate(math.MaxUint64, sign)
	}
	q, r := bits.Div64(hi, lo, b)
	// Round up unless the remainder is under half the divisor.
	_, below := bits.Sub64(r, b-r, 0)
	return saturate(q+1-below, sign)
}

// Mod returns the exact remainder of x/y, which has the sign of x, as Go's % does. It is 0 if y is 0.
func (x Q32) Mod(y Q32) Q32 {
	if y == 0 {
		return 0
	}
	return x % y
}

// Lerp returns x + (y-x)*t, rounded once. It is x at t = 0 and y at t = 1, even where y-x would wrap, and carries on
// along the line for t outside that span.
func (x Q32) Lerp(y, t Q32) Q32 {
	step := product(uint64(max(x, y))-uint64(min(x, y)), magnitude(t))
	stepSign := t >> 63
	if y < x {
		stepSign = ^stepSign
	}
	// From 2^97 on the result is clamped whatever x is. Cutting the step there leaves the sum room for a sign bit.
	step.hi = min(step.hi, 1<<33)
	sum := step.negate(stepSign).add(uint128{uint64(x >> fractionBits), uint64(x) << fractionBits})
	sign := Q32(sum.hi) >> 63
	return roundProduct(sum.negate(sign), sign)
}
