package physics

import "math"

// manifold is where two hulls touch, or nearly do.
type manifold struct {
	count  int // of points; 0 if the hulls are too far apart
	normal vec // from the first hull to the second
	points [2]manifoldPoint
	// grazes says that the two meet only at their corners, and would slide past each other if one gave way by the slop. That is what
	// happens at the seam between two boxes that make a floor.
	grazes bool
}

type manifoldPoint struct {
	at         vec // midway between the surfaces
	separation int64
	feature    uint8 // names a corner of each hull, so that the point is known again in the next step
}

func feature(ofA, ofB int) uint8 { return uint8(ofA<<4 | ofB) }

func (m *manifold) deepest() int64 {
	if m.count == 2 {
		return min(m.points[0].separation, m.points[1].separation)
	}
	return m.points[0].separation
}

// touch finds the manifold of a piece and a hull that are within a margin of each other. It has no normal from a seam of a terrain.
func (m *manifold) touch(a *piece, b *hull, margin int64) {
	m.count = 0
	if a.segment && !a.faces(b.middle()) {
		return
	}
	m.collide(&a.hull, b, margin)
	if m.count == 0 {
		return
	}
	switch a.judge(m.normal) {
	case atSeam:
		m.clip(&a.hull, b, 0, margin)
		m.grazes = false
	case neighbours:
		m.count = 0
	case trueNormal:
		m.grazes = m.grazes || a.segment && b.radius > 0 && m.normal != a.normals[0] && a.isClearedBy(b, m.normal)
	}
}

// isClearedBy reports whether a hull that touches an end of a segment lies over the next segment's line, give or take the slop.
func (p *piece) isClearedBy(h *hull, normal vec) bool {
	next, end := p.after, p.points[1]
	if p.normals[0].across(normal) < 0 {
		next, end = p.before, p.points[0]
	}
	return h.least(next)-h.radius-next.along(end) > -slop
}

// collide finds the manifold of two hulls that are within a margin of each other.
func (m *manifold) collide(a, b *hull, margin int64) {
	m.count, m.grazes = 0, false
	radius := a.radius + b.radius
	if a.count == 1 && b.count == 1 {
		m.joinCorners(a.points[0], b.points[0], a.radius, b.radius, margin)
		return
	}
	ofA := bestFace(a, b, radius+margin)
	if ofA.separation > radius+margin {
		return
	}
	ofB := bestFace(b, a, radius+margin)
	if ofB.separation > radius+margin {
		return
	}
	// The first hull is preferred, so that the choice does not flicker between two faces that lie flat on each other.
	if ofB.separation <= ofA.separation+slop/10 {
		m.collideWithFace(a, b, ofA, margin)
		return
	}
	m.collideWithFace(b, a, ofB, margin)
	m.normal = m.normal.negated()
	for i := range m.count {
		f := m.points[i].feature
		m.points[i].feature = f<<4 | f>>4
	}
}

// collideWithFace is collide, given the face of a that separates the two best.
func (m *manifold) collideWithFace(a, b *hull, f face, margin int64) {
	radius := a.radius + b.radius
	if radius > 0 && f.separation > -noise {
		onA, onB, cornerToCorner := facingCorners(a, b, f)
		if cornerToCorner {
			m.joinCorners(onA, onB, a.radius, b.radius, margin)
			m.grazes = f.separation-radius > -slop
			return
		}
	}
	m.clip(a, b, f.edge, margin)
	if radius == 0 && m.count > 0 {
		tangent := a.normals[f.edge].left()
		m.grazes = min(a.most(tangent)-b.least(tangent), b.most(tangent)-a.least(tangent)) < slop
	}
}

// facingCorners reports whether two polygons that do not overlap are nearest at a corner of each, and returns those.
func facingCorners(a, b *hull, f face) (onA, onB vec, found bool) {
	if b.count == 1 {
		start, end, tangent := a.points[f.edge], a.points[a.next(f.edge)], a.normals[f.edge].left()
		center := b.points[0]
		if tangent.along(center.minus(start)) < 0 {
			return start, center, true
		}
		return end, center, tangent.along(center.minus(end)) > 0
	}
	onA, onB = nearestPoints(a, b)
	beyondFace := max(f.separation, 0) + slop/10 + noise
	return onA, onB, onB.minus(onA).squared() > beyondFace*beyondFace
}

// joinCorners makes the manifold of two circles.
func (m *manifold) joinCorners(a, b vec, radiusA, radiusB, margin int64) {
	between, reach := b.minus(a), radiusA+radiusB+margin
	if between.squared() > reach*reach {
		return
	}
	normal, distance := between.normalized()
	separation := distance - radiusA - radiusB
	m.count, m.normal = 1, normal
	m.points[0] = manifoldPoint{at: a.plus(normal.times(radiusA + separation/2)), separation: separation, feature: feature(0, 0)}
}

// clip makes the manifold of an edge of a, and the part of b's most opposed edge that lies in front of it.
func (m *manifold) clip(a, b *hull, edge int, margin int64) {
	normal, start := a.normals[edge], a.points[edge]
	tangent := normal.left()
	length := tangent.along(a.points[a.next(edge)].minus(start))
	m.count, m.normal = 0, normal

	// The opposed edge runs the other way, so its end is the nearer to start.
	far := opposedEdge(b, normal)
	near := b.next(far)
	inFace := func(p vec) vec { return vec{tangent.along(p.minus(start)), normal.along(p.minus(start))} }
	low, high := inFace(b.points[near]), inFace(b.points[far])
	if max(low.x, high.x) < 0 || min(low.x, high.x) > length {
		return
	}
	add := func(p vec, feature uint8) {
		separation := p.y - a.radius - b.radius
		if separation <= margin {
			at := start.plus(tangent.times(p.x)).plus(normal.times(a.radius + separation/2))
			m.points[m.count] = manifoldPoint{at: at, separation: separation, feature: feature}
			m.count++
		}
	}
	if b.count == 1 {
		add(low, feature(0, 0))
		return
	}
	add(cutToSpan(low, high, length), feature(edge, near))
	add(cutToSpan(high, low, length), feature(a.next(edge), far))
}

// opposedEdge returns the edge of a hull that faces most against a direction.
func opposedEdge(h *hull, direction vec) (edge int) {
	least := int64(math.MaxInt64)
	for i, normal := range h.normals[:h.count] {
		if d := normal.x*direction.x + normal.y*direction.y; d < least {
			edge, least = i, d
		}
	}
	return edge
}

// cutToSpan moves one end of a segment towards the other, until its x is from 0 to length.
func cutToSpan(end, other vec, length int64) vec {
	x := clamp(end.x, 0, length)
	span := other.x - end.x
	if x == end.x || span == 0 {
		return end
	}
	share := (x - end.x) * unit / span
	return vec{x, end.y + (other.y-end.y)*share/unit}
}
