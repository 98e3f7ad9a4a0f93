package fixed

// Sin, Cos, Exp, Exp2 and Pow begin with a quick estimate, which has a shorter series than the full one and so a wider
// bound. If a tie lies within that bound, the full estimate decides, and after it the slow path.

// quickSineBound is the error of quickSine, in units of 2^-63. It is 6 * 2^-46. On that scale the first term left out,
// d^5/120, lowers the estimate by under 5.2. Cutting d to 39 fraction bits raises the estimate by under 0.4, and the two
// cuts in the quadratic term's factor by under 1.3. The angle and the other cuts add under 0.1 either way.
const quickSineBound = 6 << 17

// sineAhead returns the sine of x radians plus a phase in turns, which is 0 for Sin and a quarter turn for Cos.
func sineAhead(x Q32, phase uint64) Q32 {
	t := signedTurns(x) + phase
	i, d := splitAngle(t)
	// Add half a raw unit, to round, and the bound. A tie within the bound then shows as a small remainder.
	highest := quickSine(sineTable[i], sineTable[256-i], d) + (1<<30 + quickSineBound)
	if highest%(1<<31) > 2*quickSineBound {
		sign := Q32(t) >> 63
		return Q32(highest>>31) ^ sign - sign
	}
	if phase == 0 {
		return fullSin(x)
	}
	return fullCos(x)
}

// signedTurns is turns for x itself, not for its magnitude, and has the same error. Adding 2^63 makes x unsigned
// for the wide product, and the last term takes that out again.
func signedTurns(x Q32) uint64 {
	return uint64(x)*turnsPerRadianHi + high(uint64(x)+1<<63, turnsPerRadianLo) - turnsPerRadianLo/2
}

// quickSine returns sin(a+d), given s = sin a and c = cos a with 63 fraction bits, and d < pi/512 with 64.
// The series is s + d(c - d/2 (s + d/3 (c - d/4 s))). Its inner factors need only 31 fraction bits.
func quickSine(s, c, d uint64) uint64 {
	short := d >> 25
	cubic := c>>32 - short*(s>>32)>>41
	quadratic := s>>32 + short*(1<<32/3)>>32*cubic>>39
	return s + high(d, c-short*quadratic>>8)
}

// quickExponent is a binary logarithm with 57 fraction bits.
type quickExponent int64

// A quick estimate of 2^t serves these t. Above them its bound nears half a raw unit, and below them the result is 0.
const (
	minQuickExponent quickExponent = -34 << 57
	maxQuickExponent quickExponent = 22<<57 - 1
)

// quickExp2Bound is the error of quickExp2, in units of 2^-62. A t that is off by 1.2 * 2^-57 costs 53.3; the first term
// left out 5.1; and cutting the table's entry and the products under 3.
const quickExp2Bound = 64

// quickExp2 returns 2 to the power of t's fraction, with 62 fraction bits.
func quickExp2(t quickExponent) uint64 {
	g := uint64(t) << 15 >> 8 // what the table leaves, under 2^-8, with 64 fraction bits
	sum := ln2 + high(g, exp2Term2+high(g, exp2Term3+high(g, exp2Term4+high(g, exp2Term5))))
	entry := exp2Table[uint8(t>>49)].hi
	return entry + high(entry, high(g, sum))
}

// roundQuickExp2 rounds 2^t. ok is false if t is out of range, or if the two ends of the bound round differently.
func roundQuickExp2(t quickExponent, bound uint64) (result Q32, ok bool) {
	if t < minQuickExponent || t > maxQuickExponent {
		return 0, false
	}
	v := quickExp2(t)
	shift := uint(29-t>>57) & 63 // keeps one bit more than a Q32, to round by
	lowest := ((v-bound)>>shift + 1) >> 1
	highest := ((v+bound)>>shift + 1) >> 1
	return Q32(lowest), lowest == highest
}

// quickTimesLog2E returns x/ln 2, for |x| < 23. The constant's rounding costs 0.2 units and the product's 1.
func quickTimesLog2E(x Q32) quickExponent {
	return quickExponent(high(uint64(x)<<26, log2Term1) - uint64(x>>63)&log2Term1)
}

// quickPowerExponent returns y times a logarithm from shortLog2. A product of 63 or more in size comes out between
// 63 and 64, which is out of the quick range.
func quickPowerExponent(log, y Q32) quickExponent {
	p := product(magnitude(log), magnitude(y)) // with 88 fraction bits
	sign := (log ^ y) >> 63
	return quickExponent(Q32(min(p.hi, 63<<24)<<33|p.lo>>31) ^ sign - sign)
}

// quickPowerBound adds the logarithm's error to quickExp2Bound. y multiplies that error, and the slope of 2^t, which is
// under 1.4, multiplies it again. The bound allows 2 for the slope.
func quickPowerBound(y Q32) uint64 {
	const perWholeY = 2 * logBound << (62 - 56)
	return quickExp2Bound + magnitude(y)/(uint64(One)/perWholeY)
}
