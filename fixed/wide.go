package fixed

import (
	"math/bits"
)

// magnitude is exact for every x: the one value whose negation wraps converts to 1<<63.
func magnitude(x Q32) uint64 { return uint64(max(x, -x)) }

// gap returns |a - b|, which always fits.
func gap(a, b Q32) uint64 { return uint64(max(a, b) - min(a, b)) }

// saturate clamps a magnitude and gives it a sign. Throughout the package a sign is a mask, 0 for positive or -1 for
// negative, as x>>63 gives. v ^ sign - sign then negates v without a branch.
func saturate(mag uint64, sign Q32) Q32 { return Q32(min(mag, uint64(Max))) ^ sign - sign }

// uint128 holds a product of two magnitudes, or the sum of two such products.
type uint128 struct{ hi, lo uint64 }

func product(a, b uint64) uint128 {
	hi, lo := bits.Mul64(a, b)
	return uint128{hi, lo}
}

func (a uint128) add(b uint128) uint128 {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	return uint128{a.hi + b.hi + carry, lo}
}

func (a uint128) sub(b uint128) uint128 {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	return uint128{a.hi - b.hi - borrow, lo}
}

func (a uint128) less(b uint128) bool { return a.hi < b.hi || a.hi == b.hi && a.lo < b.lo }

// shiftRight takes n up to 64.
func (a uint128) shiftRight(n uint) uint128 { return uint128{a.hi >> n, a.lo>>n | a.hi<<(64-n)} }

// negate returns -a in two's complement if sign is -1, and a if it is 0.
func (a uint128) negate(sign Q32) uint128 {
	mask := uint64(sign)
	return uint128{a.hi ^ mask, a.lo ^ mask}.sub(uint128{mask, mask})
}

// roundProduct turns a magnitude with 64 fraction bits into a Q32.
func roundProduct(p uint128, sign Q32) Q32 {
	return saturate(min(p.hi, 1<<31)<<32+(p.lo>>31+1)>>1, sign)
}

// sumOfProducts returns a*b + c*d, rounded once.
func sumOfProducts(a, b, c, d Q32) Q32 {
	p := product(magnitude(a), magnitude(b))
	pSign := (a ^ b) >> 63
	q := product(magnitude(c), magnitude(d))
	qSign := (c ^ d) >> 63
	switch {
	case pSign == qSign:
		return roundProduct(p.add(q), pSign)
	case p.less(q):
		return roundProduct(q.sub(p), qSign)
	}
	return roundProduct(p.sub(q), pSign)
}
