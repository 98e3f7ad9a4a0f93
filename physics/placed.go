package physics

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Placed is a shape at a place. Its methods need no world, as for hitboxes. Their results are exact to about a hundredth of a millimetre.
//
// The shape that a method is called on must be convex. The other may also be a chain or a tile map.
type Placed struct {
	Shape Shape
	Pos   fixed.Vec2
	Angle fixed.Q32
}

// Manifold is where two shapes touch.
type Manifold struct {
	Normal fixed.Vec2 // from the first shape to the second
	Count  int32      // of points: 1, or 2 where an edge lies against an edge
	Points [2]ContactPoint
}

// ContactPoint is a point of a [Manifold], midway between the two surfaces.
type ContactPoint struct {
	Pos   fixed.Vec2
	Depth fixed.Q32 // of the overlap; negative for a gap
}

func (m *manifold) public(origin fixed.Vec2) Manifold {
	if m.count == 0 {
		return Manifold{}
	}
	public := Manifold{Normal: m.normal.asDirection(), Count: int32(m.count)}
	for i, p := range m.points[:m.count] {
		public.Points[i] = ContactPoint{Pos: origin.Add(p.at.asLengths()), Depth: fromLength(-p.separation)}
	}
	return public
}

// Hit is where a cast first meets something.
type Hit struct {
	Body kernel.Entity // none for a cast without a world
	Part int32
	// Point is on the surface that was hit, and Normal points out of it.
	Point, Normal fixed.Vec2
	// Fraction is how much of the move was made, from 0 to 1.
	Fraction fixed.Q32
}

// origin returns the shape's position, held within the world's range.
func (p *Placed) origin() fixed.Vec2 { return clampToSquare(p.Pos, MaxPosition) }

func (p *Placed) placement(origin fixed.Vec2) placement {
	return placement{rotation: rotationOf(p.Angle), offset: nearestLengths(p.origin().Sub(origin))}
}

// hull fills in the shape around its own position, and reports whether it is convex and usable.
func (p *Placed) hull(into *hull) bool {
	if !p.Shape.usable() || p.Shape.terrain != nil {
		return false
	}
	into.place(p.Shape.outline().corners, p.Shape.radius, p.placement(p.origin()))
	return true
}

// eachPiece fills a piece in with each part of the shape that may lie in a region around an origin, and calls visit.
func (p *Placed) eachPiece(r region, origin fixed.Vec2, into *piece, visit func()) {
	if !p.Shape.usable() {
		return
	}
	o, at := p.Shape.outline(), p.placement(origin)
	if reach := r.probe(); !reach.meets(boundsBetween(o.extremes(at))) {
		return
	}
	o.search(r, at, func(segment int32) {
		if o.place(segment, at, into) {
			visit()
		}
	})
}

// Overlaps reports whether two shapes overlap or touch.
func (p Placed) Overlaps(other Placed) bool {
	var own hull
	var theirs piece
	overlaps := false
	if p.hull(&own) {
		other.eachPiece(regionBetween(own.extremes()), p.origin(), &theirs, func() { overlaps = overlaps || overlap(&theirs.hull, &own) })
	}
	return overlaps
}

func overlap(a, b *hull) bool {
	radius := a.radius + b.radius
	return bestFace(a, b, radius).separation <= radius && nearest(a, b).gap <= 0
}

// Collide returns where two shapes overlap or touch, if they do. Of a chain's or a tile map's segments, it takes the deepest.
func (p Placed) Collide(other Placed) (Manifold, bool) {
	var own hull
	var theirs piece
	var deepest, m manifold
	if p.hull(&own) {
		other.eachPiece(regionBetween(own.extremes()), p.origin(), &theirs, func() {
			m.touch(&theirs, &own, 0)
			if m.count > 0 && (deepest.count == 0 || m.deepest() < deepest.deepest()) {
				deepest = m
			}
		})
	}
	deepest.normal = deepest.normal.negated()
	return deepest.public(p.origin()), deepest.count > 0
}

// Distance returns the gap between two shapes, which is negative if they overlap. It returns limit if that is less, and looks no further
// than MaxCast.
func (p Placed) Distance(other Placed, limit fixed.Q32) fixed.Q32 {
	var own hull
	var theirs piece
	if p.hull(&own) {
		near := regionBetween(own.extremes()).grown(lengthOf(limit.Clamp(0, MaxCast)))
		other.eachPiece(near, p.origin(), &theirs, func() { limit = min(limit, fromLength(nearest(&theirs.hull, &own).gap)) })
	}
	return limit
}

// Cast moves the shape along a line, and returns where it first meets another. A shape that starts in touch with the other hits only if
// it moves inwards. One that starts more than 5 mm inside hits at once.
func (p Placed) Cast(move fixed.Vec2, other Placed) (Hit, bool) {
	c, usable := castOf(&p, move)
	if usable {
		c.against(&other)
	}
	return c.hit, c.found
}

// CastRay returns where the segment between two points first meets the shape, which may be of any kind.
func (p Placed) CastRay(from, to fixed.Vec2) (Hit, bool) {
	c := rayOf(from, to)
	c.against(&p)
	return c.hit, c.found
}

// cast is a query for the first hit of a sweep.
type cast struct {
	sweep
	origin fixed.Vec2
	share  fixed.Q32 // of the move that was asked for, which the sweep covers
	target piece

	found    bool
	earliest int64
	hit      Hit
}

func newCast(origin, move fixed.Vec2) cast {
	c := cast{origin: origin, share: fixed.One, earliest: wholeMove}
	if !move.Within(fixed.Vec2{}, MaxCast) {
		c.share = MaxCast.Div(move.Len())
		move = move.ClampLen(MaxCast)
	}
	c.move = vecOf(move)
	return c
}

func rayOf(from, to fixed.Vec2) cast {
	from = clampToSquare(from, MaxPosition)
	c := newCast(from, fixed.Vec2{X: to.X.SubSat(from.X), Y: to.Y.SubSat(from.Y)})
	c.start.count = 1
	return c
}

func castOf(p *Placed, move fixed.Vec2) (c cast, usable bool) {
	c = newCast(p.origin(), move)
	usable = p.hull(&c.start)
	return c, usable
}

func (c *cast) against(other *Placed) {
	other.eachPiece(c.region(), c.origin, &c.target, func() { c.try(0, 0) })
}

// try notes a hit on the piece in c.target, if that is the earliest so far.
func (c *cast) try(body kernel.Entity, part uint8) {
	met, hits := c.sweep.hit(&c.target, c.earliest)
	if !hits || c.found && met.fraction >= c.earliest {
		return
	}
	c.found, c.earliest = true, met.fraction
	c.hit = Hit{
		Body: body, Part: int32(part), Point: c.origin.Add(met.point.asLengths()), Normal: met.normal.asDirection(),
		Fraction: fromFraction(met.fraction).Mul(c.share),
	}
}
