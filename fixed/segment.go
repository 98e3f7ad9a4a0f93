package fixed

// Segment is the straight line from A to B, both included. It is a point if they are equal.
type Segment struct{ A, B Vec2 }

// Translate returns s moved by v.
func (s Segment) Translate(v Vec2) Segment { return Segment{s.A.Add(v), s.B.Add(v)} }

// MirrorX returns s reflected in the line x = 0.
func (s Segment) MirrorX() Segment { return Segment{Vec2{-s.A.X, s.A.Y}, Vec2{-s.B.X, s.B.Y}} }

// Contains reports whether p is exactly on s.
func (s Segment) Contains(p Vec2) bool { return s.bounds().Contains(p) && s.side(p) == 0 }

// Closest returns the exact point of s nearest to p, each component rounded once.
func (s Segment) Closest(p Vec2) Vec2 {
	along := s.A.to(s.B)
	t := fraction{along.dot(s.A.to(p)), along.dot(along)}
	switch {
	case t.num.sign() <= 0:
		return s.A
	case t.den.less(t.num):
		return s.B
	}
	return t.point(s.A, along)
}

// Overlaps reports whether s and t share a point, exactly. Touching counts, since segments have no inside: nothing
// slips through the joint of two walls.
func (s Segment) Overlaps(t Segment) bool {
	if !s.bounds().touches(t.bounds()) {
		return false
	}
	// Neither segment may lie wholly to one side of the other's line.
	return s.side(t.A)*s.side(t.B) <= 0 && t.side(s.A)*t.side(s.B) <= 0
}

// OverlapsBox returns b.OverlapsSegment(s).
func (s Segment) OverlapsBox(b Box) bool { return b.OverlapsSegment(s) }

// OverlapsCircle returns c.OverlapsSegment(s).
func (s Segment) OverlapsCircle(c Circle) bool { return c.OverlapsSegment(s) }

func (s Segment) bounds() Box {
	return Box{Vec2{min(s.A.X, s.B.X), min(s.A.Y, s.B.Y)}, Vec2{max(s.A.X, s.B.X), max(s.A.Y, s.B.Y)}}
}

// side returns 1 if p is left of the line from A to B, -1 if it is right of it, and 0 if it is on it.
func (s Segment) side(p Vec2) int {
	return total{}.plusCross(s.A, s.B).plusCross(s.B, p).plusCross(p, s.A).sign()
}
