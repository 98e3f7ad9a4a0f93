package physics

import (
	"slices"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Filter says what a query passes through. The zero value passes through sensors and nothing else.
type Filter struct {
	Ignore  Layers
	Except  kernel.Entity // such as the shooter
	Sensors bool          // find those too
}

func (w *World) admits(filter Filter, f *fixture) bool {
	return f.status == inUse && f.layer&filter.Ignore == 0 && (filter.Sensors || f.role != sensorRole) && w.idOf(f.body) != filter.Except
}

// eachFixture calls visit with each fixture that a filter admits and that may lie in a region around an origin.
func (w *World) eachFixture(r region, origin fixed.Vec2, filter Filter, visit func(f *fixture)) {
	reach := r.shifted(vecOf(origin)).probe()
	visitBody := func(b *body) {
		if b == nil || !reach.meets(b.bounds()) {
			return
		}
		for _, f := range w.fixturesOf(b) {
			if w.admits(filter, f) && reach.meets(w.boundsOf(f, 0)) {
				visit(f)
			}
		}
	}
	if w.staticsChanged {
		for i := range w.bodies {
			visitBody(&w.bodies[i])
		}
		return
	}
	w.statics.search(&reach, func(slot int32) {
		if f := w.fixtureAt(slot); f != nil && w.admits(filter, f) {
			visit(f)
		}
	})
	for _, slot := range w.moving {
		visitBody(w.bodyAt(slot))
	}
}

// eachPiece is eachFixture for the fixtures' pieces. It fills a piece in, around the origin, before each call.
func (w *World) eachPiece(r region, origin fixed.Vec2, filter Filter, into *piece, visit func(f *fixture)) {
	w.eachFixture(r, origin, filter, func(f *fixture) {
		w.outlineOf(f).search(r, w.bodies[f.body].placement(origin), func(segment int32) {
			if w.placePiece(f, segment, origin, into) {
				visit(f)
			}
		})
	})
}

// CastRay returns where the segment between two points first meets a body. A ray that starts inside a body hits it at once.
// A one-way part is hit only from above, and a chain or a tile map only from its open side.
func (w *World) CastRay(from, to fixed.Vec2, filter Filter) (Hit, bool) {
	c := rayOf(from, to)
	return w.cast(&c, filter)
}

// Cast is [Placed.Cast] against all of the world's bodies, under the rules of [World.CastRay].
func (w *World) Cast(shape Placed, move fixed.Vec2, filter Filter) (Hit, bool) {
	c, usable := castOf(&shape, move)
	if !usable {
		return Hit{}, false
	}
	return w.cast(&c, filter)
}

func (w *World) cast(c *cast, filter Filter) (Hit, bool) {
	w.eachPiece(c.region(), c.origin, filter, &c.target, func(f *fixture) { c.try(w.idOf(f.body), f.part) })
	return c.hit, c.found
}

// Overlapping appends the bodies that a convex shape overlaps or touches, each once and in the order of their IDs.
func (w *World) Overlapping(shape Placed, filter Filter, into []kernel.Entity) []kernel.Entity {
	var own hull
	if !shape.hull(&own) {
		return into
	}
	return w.overlapping(&own, shape.origin(), filter, into)
}

// At is Overlapping for a point.
func (w *World) At(point fixed.Vec2, filter Filter, into []kernel.Entity) []kernel.Entity {
	return w.overlapping(&hull{count: 1}, clampToSquare(point, MaxPosition), filter, into)
}

func (w *World) overlapping(own *hull, origin fixed.Vec2, filter Filter, into []kernel.Entity) []kernel.Entity {
	var theirs piece
	before := len(into)
	w.eachPiece(regionBetween(own.extremes()), origin, filter, &theirs, func(f *fixture) {
		if overlap(&theirs.hull, own) {
			into = append(into, w.idOf(f.body))
		}
	})
	slices.Sort(into[before:])
	return into[:before+len(slices.Compact(into[before:]))]
}

// Outline is a convex piece of a body where it is now: all that lies within Radius of the polygon of its points. It has one point for
// a circle, and two for a capsule or for a segment of a chain or a tile map.
type Outline struct {
	Body           kernel.Entity
	Part           int32
	Points         [MaxCorners]fixed.Vec2 // anticlockwise
	Count          int32
	Radius         fixed.Q32
	Sensor, OneWay bool
}

// Outlines appends the pieces that may show within a rectangle, for a debug drawing. It looks at most MaxCast from the rectangle's centre.
func (w *World) Outlines(view fixed.Box, into []Outline) []Outline {
	view = fixed.Box{Min: clampToSquare(view.Min, MaxPosition), Max: clampToSquare(view.Max, MaxPosition)}
	origin := view.Center()
	var p piece
	w.eachPiece(region{half: vecOf(clampToSquare(view.Max.Sub(origin), MaxCast))}, origin, Filter{Sensors: true}, &p, func(f *fixture) {
		o := p.outline(origin)
		o.Body, o.Part, o.Sensor = w.idOf(f.body), int32(f.part), f.role == sensorRole
		into = append(into, o)
	})
	return into
}

// Outlines appends all of the shape's pieces, for a debug drawing. A convex shape has one. They name no body.
func (p Placed) Outlines(into []Outline) []Outline {
	origin := p.origin()
	all := regionBetween(p.Shape.outline().extremes(p.placement(origin))).grown(slop)
	var found piece
	p.eachPiece(all, origin, &found, func() { into = append(into, found.outline(origin)) })
	return into
}

func (p *piece) outline(origin fixed.Vec2) Outline {
	o := Outline{Count: int32(p.count), Radius: fromLength(p.radius), OneWay: p.oneWay}
	for i, at := range p.points[:p.count] {
		o.Points[i] = origin.Add(at.asLengths())
	}
	return o
}
