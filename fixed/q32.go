package fixed

import (
	"math"
	"math/bits"
)

// Q32 is a number with 32 integer bits and 32 fraction bits. + - < == are Go's own, and wrap as Go's do.
type Q32 int64

// Constants. The range is symmetric, so that negating a result never wraps.
const (
	Epsilon Q32 = 1 // one raw unit, about 2.3e-10
	Half    Q32 = 1 << 31
	One     Q32 = 1 << 32
	Max     Q32 = 1<<63 - 1
	Min     Q32 = -Max
	Pi      Q32 = 13493037705
	HalfPi  Q32 = 6746518852
	TwoPi   Q32 = 26986075409 // correctly rounded, which 2*Pi is not
)

const fractionBits = 32

// FromInt returns n, clamped to [Min, Max].
func FromInt(n int) Q32 { return FromInt64(int64(n)) }

// FromInt64 returns n, clamped to [Min, Max]. Use it for an int64 or a uint32, which int(n) would wrap on a 32-bit
// machine alone.
func FromInt64(n int64) Q32 {
	switch {
	case n > math.MaxInt32:
		return Max
	case n <= math.MinInt32:
		return Min
	}
	return Q32(n) << fractionBits
}

// FromRatio returns num/den, rounded and clamped as [Q32.Div] does.
func FromRatio(num, den int) Q32 { return Q32(num).Div(Q32(den)) }

// Int returns the integer part of x, dropping the fraction as Go's conversion from a float does.
func (x Q32) Int() int { return int(x / One) }

// Float64 returns the float64 nearest to x. It is for the view; keep floats out of the simulation.
func (x Q32) Float64() float64 { return float64(x) / float64(One) }

// Abs returns the magnitude of x.
func (x Q32) Abs() Q32 { return saturate(magnitude(x), 0) }

// Sign returns -1, 0 or 1.
func (x Q32) Sign() int { return int(x>>63) | int(uint64(-x)>>63) }

// Floor returns the greatest whole number not above x, clamped.
func (x Q32) Floor() Q32 { return max(x&^(One-Epsilon), Min) }

// Ceil returns the least whole number not below x, clamped.
func (x Q32) Ceil() Q32 { return -(-max(x, Min)).Floor() }

// Round returns the nearest whole number, ties away from zero, clamped.
func (x Q32) Round() Q32 {
	return saturate((magnitude(x)+uint64(Half))&^uint64(One-Epsilon), x>>63)
}

// Frac returns how far x lies above the greatest whole number not above it, from 0 to just under 1. So the fraction of -0.25
// is 0.75. The fraction that has the sign of x is x.Mod(One).
func (x Q32) Frac() Q32 { return x & (One - Epsilon) }

// Clamp returns min(max(x, lo), hi).
func (x Q32) Clamp(lo, hi Q32) Q32 { return min(max(x, lo), hi) }

// AddSat returns x+y, clamped to [Min, Max] where + would wrap.
func (x Q32) AddSat(y Q32) Q32 {
	switch {
	case y > 0 && x > Max-y:
		return Max
	case y <= 0 && x < Min-y:
		return Min
	}
	return x + y
}

// SubSat returns x-y, clamped to [Min, Max] where - would wrap.
func (x Q32) SubSat(y Q32) Q32 {
	switch {
	case y < 0 && x > Max+y:
		return Max
	case y >= 0 && x < Min+y:
		return Min
	}
	return x - y
}

// Mul returns x*y.
func (x Q32) Mul(y Q32) Q32 {
	// This does what roundProduct does, but clamps with a branch that is seldom taken, which is faster. It is written
	// out to leave room in the inliner's budget for Mul's callers.
	hi, lo := bits.Mul64(uint64(max(x, -x)), uint64(max(y, -y)))
	sign := (x ^ y) >> 63
	rounded := Q32(hi<<32 + (lo>>31+1)>>1)
	if hi >= 1<<31 || rounded < 0 {
		rounded = Max
	}
	return rounded ^ sign - sign
}

// Div returns x/y. x/0 is Max or Min by the sign of x, and 0/0 is 0.
func (x Q32) Div(y Q32) Q32 {
	a, b := magnitude(x), magnitude(y)
	sign := (x ^ y) >> 63
	if a>>31 >= b { // the quotient needs more than 63 bits, or b is 0
		if a == 0 {
			return 0
		}
		return saturate(math.MaxUint64, sign)
	}
	// Half the divisor rounds the quotient. That cannot pass Max, because a is at least 1 short of b<<31.
	lo, carry := bits.Add64(a<<32, b>>1, 0)
	q, _ := bits.Div64(a>>32+carry, lo, b)
	return Q32(q) ^ sign - sign
}

// Sqrt returns the square root of x, or 0 if x is negative.
func Sqrt(x Q32) Q32 {
	if x <= 0 {
		return 0
	}
	return Q32(roundRoot48(math.Sqrt(float64(x))*(1<<16), uint64(x)<<fractionBits))
}
