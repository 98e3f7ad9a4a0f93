package fixed

import "math"

// Q16 is a number with 16 integer bits and 16 fraction bits, for state that must be small. Its results are rounded
// as those of a [Q32] are, then clamped to [MinQ16, MaxQ16]. + - < == are Go's own, and wrap as Go's do.
//
// Convert with [Q32.Q16] and [Q16.Q32]. Go's own conversions, Q16(x) and Q32(x), keep the raw units and so change
// the value.
type Q16 int32

// Constants of type Q16. The range is symmetric, so that negating a result never wraps.
const (
	EpsilonQ16 Q16 = 1 // one raw unit, about 1.5e-5
	HalfQ16    Q16 = 1 << 15
	OneQ16     Q16 = 1 << 16
	MaxQ16     Q16 = 1<<31 - 1
	MinQ16     Q16 = -MaxQ16
	PiQ16      Q16 = 205887
	HalfPiQ16  Q16 = 102944 // correctly rounded, which PiQ16/2 is not
	TwoPiQ16   Q16 = 411775 // correctly rounded, which 2*PiQ16 is not
)

const fractionBits16 = 16

// clamp16 takes a count of Q16 raw units. Several methods below reach it by running a Q32 method on such counts,
// which then rounds once, at the Q16's last place.
func clamp16(raw Q32) Q16 { return Q16(raw.Clamp(Q32(MinQ16), Q32(MaxQ16))) }

// Q16 returns x rounded to a Q16, and clamped.
func (x Q32) Q16() Q16 {
	sign := x >> 63
	return Q16(Q32(min((magnitude(x)+1<<15)>>16, math.MaxInt32)) ^ sign - sign)
}

// Q32 returns x exactly.
func (x Q16) Q32() Q32 { return Q32(x) << (fractionBits - fractionBits16) }

// FromIntQ16 returns n, clamped.
func FromIntQ16(n int) Q16 { return FromInt(n).Q16() }

// FromRatioQ16 returns num/den, rounded and clamped as [Q16.Div] does.
func FromRatioQ16(num, den int) Q16 { return clamp16(Q32(num).MulDiv(Q32(OneQ16), Q32(den))) }

// Int returns the integer part of x, dropping the fraction as Go's conversion from a float does.
func (x Q16) Int() int { return int(x / OneQ16) }

// Float64 returns x exactly. It is for the view; keep floats out of the simulation.
func (x Q16) Float64() float64 { return float64(x) / float64(OneQ16) }

// Abs returns the magnitude of x.
func (x Q16) Abs() Q16 { return clamp16(Q32(x).Abs()) }

// Sign returns -1, 0 or 1.
func (x Q16) Sign() int { return Q32(x).Sign() }

// Floor returns the greatest whole number not above x, clamped.
func (x Q16) Floor() Q16 { return x.Q32().Floor().Q16() }

// Ceil returns the least whole number not below x, clamped.
func (x Q16) Ceil() Q16 { return x.Q32().Ceil().Q16() }

// Round returns the nearest whole number, ties away from zero, clamped.
func (x Q16) Round() Q16 { return x.Q32().Round().Q16() }

// Frac returns the fraction of x, from 0 to just under 1, as [Q32.Frac] does.
func (x Q16) Frac() Q16 { return x & (OneQ16 - EpsilonQ16) }

// Clamp returns min(max(x, lo), hi).
func (x Q16) Clamp(lo, hi Q16) Q16 { return min(max(x, lo), hi) }

// AddSat returns x+y, clamped to [MinQ16, MaxQ16] where + would wrap.
func (x Q16) AddSat(y Q16) Q16 { return clamp16(Q32(x) + Q32(y)) }

// SubSat returns x-y, clamped to [MinQ16, MaxQ16] where - would wrap.
func (x Q16) SubSat(y Q16) Q16 { return clamp16(Q32(x) - Q32(y)) }

// Mul returns x*y.
func (x Q16) Mul(y Q16) Q16 { return Q32(int64(x) * int64(y)).Q16() }

// Div returns x/y. x/0 is MaxQ16 or MinQ16 by the sign of x, and 0/0 is 0.
func (x Q16) Div(y Q16) Q16 { return x.MulDiv(OneQ16, y) }

// MulDiv returns x*y/z, rounded once, as [Q32.MulDiv] does.
func (x Q16) MulDiv(y, z Q16) Q16 { return clamp16(Q32(x).MulDiv(Q32(y), Q32(z))) }

// Mod returns the exact remainder of x/y, which has the sign of x, as Go's % does. It is 0 if y is 0.
func (x Q16) Mod(y Q16) Q16 { return Q16(Q32(x).Mod(Q32(y))) }

// Lerp returns x + (y-x)*t, rounded once, as [Q32.Lerp] does.
func (x Q16) Lerp(y, t Q16) Q16 { return clamp16(Q32(x).Lerp(Q32(y), t.Q32())) }

// SqrtQ16 returns the square root of x, or 0 if x is negative.
func SqrtQ16(x Q16) Q16 {
	if x <= 0 {
		return 0
	}
	n := int64(x) << fractionBits16
	return Q16(roundRoot48(math.Sqrt(float64(n)), uint64(n)))
}
