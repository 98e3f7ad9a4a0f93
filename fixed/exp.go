package fixed

import "math/bits"

// Exp returns e to the power of x, correctly rounded and clamped.
func Exp(x Q32) Q32 {
	// Max is passed at 21.49, and the result rounds to zero below -22.88.
	if x >= 22*One {
		return Max
	}
	if x <= -23*One {
		return 0
	}
	if result, ok := roundQuickExp2(quickTimesLog2E(x), quickExp2Bound); ok {
		return result
	}
	return fullExp(x)
}

// fullExp is Exp without the quick estimate, for |x| < 23.
func fullExp(x Q32) Q32 {
	if result, ok := exp2(timesLog2E(x), 0).rounded(); ok {
		return result
	}
	return slowExp(x)
}

// Exp2 returns 2 to the power of x, correctly rounded and clamped.
func Exp2(x Q32) Q32 {
	t := quickExponent(x.Clamp(-63*One, 63*One)) << 25
	if result, ok := roundQuickExp2(t, quickExp2Bound); ok {
		return result
	}
	return fullExp2(x)
}

// fullExp2 is Exp2 without the quick estimate.
func fullExp2(x Q32) Q32 {
	t := exponent{uint64(x.Clamp(-64*One, 64*One)) << 24, 0}
	if result, ok := exp2(t, 0).rounded(); ok {
		return result
	}
	return slowPow(uint64(2*One), x)
}

// Log returns the natural logarithm of x, correctly rounded. For x <= 0 it is Min.
func Log(x Q32) Q32 {
	if x <= 0 {
		return Min
	}
	t := shortLog2(uint64(x))
	if e := estimateOf(high(magnitude(t), ln2), logBound, 56); !e.doubtful() {
		return e.round(t >> 63)
	}
	return slowLog(x)
}

// Log2 returns the binary logarithm of x, correctly rounded. For x <= 0 it is Min.
func Log2(x Q32) Q32 {
	if x <= 0 {
		return Min
	}
	t := shortLog2(uint64(x))
	if e := estimateOf(magnitude(t), logBound, 56); !e.doubtful() {
		return e.round(t >> 63)
	}
	return slowLog2(x)
}

// Pow returns x to the power of y, correctly rounded and clamped. Pow(x, 0) is 1, and Pow(0, y) is Max for negative y.
// A negative x with a fractional y gives 0.
func Pow(x, y Q32) Q32 {
	switch {
	case y == 0:
		return One
	case x == 0 && y < 0:
		return Max
	case x == 0 || x < 0 && y%One != 0:
		return 0
	}
	t := quickPowerExponent(shortLog2(magnitude(x)), y)
	result, ok := roundQuickExp2(t, quickPowerBound(y))
	if !ok {
		result = fullPow(magnitude(x), y)
	}
	if x < 0 && y&One != 0 {
		return -result
	}
	return result
}

// fullPow is Pow without the quick estimate, for a base that is a magnitude other than zero.
func fullPow(base uint64, y Q32) Q32 {
	e := power(base, y)
	if result, ok := e.rounded(); ok {
		return result
	}
	// Half of the cubes of a 12-bit stick's positions are ties, which is too many for the slow path.
	if e.bound < 1<<62 && powIsTie(base, y) {
		return saturate(e.whole+1, 0)
	}
	return slowPow(base, y)
}

// exponent is a binary logarithm: two's complement, with 120 fraction bits.
type exponent = uint128

// timesLog2E returns x/ln 2, for |x| < 23. The constant's rounding adds an error under 2^-84.
func timesLog2E(x Q32) exponent {
	t := product(uint64(x), log2ELo)
	t.hi += uint64(x)*log2EHi - log2ELo&uint64(x>>63)
	return t
}

// rounded rounds an estimate that may be past Max, or have a bound of any size. ok is false if the result is in doubt.
func (e estimate) rounded() (result Q32, ok bool) {
	return saturate(e.whole+e.fraction>>63, 0), e.bound < 1<<62 && !e.doubtful()
}

// exp2 estimates 2^t. t itself may be off by doubt * 2^-68.
//
// The relative error is under 2^-69 without that. In units of 2^-72: cutting t costs 0.7; the series 2.8, with
// 2^-83 left out; and using half of the table's entry in the product 2.8. The bound allows 2^-68, and 2 for the shifts.
func exp2(t exponent, doubt uint64) estimate {
	n := int64(t.hi) >> 56
	switch {
	case n >= 32:
		return estimate{whole: uint64(Max)}
	case n < -34:
		return estimate{}
	}
	f := t.hi<<16 | t.lo>>48 // what the table leaves, under 2^-8, with 72 fraction bits
	g := f >> 8
	sum := exp2Term5 + high(g, exp2Term6+high(g, exp2Term7))
	sum = ln2 + high(g, exp2Term2+high(g, exp2Term3+high(g, exp2Term4+high(g, sum))))
	entry := exp2Table[uint8(t.hi>>48)]
	v := entry.add(product(entry.hi<<1, high(f, sum)).shiftRight(9))

	// v has 126 fraction bits and is under 2, and 2^n raw units have 96.
	if n == 31 {
		return atLeastMax(v, doubt)
	}
	v = v.shiftRight(uint(30 - n))
	return estimate{v.hi, v.lo, boundedProduct(v.hi>>4+2, doubt+1)}
}

// atLeastMax handles 2^t for t from 31 up, which is past Max unless t's error took it there.
func atLeastMax(v uint128, doubt uint64) estimate {
	if v.hi-1<<62 <= doubt {
		return estimate{bound: 1 << 62}
	}
	return estimate{whole: uint64(Max)}
}

// boundedProduct returns a*b, or 2^63 if the product overflows.
func boundedProduct(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	if hi != 0 {
		return 1 << 63
	}
	return lo
}

// log2 returns the binary logarithm of x raw units, which must not be zero.
//
// The error is under 2^-69. In units of 2^-71: cutting z costs 0.8, and the series 2.9, with 0.1 left out.
func log2(x uint64) exponent {
	shift := uint(bits.LeadingZeros64(x)) & 63
	x <<= shift
	i := uint8(x >> 55)
	p := product(x, inverseTable[i])
	z := p.hi<<10 | p.lo>>54 // p - 1, under 2^-8, with 72 fraction bits
	g := z >> 8
	sum := log2Term5 - high(g, log2Term6-high(g, log2Term7-high(g, log2Term8)))
	sum = log2Term1 - high(g, log2Term2-high(g, log2Term3-high(g, log2Term4-high(g, sum))))
	rest := high(z, sum)
	return log2Table[i].add(uint128{rest>>15 + uint64(31-int64(shift))<<56, rest << 49})
}

// logBound is the error of shortLog2, in units of 2^-56. The first term left out, z^6/(6 ln 2), is under 61.6. Cutting
// the table's entry costs 1, the last shift 1 and the rest 0.1. A product with ln 2 takes that down to 45 and adds 1.1.
const logBound = 64

// shortLog2 is log2 with 56 fraction bits and a shorter series, for when no exponent multiplies the error.
func shortLog2(x uint64) Q32 {
	shift := uint(bits.LeadingZeros64(x)) & 63
	x <<= shift
	i := uint8(x >> 55)
	z := high(x, inverseTable[i]) << 2
	sum := log2Term1 - high(z, log2Term2-high(z, log2Term3-high(z, log2Term4-high(z, log2Term5))))
	return Q32(log2Table[i].hi + high(z, sum)>>7 + uint64(31-int64(shift))<<56)
}

// power estimates base^y as 2^(y log2 base), in which y multiplies the logarithm's error.
func power(base uint64, y Q32) estimate {
	t := log2(base)
	size := magnitude(y)
	sign := Q32(t.hi) >> 63
	t = t.negate(sign)
	sign ^= y >> 63
	top := product(t.hi, size) // with 88 fraction bits
	if top.hi >= 64<<24 {
		t = exponent{64 << 56, 0}
	} else {
		low := product(t.lo, size)
		t = exponent{top.hi<<32 | top.lo>>32, top.lo << 32}.add(low.shiftRight(32))
	}
	return exp2(t.negate(sign), size>>33+1)
}
