package fixed

import (
	"math/big"
	"math/bits"

	"github.com/isotick/isotick/fixed/internal/precise"
)

// The slow path decides what the fast path's error bound leaves open. It takes tens of microseconds and allocates.

// refine rounds a value that f gives with p fraction bits, to within 2^slack. It raises p until both ends of that
// range round alike, which they do in the end for any value but an exact tie.
func refine(slack uint, f func(p uint) *big.Int) Q32 {
	bound := new(big.Int).Lsh(big.NewInt(1), slack)
	for p := 96 + slack; ; p *= 2 {
		v := f(p)
		low := roundBig(new(big.Int).Sub(v, bound), p)
		high := roundBig(new(big.Int).Add(v, bound), p)
		if low == high {
			return low
		}
	}
}

func roundBig(v *big.Int, p uint) Q32 {
	n := new(big.Int).Abs(v)
	n.Rsh(n, p-fractionBits-1) // keeps one bit more than a Q32, to round by
	n.Add(n, big.NewInt(1))
	n.Rsh(n, 1)
	if !n.IsInt64() {
		return Max * Q32(v.Sign())
	}
	return Q32(n.Int64()) * Q32(v.Sign())
}

func (x Q32) precise(p uint) *big.Int { return precise.FromRaw(int64(x), p) }

func slowSin(x Q32) Q32 {
	return refine(1, func(p uint) *big.Int {
		sin, _ := precise.SinCos(x.precise(p), p)
		return sin
	})
}

func slowCos(x Q32) Q32 {
	return refine(1, func(p uint) *big.Int {
		_, cos := precise.SinCos(x.precise(p), p)
		return cos
	})
}

// slowTan is off by at most 4/cos², which is under 2^66 for any result that is not clamped.
func slowTan(x Q32) Q32 {
	return refine(67, func(p uint) *big.Int {
		sin, cos := precise.SinCos(x.precise(p), p)
		return sin.Quo(sin.Lsh(sin, p), cos) // no cosine of a Q32 is under 2^-70
	})
}

func slowAtan2(y, x Q32) Q32 {
	return refine(1, func(p uint) *big.Int { return precise.Atan2(big.NewInt(int64(y)), big.NewInt(int64(x)), p) })
}

// slowArc returns Acos(x), or Asin(x). The root's error of 1 turns the angle by no more than that.
func slowArc(x Q32, cosine bool) Q32 {
	return refine(2, func(p uint) *big.Int {
		leg, unit := x.precise(p), One.precise(p)
		other := new(big.Int).Mul(leg, leg)
		other.Sub(new(big.Int).Mul(unit, unit), other)
		other.Sqrt(other)
		if cosine {
			return precise.Atan2(other, leg, p)
		}
		return precise.Atan2(leg, other, p)
	})
}

func slowLog(x Q32) Q32 {
	return refine(1, func(p uint) *big.Int { return precise.Log(x.precise(p), p) })
}

// slowLog2 is off by at most 2/ln 2 + 32*2/ln 2 + 1.
func slowLog2(x Q32) Q32 {
	return refine(7, func(p uint) *big.Int {
		log := precise.Log(x.precise(p), p)
		return log.Quo(log.Lsh(log, p), precise.Ln2(p))
	})
}

func slowExp(x Q32) Q32 {
	return refine(1, func(p uint) *big.Int { return precise.Exp(x.precise(p), p) })
}

// slowPow takes a base as a magnitude, and a result between 2^-34 and 2^32. y and then the result multiply the
// logarithm's error by up to 2^31 and 2^32.
func slowPow(base uint64, y Q32) Q32 {
	const slack = 66
	tie := powIsTie(base, y)
	return refine(slack, func(p uint) *big.Int {
		x := new(big.Int).SetUint64(base)
		t := precise.Log(x.Lsh(x, p-fractionBits), p)
		t.Mul(t, big.NewInt(int64(y)))
		t.Rsh(t, fractionBits)
		v := precise.Exp(t, p)
		if tie {
			// Move the value past the error bound, so that it rounds away from zero and refine ends.
			v.Add(v, new(big.Int).Lsh(big.NewInt(2), slack))
		}
		return v
	})
}

// powIsTie reports whether the power is an odd multiple of 2^-33. With the base written as odd*2^e, that takes
// e*y = -33, and odd^y must be a whole number. No other function here can give a tie: their results are whole or irrational.
func powIsTie(base uint64, y Q32) bool {
	zeros := bits.TrailingZeros64(base)
	odd := base >> zeros
	e := Q32(zeros - fractionBits)
	if y.Abs() > 33*One || e*y != -33*One {
		return false
	}
	if y < 0 {
		return odd == 1
	}
	for ; y%One != 0; y *= 2 {
		root := uint64(roundRoot(uint128{0, odd}))
		if root*root != odd {
			return false
		}
		odd = root
	}
	return true
}
