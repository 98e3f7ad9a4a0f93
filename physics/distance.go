package physics

import "math"

// face is an edge of one hull, and how far the other's polygon lies outside it.
type face struct {
	edge       int
	separation int64
}

// bestFace returns the edge of a that best separates b from it. It returns early with any that separates them by more than enough.
func bestFace(a, b *hull, enough int64) face {
	best := face{separation: math.MinInt64 / 2}
	if a.count < 2 {
		return best
	}
	for i := range a.count {
		normal := a.normals[i]
		separation := b.least(normal) - normal.along(a.points[i])
		if separation > best.separation {
			best = face{i, separation}
			if separation > enough {
				break
			}
		}
	}
	return best
}

// proximity is where two hulls are nearest, or else overlap the most.
type proximity struct {
	gap    int64 // negative for an overlap
	normal vec   // from the first to the second
	point  vec   // on the surface of the first
}

// nearest returns the proximity of two hulls.
func nearest(a, b *hull) proximity {
	ofA, ofB := bestFace(a, b, math.MaxInt64), bestFace(b, a, math.MaxInt64)
	separation := max(ofA.separation, ofB.separation)
	onA, onB := nearestPoints(a, b)
	normal, distance := onB.minus(onA).normalized()
	hasFaces := a.count > 1 || b.count > 1
	// A face's normal is exact, where that between two near points is not.
	if hasFaces && (separation < -noise || distance <= separation+noise/4 || distance <= noise/4) {
		distance, normal = separation, a.normals[ofA.edge]
		if ofB.separation > ofA.separation {
			normal = b.normals[ofB.edge].negated()
		}
	}
	return proximity{gap: distance - a.radius - b.radius, normal: normal, point: onA.plus(normal.times(a.radius))}
}

// nearestPoints returns the points of two polygons' outlines that are nearest each other, unless the outlines cross.
func nearestPoints(a, b *hull) (onA, onB vec) {
	onA, onB, squared := nearestToCorner(a, b)
	if b.count > 1 {
		otherB, otherA, other := nearestToCorner(b, a)
		if other < squared {
			return otherA, otherB
		}
	}
	return onA, onB
}

// nearestToCorner returns the point of a's edges and the corner of b that are nearest each other, and the square of their distance.
func nearestToCorner(a, b *hull) (onA, corner vec, squared int64) {
	squared = math.MaxInt64
	for i := range a.count {
		start, end, tangent := a.points[i], a.points[a.next(i)], a.normals[i].left()
		length := tangent.along(end.minus(start))
		for _, p := range b.points[:b.count] {
			foot := start
			switch reach := tangent.along(p.minus(start)); {
			case reach >= length:
				foot = end
			case reach > 0:
				foot = p.minus(a.normals[i].times(a.normals[i].along(p.minus(start))))
			}
			if d := p.minus(foot).squared(); d < squared {
				onA, corner, squared = foot, p, d
			}
		}
	}
	return onA, corner, squared
}
