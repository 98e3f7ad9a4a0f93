package physics

import "math"

// hull is a convex shape in the coordinates of a computation: all within radius of the polygon of its first count points.
type hull struct {
	count   int
	radius  int64
	points  [MaxCorners]vec
	normals [MaxCorners]vec // of the edge from each point to the next; a circle has none
}

// place fills the hull in from 1 to MaxCorners corners.
func (h *hull) place(corners []corner, radius int32, p placement) {
	h.count, h.radius = len(corners), int64(radius)
	for i, c := range corners {
		h.points[i] = p.apply(c.at.wide())
		h.normals[i] = p.rotation.apply(c.normal.wide())
	}
}

func (h *hull) next(i int) int {
	if i+1 < h.count {
		return i + 1
	}
	return 0
}

// least returns how far the polygon reaches against a direction: the least of its points along it. The radius is left out.
func (h *hull) least(direction vec) int64 {
	least := int64(math.MaxInt64)
	for _, p := range h.points[:h.count] {
		least = min(least, direction.x*p.x+direction.y*p.y)
	}
	return least / unit
}

// most is least for the far side.
func (h *hull) most(direction vec) int64 { return -h.least(direction.negated()) }

// middle returns the mean of the points, which lies inside.
func (h *hull) middle() vec {
	var sum vec
	for _, p := range h.points[:h.count] {
		sum = sum.plus(p)
	}
	return vec{sum.x / int64(h.count), sum.y / int64(h.count)}
}

// innerRadius returns the radius of a circle around the middle that lies inside.
func (h *hull) innerRadius() int64 {
	if h.count < 3 {
		return h.radius
	}
	middle := h.middle()
	nearest := int64(math.MaxInt64)
	for i := range h.count {
		nearest = min(nearest, h.normals[i].along(h.points[i].minus(middle)))
	}
	return nearest + h.radius
}

// outerRadius returns the radius of a circle around the origin that holds the hull.
func (h *hull) outerRadius() (radius int64) {
	for _, p := range h.points[:h.count] {
		_, length := p.normalized()
		radius = max(radius, length)
	}
	return radius + h.radius
}

func (h *hull) isConvex() bool {
	for i := range h.count {
		if h.most(h.normals[i]) > h.normals[i].along(h.points[i])+noise {
			return false
		}
	}
	return true
}

// extremes returns the corners of the upright rectangle that holds the hull.
func (h *hull) extremes() (low, high vec) {
	low, high = h.points[0], h.points[0]
	for _, p := range h.points[1:h.count] {
		low = vec{min(low.x, p.x), min(low.y, p.y)}
		high = vec{max(high.x, p.x), max(high.y, p.y)}
	}
	radius := vec{h.radius, h.radius}
	return low.minus(radius), high.plus(radius)
}

// piece is a convex part of what can be hit: a convex shape, or one segment of a terrain.
type piece struct {
	hull
	// A segment is solid only behind its first edge. before and after are the normals of the segments that meet its two ends.
	segment       bool
	before, after vec
	// A one-way piece stops only what comes down on it. up is the direction that it holds things in.
	oneWay bool
	up     vec
}

// leastUpward is the cosine of the steepest slope of a one-way piece that holds.
const leastUpward = unit / 2

func (p *piece) holdsAlong(normal vec) bool { return !p.oneWay || p.up.along(normal) >= leastUpward }

// faces reports whether a point is on the open side of a segment. A convex piece faces every point.
func (p *piece) faces(at vec) bool {
	return !p.segment || p.normals[0].along(at.minus(p.points[0])) >= 0
}

// verdict is what a segment makes of a normal that was found as if it stood alone.
type verdict uint8

const (
	trueNormal verdict = iota
	atSeam             // the segment's end is no corner, so the segment's own normal is the true one
	neighbours         // the next segment is the one that is touched
)

// judge tells the normals of a terrain's surface from those that come only of cutting it into segments.
func (p *piece) judge(normal vec) verdict {
	const tolerance = unit / 1024
	own := p.normals[0]
	if !p.segment || normal == own {
		return trueNormal
	}
	side := own.across(normal)
	switch {
	case side == 0 && own.along(normal) > 0:
		return trueNormal
	case side == 0:
		return atSeam // The segment's back belongs to neither of its ends, and is no surface.
	}
	bend, spare := own.across(p.after), normal.across(p.after)
	if side < 0 {
		bend, spare = p.before.across(own), p.before.across(normal)
	}
	switch {
	case bend <= tolerance:
		return atSeam
	case spare < -tolerance:
		return neighbours
	}
	return trueNormal
}
