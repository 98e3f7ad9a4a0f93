package fixed

import (
	"math"
	"math/bits"
)

// Vec2 is a point or a direction in the plane.
type Vec2 struct{ X, Y Q32 }

// Add returns v+w. It wraps as + does.
func (v Vec2) Add(w Vec2) Vec2 { return Vec2{v.X + w.X, v.Y + w.Y} }

// Sub returns v-w. It wraps as - does.
func (v Vec2) Sub(w Vec2) Vec2 { return Vec2{v.X - w.X, v.Y - w.Y} }

// Neg returns -v.
func (v Vec2) Neg() Vec2 { return Vec2{-v.X, -v.Y} }

// Scale returns {v.X.Mul(k), v.Y.Mul(k)}.
func (v Vec2) Scale(k Q32) Vec2 { return Vec2{v.X.Mul(k), v.Y.Mul(k)} }

// Dot returns the exact value of v.X*w.X + v.Y*w.Y, rounded once and clamped.
func (v Vec2) Dot(w Vec2) Q32 { return sumOfProducts(v.X, w.X, v.Y, w.Y) }

// Len returns the length of v, correctly rounded over the whole range.
func (v Vec2) Len() Q32 { return hypot(magnitude(v.X), magnitude(v.Y), 0) }

// Normalize returns the unit vector along v, within one raw unit on each component. The zero vector gives zero.
//
// It is {w.X.Div(w.Len()), w.Y.Div(w.Len())}, where w is v times the power of two that puts its larger magnitude
// in [2^29, 2^30), rounded toward zero. Scaling first keeps tiny and huge vectors accurate.
func (v Vec2) Normalize() Vec2 {
	x, y := magnitude(v.X), magnitude(v.Y)
	if x|y == 0 {
		return Vec2{}
	}
	fx, fy := float64(v.X), float64(v.Y)
	k := float64(One) / math.Sqrt(fx*fx+fy*fy)
	ux, sureX := unitGuess(fx*k, v.X)
	uy, sureY := unitGuess(fy*k, v.Y)
	if sureX && sureY {
		return Vec2{ux, uy}
	}
	shift := bits.LeadingZeros64(x | y)
	w := Vec2{saturate(x<<shift>>2, v.X>>63), saturate(y<<shift>>2, v.Y>>63)}
	length := w.Len()
	return Vec2{w.X.Div(length), w.Y.Div(length)}
}

// Cross returns the exact value of v.X*w.Y - v.Y*w.X, rounded once and clamped. It is positive if w is
// counterclockwise of v, with y up.
func (v Vec2) Cross(w Vec2) Q32 { return total{}.plusCross(v, w).round() }

// Perp returns {-v.Y, v.X}: v after exactly a quarter turn counterclockwise.
func (v Vec2) Perp() Vec2 { return Vec2{-v.Y, v.X} }

// Rotate turns v counterclockwise. With sin, cos = SinCos(radians), it is {v.Dot({cos, -sin}), v.Dot({sin, cos})}.
func (v Vec2) Rotate(radians Q32) Vec2 {
	sin, cos := SinCos(radians)
	return Vec2{v.Dot(Vec2{cos, -sin}), v.Dot(Vec2{sin, cos})}
}

// Angle returns Atan2(v.Y, v.X).
func (v Vec2) Angle() Q32 { return Atan2(v.Y, v.X) }

// AngleTo returns the turn from v to w, from -Pi to Pi, or 0 if either is zero. Opposite vectors give Pi, in a
// mirror too. It is Atan2(a.Cross(b), a.Dot(b)), where a and b are v and w normalized.
func (v Vec2) AngleTo(w Vec2) Q32 {
	a, b := v.Normalize(), w.Normalize()
	return Atan2(a.Cross(b), a.Dot(b))
}

// Lerp returns {v.X.Lerp(w.X, t), v.Y.Lerp(w.Y, t)}.
func (v Vec2) Lerp(w Vec2, t Q32) Vec2 { return Vec2{v.X.Lerp(w.X, t), v.Y.Lerp(w.Y, t)} }

// Dist returns the distance from v to w, correctly rounded and clamped, even where w.Sub(v) would wrap.
func (v Vec2) Dist(w Vec2) Q32 { return hypot(gap(v.X, w.X), gap(v.Y, w.Y), 0) }

// Within reports whether the exact distance from v to w is at most radius.
func (v Vec2) Within(w Vec2, radius Q32) bool {
	return radius >= 0 && !squareOf(uint64(radius)).below(v.squareTo(w))
}

// CompareDist returns -1 if a is nearer to v than b is, 1 if it is farther, and 0 if the distances are exactly equal.
func (v Vec2) CompareDist(a, b Vec2) int { return v.squareTo(a).compare(v.squareTo(b)) }

// MoveTowards returns v moved by step toward target. It never passes target on any axis, and any positive step
// makes progress.
//
// It is v if step <= 0, and target if v.Within(target, step). Otherwise each component moves by
// d.X.MulDiv(step, d.Len()) and so on, but no farther than the target's, where d is the exact target - v. If a
// component of d reaches 2^30 in size, d is first divided by 4, toward zero.
func (v Vec2) MoveTowards(target Vec2, step Q32) Vec2 {
	if step <= 0 {
		return v
	}
	x, y := gap(v.X, target.X), gap(v.Y, target.Y)
	if (x|y)>>62 != 0 {
		far := Vec3{v.X, v.Y, 0}.MoveTowards(Vec3{target.X, target.Y, 0}, step)
		return Vec2{far.X, far.Y}
	}
	s := uint64(step)
	length := uint64(hypot(x, y, 0))
	if length <= s && v.Within(target, step) {
		return target
	}
	return Vec2{approach(v.X, target.X, share(x, s, length)), approach(v.Y, target.Y, share(y, s, length))}
}

// ClampLen shortens v to limit if it is longer. It is Vec2{}.MoveTowards(v, limit), so rounding can leave the
// length a raw unit or two from limit.
func (v Vec2) ClampLen(limit Q32) Vec2 { return Vec2{}.MoveTowards(v, limit) }

func (v Vec2) squareTo(w Vec2) total {
	x, y := gap(v.X, w.X), gap(v.Y, w.Y)
	return total{low: product(x, x)}.add(product(y, y))
}
