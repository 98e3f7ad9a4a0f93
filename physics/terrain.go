package physics

import (
	"slices"

	"github.com/isotick/isotick/fixed"
)

// terrain is a chain or a tile map: a surface of one-sided segments that know their neighbours, so that nothing catches where two meet.
// Each segment has a number, which for a chain is that of its first corner.
type terrain struct {
	// A chain's corners run with the solid on their left. A loop's last corner repeats its first.
	corners []corner
	closed  bool
	index   tree

	tiles tileMap
}

// Chain returns a line through two or more points, for a static or kinematic body. It is solid only on its right, so list a floor from
// left to right. A body that comes from the solid side passes through.
func Chain(points ...fixed.Vec2) Shape { return chain(slices.Clone(points), false) }

// Loop is a [Chain] of three or more points that returns to its first. Listed clockwise it is an island, and anticlockwise a room.
func Loop(points ...fixed.Vec2) Shape {
	if len(points) < 3 {
		return Shape{flaw: wrongChain}
	}
	if points[0] == points[len(points)-1] {
		return Loop(points[:len(points)-1]...)
	}
	return chain(append(slices.Clone(points), points[0]), true)
}

// chain reverses its points, since a polygon's corners have the solid on their left.
func chain(points []fixed.Vec2, closed bool) Shape {
	outOfRange := func(p fixed.Vec2) bool { return !withinSquare(p, MaxTerrain) }
	if len(points) < 2 || len(points) > MaxTiles || slices.ContainsFunc(points, outOfRange) {
		return Shape{flaw: wrongChain}
	}
	slices.Reverse(points)
	t := &terrain{corners: make([]corner, len(points)), closed: closed}
	leaves := make([]node, len(points)-1)
	for i := range leaves {
		from, to := vecOf(points[i]), vecOf(points[i+1])
		direction, length := to.minus(from).normalized()
		if length < lengthOf(MinSize)-noise || length > lengthOf(MaxTerrain) {
			return Shape{flaw: wrongChain}
		}
		t.corners[i] = corner{at: from.narrow(), normal: direction.left().negated().narrow()}
		t.corners[i+1].at = to.narrow()
		leaves[i] = node{bounds: boundsBetween(from, from).union(boundsBetween(to, to)), item: int32(i)}
	}
	t.index = t.index.grow(leaves)
	return Shape{terrain: t}
}

func (t *terrain) clone() terrain {
	c := *t
	c.corners, c.index, c.tiles.cells = slices.Clone(t.corners), slices.Clone(t.index), slices.Clone(t.tiles.cells)
	return c
}

// region returns a region that holds the terrain, in its own coordinates.
func (t *terrain) region() region {
	if len(t.index) > 0 {
		return t.index[0].bounds.region()
	}
	m := &t.tiles
	return regionBetween(vec{}, vec{int64(m.width) * int64(m.size), int64(m.height) * int64(m.size)})
}

// search calls visit with the number of each segment that may lie in a region of the terrain's own coordinates.
func (t *terrain) search(r region, visit func(segment int32)) {
	p := r.probe()
	t.index.search(&p, visit)
	t.tiles.search(r, visit)
}

// edge is a segment in its terrain's coordinates.
type edge struct {
	from, to              vec
	normal, before, after vec
	oneWay                bool
}

// openEnds gives an edge the neighbours that make its ends square corners.
func (e *edge) openEnds() { e.before, e.after = e.normal.left().negated(), e.normal.left() }

func (t *terrain) chainEdge(segment int32) (e edge, found bool) {
	i, last := int(segment), len(t.corners)-2
	if i < 0 || i > last {
		return edge{}, false
	}
	e = edge{from: t.corners[i].at.wide(), to: t.corners[i+1].at.wide(), normal: t.corners[i].normal.wide()}
	e.openEnds()
	if i > 0 || t.closed {
		e.before = t.corners[(i+last)%(last+1)].normal.wide()
	}
	if i < last || t.closed {
		e.after = t.corners[(i+1)%(last+1)].normal.wide()
	}
	return e, true
}

// place fills a piece in with one segment, and reports whether there is such a segment.
func (t *terrain) place(segment int32, p placement, into *piece) bool {
	e, found := t.chainEdge(segment)
	if !found {
		e, found = t.tiles.edge(segment)
	}
	if !found {
		return false
	}
	normal := p.rotation.apply(e.normal)
	into.count, into.radius, into.segment, into.oneWay = 2, 0, true, e.oneWay
	into.points[0], into.points[1] = p.apply(e.from), p.apply(e.to)
	into.normals[0], into.normals[1] = normal, normal.negated()
	into.before, into.after = p.rotation.apply(e.before), p.rotation.apply(e.after)
	return true
}

// outline is the geometry of a shape or of a fixture, whichever holds it.
type outline struct {
	corners []corner
	radius  int32
	terrain *terrain // nil for a convex one
}

func (s *Shape) outline() outline {
	return outline{corners: s.corners[:min(s.count, MaxCorners)], radius: s.radius, terrain: s.terrain}
}

// search calls visit with the number of each piece that may lie in a region, once the outline is placed.
func (o outline) search(r region, p placement, visit func(segment int32)) {
	if o.terrain == nil {
		visit(0)
		return
	}
	o.terrain.search(r.seenFrom(p), visit)
}

// place fills in one of the outline's pieces, and reports whether there is such a piece.
func (o outline) place(segment int32, p placement, into *piece) bool {
	into.up = vec{-int64(p.rotation.sin), int64(p.rotation.cos)}
	if o.terrain != nil {
		return o.terrain.place(segment, p, into)
	}
	into.segment, into.oneWay = false, false
	into.place(o.corners, o.radius, p)
	return len(o.corners) > 0
}

// extremes returns the corners of an upright rectangle that holds the outline, once that is placed.
func (o outline) extremes(p placement) (low, high vec) {
	if o.terrain != nil {
		return o.terrain.region().placed(p).extremes()
	}
	for i, c := range o.corners {
		at := p.apply(c.at.wide())
		if i == 0 {
			low, high = at, at
		}
		low = vec{min(low.x, at.x), min(low.y, at.y)}
		high = vec{max(high.x, at.x), max(high.y, at.y)}
	}
	radius := vec{int64(o.radius), int64(o.radius)}
	return low.minus(radius), high.plus(radius)
}
