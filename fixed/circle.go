package fixed

// Circle is a disc. One whose Radius is not positive is empty, and overlaps nothing.
type Circle struct {
	Center Vec2
	Radius Q32
}

// Empty reports whether c has no area.
func (c Circle) Empty() bool { return c.Radius <= 0 }

// Translate returns c moved by v.
func (c Circle) Translate(v Vec2) Circle { return Circle{c.Center.Add(v), c.Radius} }

// MirrorX returns c reflected in the line x = 0.
func (c Circle) MirrorX() Circle { return Circle{Vec2{-c.Center.X, c.Center.Y}, c.Radius} }

// Contains reports whether p is in c or on its edge, exactly.
func (c Circle) Contains(p Vec2) bool { return c.Center.Within(p, c.Radius) }

// Overlaps reports whether c and d share any area, exactly. Circles that only touch do not.
func (c Circle) Overlaps(d Circle) bool {
	if c.Empty() || d.Empty() {
		return false
	}
	reach := uint64(c.Radius) + uint64(d.Radius)
	return c.Center.squareTo(d.Center).below(squareOf(reach))
}

// OverlapsBox returns b.OverlapsCircle(c).
func (c Circle) OverlapsBox(b Box) bool { return b.OverlapsCircle(c) }

// OverlapsSegment reports whether some point of s is inside c and off its edge, exactly.
func (c Circle) OverlapsSegment(s Segment) bool {
	if !c.surrounds(s.bounds().Closest(c.Center)) {
		return false
	}
	if c.surrounds(s.A) || c.surrounds(s.B) {
		return true
	}
	along := s.A.to(s.B)
	toCenter := s.A.to(c.Center)
	foot := along.dot(toCenter)
	square := along.dot(along)
	nearestIsBetweenEnds := foot.sign() > 0 && foot.less(square)
	return nearestIsBetweenEnds && c.chord(toCenter, along).sign() > 0
}

// surrounds reports whether p is inside c and off its edge.
func (c Circle) surrounds(p Vec2) bool {
	return !c.Empty() && c.Center.squareTo(p).below(squareOf(uint64(c.Radius)))
}

// chord returns the square of half the chord that a line cuts from c, times |along|². It is negative if the line
// misses. toCenter starts at any point of the line.
func (c Circle) chord(toCenter, along wideVec) int320 {
	r := widen(c.Radius)
	off := along.cross(toCenter)
	return r.mul(r).mul(along.dot(along)).sub(off.mul(off))
}
