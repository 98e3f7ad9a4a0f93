package fixed

import "math"

// Vec3 is a point or a direction in space.
type Vec3 struct{ X, Y, Z Q32 }

// Add returns v+w. It wraps as + does.
func (v Vec3) Add(w Vec3) Vec3 { return Vec3{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v-w. It wraps as - does.
func (v Vec3) Sub(w Vec3) Vec3 { return Vec3{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Neg returns -v.
func (v Vec3) Neg() Vec3 { return Vec3{-v.X, -v.Y, -v.Z} }

// Scale returns {v.X.Mul(k), v.Y.Mul(k), v.Z.Mul(k)}.
func (v Vec3) Scale(k Q32) Vec3 { return Vec3{v.X.Mul(k), v.Y.Mul(k), v.Z.Mul(k)} }

// Dot returns the exact dot product, rounded once and clamped.
func (v Vec3) Dot(w Vec3) Q32 { return total{}.plus(v.X, w.X).plus(v.Y, w.Y).plus(v.Z, w.Z).round() }

// Cross returns the exact cross product, each component rounded once and clamped. The x axis crossed with the y axis
// is the z axis.
func (v Vec3) Cross(w Vec3) Vec3 {
	return Vec3{
		Vec2{v.Y, v.Z}.Cross(Vec2{w.Y, w.Z}),
		Vec2{v.Z, v.X}.Cross(Vec2{w.Z, w.X}),
		Vec2{v.X, v.Y}.Cross(Vec2{w.X, w.Y}),
	}
}

// Len returns the length of v, correctly rounded over the whole range.
func (v Vec3) Len() Q32 { return hypot(magnitude(v.X), magnitude(v.Y), magnitude(v.Z)) }

// Normalize returns the unit vector along v, within one raw unit on each component, by the formula of
// [Vec2.Normalize]. The zero vector gives zero.
func (v Vec3) Normalize() Vec3 {
	if v == (Vec3{}) {
		return v
	}
	fx := float64(v.X)
	fy := float64(v.Y)
	fz := float64(v.Z)
	k := float64(One) / math.Sqrt(fx*fx+fy*fy+fz*fz)
	x, sureX := unitGuess(fx*k, v.X)
	y, sureY := unitGuess(fy*k, v.Y)
	z, sureZ := unitGuess(fz*k, v.Z)
	if sureX && sureY && sureZ {
		return Vec3{x, y, z}
	}
	u := normalize([4]Q32{v.X, v.Y, v.Z})
	return Vec3{u[0], u[1], u[2]}
}

// Rotate turns v by the unit quaternion q. Each component is v.Dot of a row of q's matrix, whose entries, such as
// 1 - 2(y² + z²) and 2(xy - zw), are exact and then rounded once.
func (v Vec3) Rotate(q Quat) Vec3 {
	diagonal := func(a, b Q32) Q32 { return total{}.plus(One, Half).minus(a, a).minus(b, b).twice().round() }
	pair := func(a, b, c Q32) (sum, difference Q32) {
		t := total{}.plus(a, b)
		return t.plus(c, q.W).twice().round(), t.minus(c, q.W).twice().round()
	}
	yx, xy := pair(q.X, q.Y, q.Z)
	zy, yz := pair(q.Y, q.Z, q.X)
	xz, zx := pair(q.Z, q.X, q.Y)
	return Vec3{
		v.Dot(Vec3{diagonal(q.Y, q.Z), xy, xz}),
		v.Dot(Vec3{yx, diagonal(q.Z, q.X), yz}),
		v.Dot(Vec3{zx, zy, diagonal(q.X, q.Y)}),
	}
}

// AngleTo returns the angle between v and w, from 0 to Pi, or 0 if either is zero. It is
// Atan2(a.Cross(b).Len(), a.Dot(b)), where a and b are v and w normalized.
func (v Vec3) AngleTo(w Vec3) Q32 {
	a, b := v.Normalize(), w.Normalize()
	return Atan2(a.Cross(b).Len(), a.Dot(b))
}

// Lerp applies [Q32.Lerp] to each component.
func (v Vec3) Lerp(w Vec3, t Q32) Vec3 {
	return Vec3{v.X.Lerp(w.X, t), v.Y.Lerp(w.Y, t), v.Z.Lerp(w.Z, t)}
}

// Dist returns the distance from v to w, correctly rounded and clamped, even where w.Sub(v) would wrap.
func (v Vec3) Dist(w Vec3) Q32 { return hypot(gap(v.X, w.X), gap(v.Y, w.Y), gap(v.Z, w.Z)) }

// Within reports whether the exact distance from v to w is at most radius.
func (v Vec3) Within(w Vec3, radius Q32) bool {
	return radius >= 0 && !squareOf(uint64(radius)).below(v.squareTo(w))
}

// CompareDist returns -1 if a is nearer to v than b is, 1 if it is farther, and 0 if the distances are exactly equal.
func (v Vec3) CompareDist(a, b Vec3) int { return v.squareTo(a).compare(v.squareTo(b)) }

// MoveTowards returns v moved by step toward target, by the formula of [Vec2.MoveTowards].
func (v Vec3) MoveTowards(target Vec3, step Q32) Vec3 {
	if step <= 0 {
		return v
	}
	if v.Within(target, step) {
		return target
	}
	x := gap(v.X, target.X)
	y := gap(v.Y, target.Y)
	z := gap(v.Z, target.Z)
	if (x|y|z)>>62 != 0 {
		x /= 4
		y /= 4
		z /= 4
	}
	s := uint64(step)
	length := uint64(hypot(x, y, z))
	return Vec3{
		approach(v.X, target.X, share(x, s, length)),
		approach(v.Y, target.Y, share(y, s, length)),
		approach(v.Z, target.Z, share(z, s, length)),
	}
}

// ClampLen shortens v to limit if it is longer. It is Vec3{}.MoveTowards(v, limit), so rounding can leave the
// length a raw unit or two from limit.
func (v Vec3) ClampLen(limit Q32) Vec3 { return Vec3{}.MoveTowards(v, limit) }

func (v Vec3) squareTo(w Vec3) total {
	x := gap(v.X, w.X)
	y := gap(v.Y, w.Y)
	z := gap(v.Z, w.Z)
	return squareOf(x).add(product(y, y)).add(product(z, z))
}
