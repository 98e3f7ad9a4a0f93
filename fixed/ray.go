package fixed

import "math/bits"

// Ray is the half line from Origin along Dir. Dir may have any length, so target.Sub(origin) aims exactly at target.
// A ray whose Dir is zero hits nothing, and no ray hits an empty shape.
//
// Whether a ray hits is decided exactly. Grazing a shape counts, so no ray slips between two tiles. A ray that starts
// on the edge of a box or a circle and at once leaves it does not hit it.
type Ray struct{ Origin, Dir Vec2 }

// Hit is where a ray first meets a shape, at Origin + t*Dir. Dir is first doubled until a component reaches 2^29 in
// size, and t is an exact fraction, but for a circle, where the root of the discriminant is rounded down to an integer
// in raw units.
type Hit struct {
	// Dist is t*|Dir|, rounded and clamped, with |Dir| rounded down to 64 fraction bits.
	Dist Q32
	// Point is Origin + t*Dir, each component rounded once and clamped.
	Point Vec2
	// Normal is the surface's exact normal on the ray's side, cut to 62 bits and normalized. At the corner of a box it
	// is diagonal. It is Dir.Neg().Normalize() if the ray starts inside the shape or meets a segment end on.
	Normal Vec2
}

// CastBox returns where r first meets b.
func (r Ray) CastBox(b Box) (Hit, bool) {
	if b.Empty() || r.Dir == (Vec2{}) {
		return Hit{}, false
	}
	outside := staysOutside(r.Origin.X, r.Dir.X, b.Min.X, b.Max.X) || staysOutside(r.Origin.Y, r.Dir.Y, b.Min.Y, b.Max.Y)
	rising := (r.Dir.X > 0) == (r.Dir.Y > 0)
	if outside || r.passes(b.diagonal(rising)) {
		return Hit{}, false
	}
	// This is the slab method: the ray enters the box when it has entered the box's range on both axes.
	d := r.scaledDir()
	inX := entry(r.Origin.X, d.x, b.Min.X, b.Max.X)
	inY := entry(r.Origin.Y, d.y, b.Min.Y, b.Max.Y)
	t := inX
	normal := Vec2{-Q32(d.x.sign()), -Q32(d.y.sign())}
	switch {
	case r.Dir.Y == 0:
	case r.Dir.X == 0:
		t = inY
	case inX.less(inY):
		t = inY
		normal.X = 0
	case inY.less(inX):
		normal.Y = 0
	}
	if t.num.negative() {
		return r.atOrigin(), true
	}
	return r.hit(d, t, normal.Normalize()), true
}

// CastCircle returns where r first meets c.
func (r Ray) CastCircle(c Circle) (Hit, bool) {
	if c.Empty() || r.Dir == (Vec2{}) || r.clearlyMisses(c) {
		return Hit{}, false
	}
	if c.surrounds(r.Origin) {
		return r.atOrigin(), true
	}
	d := r.scaledDir()
	toCenter := r.Origin.to(c.Center)
	foot := d.dot(toCenter)
	if foot.sign() <= 0 {
		return Hit{}, false
	}
	chord := c.chord(toCenter, d)
	if chord.negative() {
		return Hit{}, false
	}
	t := fraction{foot.sub(chord.root()), d.dot(d)}
	// The normal comes from the unrounded point, since a circle may be only a few raw units wide.
	return r.hit(d, t, t.scaled(c.Center.to(r.Origin), d).unit()), true
}

// CastSegment returns where r first meets s. A ray that starts on s hits it, whichever way it points.
func (r Ray) CastSegment(s Segment) (Hit, bool) {
	if r.Dir == (Vec2{}) || r.passes(s) {
		return Hit{}, false
	}
	d := r.scaledDir()
	toA, toB := r.Origin.to(s.A), r.Origin.to(s.B)
	sideA, sideB := d.cross(toA), d.cross(toB)
	switch {
	case sideA == sideB: // both are zero: s lies along the ray's line
		near, far := d.dot(toA), d.dot(toB)
		if far.less(near) {
			near, far = far, near
		}
		if far.negative() {
			return Hit{}, false
		}
		if near.negative() {
			return r.atOrigin(), true
		}
		return r.hit(d, fraction{near, d.dot(d)}, d.unit().Neg()), true
	case sideB.less(sideA):
		s = Segment{s.B, s.A}
		toA = toB
	}
	edge := s.A.to(s.B)
	t := fraction{toA.cross(edge), d.cross(edge)}
	if t.num.negative() {
		return Hit{}, false
	}
	return r.hit(d, t, edge.unit().Perp()), true
}

// scaledDir returns Dir doubled until it is long, so that rounding a square root loses nothing however short Dir is.
func (r Ray) scaledDir() wideVec {
	n := max(bits.LeadingZeros64(magnitude(r.Dir.X)|magnitude(r.Dir.Y))-2, 0)
	return wideVec{widen(r.Dir.X << n), widen(r.Dir.Y << n)}
}

func (r Ray) atOrigin() Hit { return Hit{0, r.Origin, r.Dir.Normalize().Neg()} }

func (r Ray) hit(d wideVec, t fraction, normal Vec2) Hit {
	length := d.dot(d).shift(2 * fractionBits).root()
	return Hit{length.mul(t.num).divRound(t.den.shift(fractionBits)), t.point(r.Origin, d), normal}
}

// staysOutside reports whether, on one axis, a ray is outside [lo, hi] everywhere past its origin.
func staysOutside(origin, dir, lo, hi Q32) bool {
	switch {
	case dir < 0:
		return origin <= lo
	case dir > 0:
		return origin >= hi
	}
	return origin < lo || origin > hi
}

// entry returns when a ray enters [lo, hi] on one axis. It means nothing if dir is zero.
func entry(origin Q32, dir int320, lo, hi Q32) fraction {
	if dir.negative() {
		return fraction{widen(origin).sub(widen(hi)), dir.neg()}
	}
	return fraction{widen(lo).sub(widen(origin)), dir}
}

// offset returns how far p is to the left of the ray's line, times |Dir|.
func (r Ray) offset(p Vec2) total { return total{}.plusCross(r.Dir, p).plusCross(r.Origin, r.Dir) }

// passes reports whether s is wholly to one side of the ray's line.
func (r Ray) passes(s Segment) bool { return r.offset(s.A).sign()*r.offset(s.B).sign() > 0 }

// clearlyMisses is a cheap test that settles most misses: it takes |Dir.X| + |Dir.Y| for the length of Dir.
func (r Ray) clearlyMisses(c Circle) bool {
	radius := uint64(c.Radius)
	reach := total{}.add(product(magnitude(r.Dir.X), radius)).add(product(magnitude(r.Dir.Y), radius))
	off := r.offset(c.Center)
	return reach.below(off) || off.add(reach.low).sign() < 0
}
