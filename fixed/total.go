package fixed

import (
	"math"
	"math/bits"
)

// total is an accumulator for the exact sum of a few products: 192 bits in two's complement, 64 of them fraction bits.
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

// plus returns t + a*b.
func (t total) plus(a, b Q32) total {
	return t.addSigned(product(magnitude(a), magnitude(b)).negate((a ^ b) >> 63))
}

// minus returns t - a*b.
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
	// -2^128 has the top word of a small negative number, but its size does not fit in 128 bits.
	tooLarge := t.top != int64(sign) || sign != 0 && size == (uint128{})
	if tooLarge {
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

// compare returns -1, 0 or 1 as t is below, equal to or above u. It has no branches.
func (t total) compare(u total) int {
	lo, borrow := bits.Sub64(t.low.lo, u.low.lo, 0)
	hi, borrow := bits.Sub64(t.low.hi, u.low.hi, borrow)
	top := t.top - u.top - int64(borrow)
	rest := lo | hi | uint64(top)
	return int(top>>63) | int((rest|-rest)>>63)
}
