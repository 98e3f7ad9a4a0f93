package fixed

import "math/bits"

// Atan2 returns the angle of the point (x, y), from -Pi to Pi, correctly rounded. Atan2(0, 0) is 0.
func Atan2(y, x Q32) Q32 {
	if x|y == 0 {
		return 0
	}
	if e := estimateOf(angle(magnitude(y), magnitude(x), x>>63), angleBound, 62); !e.doubtful() {
		return e.round(y >> 63)
	}
	return slowAtan2(y, x)
}

// Atan returns the arctangent of x in radians, correctly rounded.
func Atan(x Q32) Q32 { return Atan2(x, One) }

// Asin returns the arcsine of x in radians, correctly rounded. It clamps x to [-1, 1].
func Asin(x Q32) Q32 {
	x = x.Clamp(-One, One)
	leg, other := legs(x)
	if e := estimateOf(angle(leg, other, 0), angleBound+1, 62); !e.doubtful() {
		return e.round(x >> 63)
	}
	return slowArc(x, false)
}

// Acos returns the arccosine of x in radians, correctly rounded. It clamps x to [-1, 1].
func Acos(x Q32) Q32 {
	x = x.Clamp(-One, One)
	leg, other := legs(x)
	if e := estimateOf(angle(other, leg, x>>63), angleBound+1, 62); !e.doubtful() {
		return e.round(0)
	}
	return slowArc(x, true)
}

// legs returns the legs of a right triangle whose hypotenuse is 1: |x| and the root of 1 - x², with 62 fraction bits.
// The root is off by up to 1/2 of a unit, which adds as much to the error of the angle.
func legs(x Q32) (leg, other uint64) {
	leg = magnitude(x) << 30
	return leg, uint64(roundRoot(uint128{1 << 60, 0}.sub(product(leg, leg))))
}

// angleBound is the error of angle, in units of 2^-62. The first term left out, d^7/7, is under 10.3. Scaling the point
// costs 1, the rotation 1.01, the division and the series 0.8, the last shift 1, the table 0.5 and the mirrors 1.5. That makes
// under 17.
const angleBound = 17

// angle returns the angle of the point (x, y), with 62 fraction bits. left is -1 to mirror it in the y axis, or 0.
func angle(y, x uint64, left Q32) uint64 {
	a, b := min(x, y), max(x, y)
	shift := uint(bits.LeadingZeros64(b)) & 63
	a, b = a<<shift>>1, b<<shift>>1

	// Turning the point back by an angle from the table leaves a slope d under 2^-8 + 2^-22.
	i := uint8(uint32(a>>39) << 8 / (uint32(b>>39) + 1))
	slope := uint64(i) << 56
	d, _ := bits.Div64(a-high(b, slope), 0, b+high(a, slope))
	square := high(d, d)
	v := atanTable[i] + (d-high(high(d, square), unit64/3-high(square, unit64/5)))>>2

	// Unfold the octant without branches: v becomes pi/2 - v if y > x, and then pi - v if left is set. With 62 fraction
	// bits, the bits of quarterPi stand for pi.
	_, steep := bits.Sub64(x, y, 0)
	v = v ^ -steep + steep + quarterPi>>1&-steep
	return v ^ uint64(left) - uint64(left) + quarterPi&uint64(left)
}
