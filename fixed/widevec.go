package fixed

// wideVec is a vector that neither wraps nor rounds.
type wideVec struct{ x, y int320 }

// to returns w - v.
func (v Vec2) to(w Vec2) wideVec {
	return wideVec{widen(w.X).sub(widen(v.X)), widen(w.Y).sub(widen(v.Y))}
}

func (s wideVec) dot(t wideVec) int320 { return s.x.mul(t.x).add(s.y.mul(t.y)) }

func (s wideVec) cross(t wideVec) int320 { return s.x.mul(t.y).sub(s.y.mul(t.x)) }

// direction returns s scaled as [directionOf] scales a vector.
func (s wideVec) direction() Vec2 {
	d := directionOf(s.x, s.y, int320{})
	return Vec2{d.X, d.Y}
}

// unit returns the direction of s, normalized.
func (s wideVec) unit() Vec2 { return s.direction().Normalize() }

// turnTo returns a vector whose angle is the turn from s to t.
func (s wideVec) turnTo(t wideVec) wideVec { return wideVec{s.dot(t), s.cross(t)} }

// mirrored returns s mirrored in the x axis, which negates its angle.
func (s wideVec) mirrored() wideVec { return wideVec{s.x, s.y.neg()} }

// directionOf scales a vector by a power of two so that its largest component has 62 bits, cutting toward zero.
func directionOf(x, y, z int320) Vec3 {
	n := 62 - max(x.abs().bitLen(), y.abs().bitLen(), z.abs().bitLen())
	cut := func(a int320) Q32 { return Q32(a.abs().shift(n).w0) * Q32(a.sign()) }
	return Vec3{cut(x), cut(y), cut(z)}
}

// fraction is num/den, with den > 0.
type fraction struct{ num, den int320 }

func (t fraction) less(u fraction) bool { return t.num.mul(u.den).less(u.num.mul(t.den)) }

// scaled returns (from + t*d) * t.den.
func (t fraction) scaled(from, d wideVec) wideVec {
	return wideVec{from.x.mul(t.den).add(d.x.mul(t.num)), from.y.mul(t.den).add(d.y.mul(t.num))}
}

// point returns from + t*d, rounded.
func (t fraction) point(from Vec2, d wideVec) Vec2 {
	p := t.scaled(Vec2{}.to(from), d)
	return Vec2{p.x.divRound(t.den), p.y.divRound(t.den)}
}
