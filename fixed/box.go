package fixed

// Box is a rectangle along the axes. The zero Box is empty.
type Box struct{ Min, Max Vec2 }

// Empty reports whether b has no area.
func (b Box) Empty() bool { return b.Min.X >= b.Max.X || b.Min.Y >= b.Max.Y }

// Size returns b.Max.Sub(b.Min).
func (b Box) Size() Vec2 { return b.Max.Sub(b.Min) }

// Center returns the exact middle of b, rounded to nearest, ties away from zero.
func (b Box) Center() Vec2 {
	half := Vec2{Half, Half}
	return Vec2{Vec2{b.Min.X, b.Max.X}.Dot(half), Vec2{b.Min.Y, b.Max.Y}.Dot(half)}
}

// Translate returns b moved by v.
func (b Box) Translate(v Vec2) Box { return Box{b.Min.Add(v), b.Max.Add(v)} }

// MirrorX returns b reflected in the line x = 0: the same box for a character who faces the other way.
func (b Box) MirrorX() Box { return Box{Vec2{-b.Max.X, b.Min.Y}, Vec2{-b.Min.X, b.Max.Y}} }

// Contains reports whether p is in b or on its edge. All four edges count, so that mirroring changes nothing.
func (b Box) Contains(p Vec2) bool {
	return b.Min.X <= p.X && p.X <= b.Max.X && b.Min.Y <= p.Y && p.Y <= b.Max.Y
}

// Intersect returns the area that b and c share, or the zero Box if there is none.
func (b Box) Intersect(c Box) Box {
	if !b.Overlaps(c) {
		return Box{}
	}
	return Box{
		Vec2{max(b.Min.X, c.Min.X), max(b.Min.Y, c.Min.Y)},
		Vec2{min(b.Max.X, c.Max.X), min(b.Max.Y, c.Max.Y)},
	}
}

// Overlaps reports whether b and c share any area. Boxes that only touch do not, and an empty box overlaps nothing.
func (b Box) Overlaps(c Box) bool {
	return max(b.Min.X, c.Min.X) < min(b.Max.X, c.Max.X) && max(b.Min.Y, c.Min.Y) < min(b.Max.Y, c.Max.Y)
}

// Closest returns the point of b nearest to p, which is p clamped on each axis.
func (b Box) Closest(p Vec2) Vec2 {
	return Vec2{p.X.Clamp(b.Min.X, b.Max.X), p.Y.Clamp(b.Min.Y, b.Max.Y)}
}

// OverlapsCircle reports whether b and c share any area, exactly.
func (b Box) OverlapsCircle(c Circle) bool {
	return !b.Empty() && c.surrounds(b.Closest(c.Center))
}

// OverlapsSegment reports whether some point of s is inside b and off its edges, exactly.
func (b Box) OverlapsSegment(s Segment) bool {
	if b.Empty() || !s.bounds().straddles(b) {
		return false
	}
	if s.A == s.B {
		return true
	}
	// The bounds overlap, so only the segment's own line can still separate the segment from the box.
	across := b.diagonal((s.A.X < s.B.X) == (s.A.Y < s.B.Y))
	return s.side(across.A)*s.side(across.B) < 0
}

// diagonal joins the corners that lie farthest to each side of a rising line, or of a falling one.
func (b Box) diagonal(rising bool) Segment {
	if rising {
		return Segment{Vec2{b.Max.X, b.Min.Y}, Vec2{b.Min.X, b.Max.Y}}
	}
	return Segment{b.Min, b.Max}
}

// touches reports whether b and c share a point, edges included.
func (b Box) touches(c Box) bool {
	return b.Min.X <= c.Max.X && c.Min.X <= b.Max.X && b.Min.Y <= c.Max.Y && c.Min.Y <= b.Max.Y
}

// straddles is Overlaps for a b that may have no width or height.
func (b Box) straddles(c Box) bool {
	return b.Min.X < c.Max.X && c.Min.X < b.Max.X && b.Min.Y < c.Max.Y && c.Min.Y < b.Max.Y
}
