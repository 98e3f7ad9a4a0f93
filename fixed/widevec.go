package fixed

// wideVec is a vector that neither wraps nor rounds.
type wideVec struct{ x, y int320 }

// to returns w - v.
func (v Vec2) to(w Vec2) wideVec {
	return wideVec{widen(w.X).sub(widen(v.X)), widen(w.Y).sub(widen(v.Y))}
}

func (s wideVec) dot(t wideVec) int320 { return s.x.mul(t.x).add(s.y.mul(t.y)) }

func (s wideVec) cross(t wideVec) int320 { return s.x.mul(t.y).sub(s.y.mul(t.x)) }

// unit returns s normalized, after cutting it to 62 bits toward zero.
func (s wideVec) unit() Vec2 {
	x, y := s.x.abs(), s.y.abs()
	n := 62 - max(x.bitLen(), y.bitLen())
	return Vec2{Q32(x.shift(n).w0) * Q32(s.x.sign()), Q32(y.shift(n).w0) * Q32(s.y.sign())}.Normalize()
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
