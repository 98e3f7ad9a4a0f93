package fixed

import "math/bits"

// Sin returns the sine of x radians, correctly rounded over the whole range.
func Sin(x Q32) Q32 { return sineAhead(x, 0) }

// Cos returns the cosine of x radians, correctly rounded over the whole range.
func Cos(x Q32) Q32 { return sineAhead(x, quarterTurn) }

// fullSin is Sin without the quick estimate.
func fullSin(x Q32) Q32 {
	t := turns(x)
	if e := estimateOf(sine(t), sineBound, 63); !e.doubtful() {
		return e.round((Q32(t) ^ x) >> 63)
	}
	return slowSin(x)
}

// fullCos is Cos without the quick estimate.
func fullCos(x Q32) Q32 {
	t := turns(x) + quarterTurn
	if e := estimateOf(sine(t), sineBound, 63); !e.doubtful() {
		return e.round(Q32(t) >> 63)
	}
	return slowCos(x)
}

// SinCos returns Sin(x) and Cos(x), in less time than the two calls.
func SinCos(x Q32) (sin, cos Q32) {
	t := turns(x)
	s, c := sineCosine(t)
	es, ec := estimateOf(s, sineBound, 63), estimateOf(c, sineBound, 63)
	if !es.doubtful() && !ec.doubtful() {
		return es.round((Q32(t) ^ x) >> 63), ec.round(Q32(t+quarterTurn) >> 63)
	}
	return Sin(x), Cos(x)
}

// Tan returns the tangent of x radians, correctly rounded and clamped. Results above 4,096 in size take the slow
// path, as do about one in a hundred of those near 1,000.
func Tan(x Q32) Q32 {
	t := turns(x)
	if e, ok := tangent(t); ok && !e.doubtful() {
		return e.round((Q32(t<<1) ^ x) >> 63)
	}
	return slowTan(x)
}

const quarterTurn = 1 << 62

// turns returns |x| in turns modulo 1, with 64 fraction bits. The constant's rounding costs 1/4 unit and the product's 1.
func turns(x Q32) uint64 {
	a := magnitude(x)
	return a*turnsPerRadianHi + high(a, turnsPerRadianLo)
}

// sineBound is the error of sine and sineCosine, in units of 2^-63. The angle is off by 1.25 * 2^-64 turns from turns,
// which is 3.93 units; by 0.79 from the mirror; and by 0.51 from its conversion to radians. The table adds 0.51, the
// series 1.2 and the two last products 2, since for the cosine they err in the same direction. That makes under 9.
const sineBound = 9

// splitAngle mirrors t turns into the first quadrant. It returns an entry of the table, and the rest d < pi/512 in radians
// with 64 fraction bits.
func splitAngle(t uint64) (i, d uint64) {
	t = t<<2 ^ uint64(int64(t<<1)>>63)
	return t >> 56, high(t<<8, quarterPi) >> 7
}

// reduceAngle splits an angle, and returns sin d and 1 - cos d with 64 fraction bits. The first terms left out are
// d^7/7! < 2^-63.7 and d^8/8!.
func reduceAngle(t uint64) (i uint8, sin, versine uint64) {
	entry, d := splitAngle(t)
	square := high(d, d)
	sin = d - high(high(d, square), unit64/6-high(square, unit64/120))
	versine = high(square, unit64/2-high(square, unit64/24-high(square, unit64/720)))
	return uint8(entry), sin, versine
}

// sine returns the size of the sine of t turns, with 63 fraction bits.
func sine(t uint64) uint64 {
	i, sin, versine := reduceAngle(t)
	s, c := sineTable[i], sineTable[256-int(i)]
	return s + high(c, sin) - high(s, versine)
}

// sineCosine also returns the size of the cosine.
func sineCosine(t uint64) (uint64, uint64) {
	i, sin, versine := reduceAngle(t)
	s, c := sineTable[i], sineTable[256-int(i)]
	// Rounding can take a cosine that is next to zero below it.
	cosine, below := bits.Sub64(c-high(c, versine), high(s, sin), 0)
	return s + high(c, sin) - high(s, versine), cosine & (below - 1)
}

// tangent estimates the size of the tangent, if that is under 2^12. With sine and cosine each off by e, their quotient q
// is off by e(1+q)/cos, which is under e(1+q)².
func tangent(t uint64) (e estimate, ok bool) {
	s, c := sineCosine(t)
	if s>>12 >= c {
		return estimate{}, false
	}
	q, _ := bits.Div64(s>>12, s<<52, c)
	size := q>>52 + 2
	return estimate{q >> 20, q << 44, sineBound<<33*size*size + 1<<44}, true
}
