package fixed

// Quat is a quaternion, W + Xi + Yj + Zk. One of length 1 is a rotation, which [Vec3.Rotate] applies.
// The zero Quat is not a rotation: start from [IdentityQuat].
type Quat struct{ X, Y, Z, W Q32 }

// IdentityQuat returns the rotation that changes nothing.
func IdentityQuat() Quat { return Quat{W: One} }

// AxisAngle returns the rotation about axis, counterclockwise as seen from its tip. A zero axis gives IdentityQuat.
// With sin, cos = SinCos(radians.Mul(Half)), it is axis.Normalize().Scale(sin), and cos for W.
func AxisAngle(axis Vec3, radians Q32) Quat {
	if axis == (Vec3{}) {
		return IdentityQuat()
	}
	sin, cos := SinCos(radians.Mul(Half))
	v := axis.Normalize().Scale(sin)
	return Quat{v.X, v.Y, v.Z, cos}
}

// Mul returns the rotation r followed by q: the exact Hamilton product, each component rounded once and clamped.
// Rounding adds up, so normalize an orientation that is multiplied on every tick.
func (q Quat) Mul(r Quat) Quat {
	return Quat{
		total{}.plus(q.W, r.X).plus(q.X, r.W).plus(q.Y, r.Z).minus(q.Z, r.Y).round(),
		total{}.plus(q.W, r.Y).plus(q.Y, r.W).plus(q.Z, r.X).minus(q.X, r.Z).round(),
		total{}.plus(q.W, r.Z).plus(q.Z, r.W).plus(q.X, r.Y).minus(q.Y, r.X).round(),
		total{}.plus(q.W, r.W).minus(q.X, r.X).minus(q.Y, r.Y).minus(q.Z, r.Z).round(),
	}
}

// Inverse returns {-q.X, -q.Y, -q.Z, q.W}, which undoes the rotation q. For a q of another length than 1 this is only
// the conjugate.
func (q Quat) Inverse() Quat { return Quat{-q.X, -q.Y, -q.Z, q.W} }

// Dot returns the exact dot product, rounded once and clamped.
func (q Quat) Dot(r Quat) Q32 { return q.dot(r).round() }

// Len returns the length of q, correctly rounded and clamped.
func (q Quat) Len() Q32 { return q.dot(q).root() }

// Normalize returns q at length 1, by the formula of [Vec2.Normalize]. The zero Quat gives IdentityQuat.
func (q Quat) Normalize() Quat {
	if q == (Quat{}) {
		return IdentityQuat()
	}
	u := normalize([4]Q32{q.X, q.Y, q.Z, q.W})
	return Quat{u[0], u[1], u[2], u[3]}
}

// Nlerp turns from q to r the short way, at a speed that is not quite even. It is q for t <= 0 and r for t >= 1.
// Between them it is (1-t)q + tr, each component rounded once, then normalized; r is negated first if q.Dot(r) < 0.
func (q Quat) Nlerp(r Quat, t Q32) Quat {
	switch {
	case t <= 0:
		return q
	case t >= One:
		return r
	}
	return q.blend(One-t, q.nearer(r), t).Normalize()
}

// Slerp turns from q to r the short way, at an even speed. It is [Quat.Nlerp] with the weights
// Sin(a - a.Mul(t)).Div(Sin(a)) and Sin(a.Mul(t)).Div(Sin(a)) in place of 1-t and t, where a is
// 2*Atan2(|q-r|, |q+r|). For a under 2^-10 the two agree to within rounding, and it is Nlerp itself.
func (q Quat) Slerp(r Quat, t Q32) Quat {
	near := q.nearer(r)
	a := 2 * Atan2(q.blend(One, near, -One).Len(), q.blend(One, near, One).Len())
	if t <= 0 || t >= One || a < One>>10 {
		return q.Nlerp(r, t)
	}
	sin := Sin(a)
	part := a.Mul(t)
	return q.blend(Sin(a-part).Div(sin), near, Sin(part).Div(sin)).Normalize()
}

func (q Quat) dot(r Quat) total {
	return total{}.plus(q.X, r.X).plus(q.Y, r.Y).plus(q.Z, r.Z).plus(q.W, r.W)
}

// nearer returns whichever of r and -r, which are the same rotation, is nearer to q.
func (q Quat) nearer(r Quat) Quat {
	if q.Dot(r) < 0 {
		return Quat{-r.X, -r.Y, -r.Z, -r.W}
	}
	return r
}

// blend returns a*q + b*r.
func (q Quat) blend(a Q32, r Quat, b Q32) Quat {
	return Quat{
		sumOfProducts(a, q.X, b, r.X), sumOfProducts(a, q.Y, b, r.Y),
		sumOfProducts(a, q.Z, b, r.Z), sumOfProducts(a, q.W, b, r.W),
	}
}
