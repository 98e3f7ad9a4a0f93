package fixed

import (
	"math"
	"math/bits"
)

// roundRoot48 returns the integer nearest to the root of n < 2^96, given the low word of n and a guess within 1/2
// of the root. The guess's integer part r is then the answer or one less, and n > r*r + r tells which, exactly, so
// no rounding of the float reaches the result. n - r*r is small, so low words are enough to find it.
func roundRoot48(guess float64, low uint64) int64 {
	r := int64(guess)
	return r - (r-(int64(low)-r*r))>>63
}

// roundRoot returns the integer nearest to the square root of n, clamped to Max.
func roundRoot(n uint128) Q32 {
	if n.hi >= 1<<62 {
		return Max
	}
	guess := math.Sqrt(float64(n.hi)*(1<<64) + float64(n.lo)) // relative error under 2^-51
	if n.hi < 1<<32 {
		return Q32(roundRoot48(guess, n.lo))
	}
	// One Newton step squares the error, which leaves r at the root's integer part or one above it.
	r := uint64(guess)
	q, _ := bits.Div64(n.hi, n.lo, r)
	r = r>>1 + q>>1 + r&q&1
	if product(r, r+1).less(n) {
		r++
	}
	return saturate(r, 0)
}

// hypot returns the length of a vector of magnitudes, correctly rounded and clamped.
func hypot(x, y, z uint64) Q32 {
	if (x|y|z)>>47 == 0 { // the floats are exact, and the root of their squares is off by under 1/8
		fx := float64(int64(x))
		fy := float64(int64(y))
		fz := float64(int64(z))
		return Q32(roundRoot48(math.Sqrt(fx*fx+fy*fy+fz*fz), x*x+y*y+z*z))
	}
	return squareOf(x).add(product(y, y)).add(product(z, z)).root()
}
