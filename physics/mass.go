package physics

import "github.com/isotick/isotick/fixed"

// bulk is how much there is of something, and how that is spread.
type bulk struct {
	mass   fixed.Q32
	center fixed.Vec2
	// spread is the moment of inertia around the centre, divided by the mass. The moment itself grows with the fourth power of the size,
	// and would not keep its digits over the range of sizes.
	spread fixed.Q32
}

// join returns the bulk of two things together.
func (b bulk) join(c bulk) bulk {
	mass := b.mass.AddSat(c.mass)
	share := c.mass.Div(mass)
	between := c.center.Sub(b.center)
	spread := b.spread.Lerp(c.spread, share) + between.Dot(between).Mul(share).Mul(fixed.One-share)
	return bulk{mass: mass, center: b.center.Lerp(c.center, share), spread: spread}
}

// moments holds the integrals of 1, of the position and of its square over an area.
type moments struct {
	area   fixed.Q32
	first  fixed.Vec2
	second fixed.Q32
}

// add takes in the moments of a figure, which are given around a point.
func (m *moments) add(around fixed.Vec2, figure moments) {
	m.area += figure.area
	m.first = m.first.Add(figure.first).Add(around.Scale(figure.area))
	m.second += figure.second + 2*around.Dot(figure.first) + around.Dot(around).Mul(figure.area)
}

// bulkOf returns the bulk of a convex shape. It works on a copy of about unit size, which is cut into a triangle and a strip for each
// edge, and a sector for each corner.
func bulkOf(s *Shape, density fixed.Q32) bulk {
	var h hull
	h.place(s.corners[:s.count], s.radius, placement{rotation: unturned})
	middle := h.middle()
	h.place(s.corners[:s.count], s.radius, placement{rotation: unturned, offset: middle.negated()})
	scale := fromLength(h.outerRadius())
	shrunk := func(i int) fixed.Vec2 {
		p := h.points[i].asLengths()
		return fixed.Vec2{X: p.X.Div(scale), Y: p.Y.Div(scale)}
	}
	radius := fromLength(h.radius).Div(scale)

	var sum moments
	for i := range h.count {
		from, to := shrunk(i), shrunk(h.next(i))
		normal, nextNormal := h.normals[i].asDirection(), h.normals[h.next(i)].asDirection()
		sum.add(fixed.Vec2{}, triangleMoments(from, to))
		sum.add(from.Lerp(to, fixed.Half).Add(normal.Scale(radius/2)), stripMoments(from.Dist(to), radius))
		angle := normal.AngleTo(nextNormal).Abs()
		if h.count == 1 {
			angle = fixed.TwoPi
		}
		sum.add(to, sectorMoments(radius, angle, normal, nextNormal))
	}
	center := fixed.Vec2{X: sum.first.X.Div(sum.area), Y: sum.first.Y.Div(sum.area)}
	spread := sum.second.Div(sum.area) - center.Dot(center)
	return bulk{
		mass:   sum.area.Mul(scale).Mul(scale.Mul(density)),
		center: center.Scale(scale).Add(middle.asLengths()),
		spread: spread.Mul(scale).Mul(scale),
	}
}

// triangleMoments is for the triangle between the origin and two points.
func triangleMoments(a, b fixed.Vec2) moments {
	area := a.Cross(b) / 2
	return moments{area: area, first: a.Add(b).Scale(area / 3), second: (a.Dot(a) + a.Dot(b) + b.Dot(b)).Mul(area) / 6}
}

// stripMoments is for a rectangle around the origin.
func stripMoments(length, width fixed.Q32) moments {
	area := length.Mul(width)
	return moments{area: area, second: (length.Mul(length) + width.Mul(width)).Mul(area) / 12}
}

// sectorMoments is for the part of a circle around the origin that lies between two directions.
func sectorMoments(radius, angle fixed.Q32, from, to fixed.Vec2) moments {
	squared := radius.Mul(radius)
	area := angle.Mul(squared) / 2
	return moments{area: area, first: from.Sub(to).Perp().Scale(squared.Mul(radius) / 3), second: area.Mul(squared) / 2}
}
