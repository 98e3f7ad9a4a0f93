package fixed

import (
	"math"
	"math/bits"
)

// total is an exact sum of a few products: 192 bits in two's complement, 64 of them fraction bits.
type total struct {
	top int64
	low uint128
}

func squareOf(a uint64) total { return total{low: product(a, a)} }

func (t total) add(p uint128) total {
	lo, carry := bits.Add64(t.low.lo, p.lo, 0)
	hi, carry := bits.Add64(t.low.hi, p.hi, carry)
	return total{t.top + int64(carry), uint128{hi, lo}}
}

// addSigned takes p in two's complement.
func (t total) addSigned(p uint128) total {
	t.top += int64(p.hi) >> 63
	return t.add(p)
}

func (t total) plus(a, b Q32) total {
	return t.addSigned(product(magnitude(a), magnitude(b)).negate((a ^ b) >> 63))
}

func (t total) minus(a, b Q32) total {
	return t.addSigned(product(magnitude(a), magnitude(b)).negate(^(a ^ b) >> 63))
}

// plusCross adds the cross product of v and w.
func (t total) plusCross(v, w Vec2) total { return t.plus(v.X, w.Y).minus(v.Y, w.X) }

func (t total) sign() int { return t.compare(total{}) }

// twice returns 2t.
func (t total) twice() total {
	t.top *= 2
	return t.add(t.low)
}

func (t total) round() Q32 {
	sign := Q32(t.top >> 63)
	size := t.low.negate(sign)
	if t.top != int64(sign) || sign != 0 && size == (uint128{}) {
		return saturate(math.MaxUint64, sign)
	}
	return roundProduct(size, sign)
}

// root takes a sum of squares, which is never negative.
func (t total) root() Q32 {
	if t.top != 0 {
		return Max
	}
	return roundRoot(t.low)
}

func (t total) below(u total) bool {
	_, borrow := bits.Sub64(t.low.lo, u.low.lo, 0)
	_, borrow = bits.Sub64(t.low.hi, u.low.hi, borrow)
	return t.top-int64(borrow) < u.top
}

func (t total) compare(u total) int {
	lo, borrow := bits.Sub64(t.low.lo, u.low.lo, 0)
	hi, borrow := bits.Sub64(t.low.hi, u.low.hi, borrow)
	top := t.top - u.top - int64(borrow)
	rest := lo | hi | uint64(top)
	return int(top>>63) | int((rest|-rest)>>63)
}

// gap returns |a - b|, which always fits.
func gap(a, b Q32) uint64 { return uint64(max(a, b) - min(a, b)) }

// hypot returns the length of a vector of magnitudes, correctly rounded and clamped.
func hypot(x, y, z uint64) Q32 {
	if (x|y|z)>>47 == 0 { // the floats are exact, and the root of their squares is off by under 1/8
		fx, fy, fz := float64(int64(x)), float64(int64(y)), float64(int64(z))
		return Q32(roundRoot48(math.Sqrt(fx*fx+fy*fy+fz*fz), x*x+y*y+z*z))
	}
	return squareOf(x).add(product(y, y)).add(product(z, z)).root()
}

// share returns part*step/length, rounded to nearest, for part <= length < 2^63.
func share(part, step, length uint64) uint64 {
	p := product(part, step).add(uint128{0, length / 2})
	q, _ := bits.Div64(p.hi, p.lo, length)
	return q
}

// approach moves from toward to by the given amount, and stops there.
func approach(from, to Q32, amount uint64) Q32 {
	// A mask, since a branch on the direction of a crowd is a coin toss.
	_, back := bits.Sub64(uint64(to)^1<<63, uint64(from)^1<<63, 0)
	return from + Q32(min(amount, gap(from, to))^-back+back)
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
