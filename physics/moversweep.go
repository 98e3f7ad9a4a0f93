package physics

import (
	"cmp"
	"math"
	"slices"

	"github.com/isotick/isotick/kernel"
)

// The mover has its own geometry, because its results must mirror: no choice here depends on the order of bodies, corners or segments.
// Where a left and a right candidate tie, neither wins, and the normal is vertical.

const (
	// graze is how deep a path must cut into a piece to be stopped by it. The mover then stops at the surface. So a mover that slides
	// along one piece clears the end of the next, and one that is just as wide as a gap fits through it.
	graze = metre / 4096
	// lookAhead is how far a sweep looks beyond its end, so that a slow mover is stopped at a surface too.
	lookAhead = 32 * graze
	// settled is a gap that comes only of rounding. Closing it would make a mover at rest tremble.
	settled = 3
)

var upward, downward = vec{0, unit}, vec{0, -unit}

func signOf(x int64) int64 { return int64(cmp.Compare(x, 0)) }

// path is a straight move.
type path struct {
	direction vec
	length    int64
}

func pathOf(move vec) path {
	switch {
	case move.x == 0:
		return path{vec{0, signOf(move.y) * unit}, abs(move.y)}
	case move.y == 0:
		return path{vec{signOf(move.x) * unit, 0}, abs(move.x)}
	}
	direction, length := move.normalized()
	return path{direction, length}
}

func (p path) move() vec { return p.direction.times(p.length) }

// alongSurface returns the part of a move that runs along a surface.
func alongSurface(move, normal vec) path {
	tangent := normal.left()
	length := tangent.along(move)
	if length < 0 {
		return path{tangent.negated(), -length}
	}
	return path{tangent, length}
}

// plane is a side of a piece, and how far the mover's box is outside it.
type plane struct {
	normal vec
	gap    int64
}

// planeOf returns the plane with a normal that touches a piece, for the box at a place.
func (t *travel) planeOf(p *piece, normal, at vec) plane {
	least := int64(math.MaxInt64)
	for _, corner := range p.points[:p.count] {
		least = min(least, normal.x*(at.x-corner.x)+normal.y*(at.y-corner.y))
	}
	reach := abs(normal.x)*t.half.x + abs(normal.y)*t.half.y
	return plane{normal, (least-reach)/unit - p.radius}
}

// separate returns the plane that best separates the box at a place from a piece.
func (t *travel) separate(p *piece, at vec) plane {
	best, tied := t.planeOf(p, upward, at), false
	try := func(normal vec) {
		other := t.planeOf(p, normal, at)
		order := cmp.Or(cmp.Compare(other.gap, best.gap), cmp.Compare(normal.y, best.normal.y), cmp.Compare(abs(normal.x), abs(best.normal.x)))
		if order > 0 {
			best, tied = other, false
		}
		tied = tied || order == 0 && normal != best.normal
	}
	try(downward)
	try(vec{unit, 0})
	try(vec{-unit, 0})
	for i, corner := range p.points[:p.count] {
		if normal := p.normals[i]; p.count > 1 && normal.x != 0 && normal.y != 0 {
			try(normal)
		}
		offset := at.minus(corner)
		outside := offset.minus(vec{clamp(offset.x, -t.half.x, t.half.x), clamp(offset.y, -t.half.y, t.half.y)})
		if p.radius > 0 && outside.x != 0 && outside.y != 0 {
			normal, _ := outside.normalized()
			try(normal)
		}
	}
	if tied {
		return t.planeOf(p, vertical(best.normal), at)
	}
	return best
}

// vertical returns the normal that stands for another and its mirror image together.
func vertical(normal vec) vec {
	if normal.y < 0 {
		return downward
	}
	return upward
}

// enter returns how far along a path the box first grazes a piece, and the normal there. Each advance is to a plane that has the whole
// piece behind it, so none can step over the piece.
func (t *travel) enter(p *piece, from vec, way path) (entry int64, normal vec, enters bool) {
	for range maxAdvances {
		side := t.separate(p, from.plus(way.direction.times(entry)))
		normal = side.normal
		closing := -normal.along(way.direction)
		if closing <= 0 {
			return 0, vec{}, false
		}
		if side.gap <= noise/4-graze {
			break
		}
		entry += (side.gap + graze) * unit / closing
		if entry > way.length {
			return 0, vec{}, false
		}
	}
	return entry, normal, true
}

// obstacles is a set of the kinds of body that a sweep minds.
type obstacles uint8

const (
	stillBodies  obstacles = 1 << iota // static ones, and kinematic ones at rest
	drivenBodies                       // kinematic ones that move
	dynamicBodies
	allBodies = stillBodies | drivenBodies | dynamicBodies
)

func obstacleOf(b *body) obstacles {
	switch {
	case b.kind == Dynamic:
		return dynamicBodies
	case b.velocity.X != 0 || b.velocity.Y != 0 || b.spin != 0:
		return drivenBodies
	}
	return stillBodies
}

func (t *travel) regionOf(from, move vec) region {
	return region{center: from, half: t.half, move: move}.grown(slop)
}

// eachPiece fills a piece in with each one of some obstacles that may lie in a region, and calls visit.
func (t *travel) eachPiece(r region, minded obstacles, into *piece, visit func(f *fixture)) {
	t.world.eachFixture(r, t.origin, t.filter, func(f *fixture) {
		if obstacleOf(&t.world.bodies[f.body])&minded != 0 {
			t.eachPieceOf(f, r, into, visit)
		}
	})
}

func (t *travel) eachPieceOf(f *fixture, r region, into *piece, visit func(f *fixture)) {
	w := t.world
	if id := w.idOf(f.body); id == t.Body || id == t.passed {
		return
	}
	o, placed := w.outlineOf(f), w.bodies[f.body].placement(t.origin)
	o.search(r, placed, func(segment int32) {
		found := o.place(segment, placed, into)
		into.oneWay = into.oneWay || f.role == oneWayRole
		if found && (!into.oneWay || !t.DropThrough) {
			visit(f)
		}
	})
}

// block is what stops a sweep.
type block struct {
	plane // as seen from the start of the sweep
	// reach is how far along the path the plane lies. It is negative if the box starts behind the plane.
	reach int64
	body  kernel.Entity
}

// firstBlock keeps the block with the least rank.
type firstBlock struct {
	block
	found bool
	rank  [9]int64
	// These say that an equal block had the mirrored normal, or was of another body that can move.
	normalsTie, bodiesTie bool
}

// offer takes a block that is met at a distance. Of those that are met together it prefers the flattest, then the one that is most
// nearly under the mover's middle, then a static one.
func (first *firstBlock) offer(b block, entry int64, p *piece, from vec, kind Kind) {
	low, high := p.extremes()
	middle := low.x + high.x - 2*from.x
	movable := int64(1)
	if kind == Static {
		movable = 0
	}
	beside := max(low.x-from.x, from.x-high.x, 0)
	rank := [...]int64{entry, -b.normal.y, abs(b.normal.x), b.gap, beside, movable, abs(middle), -high.y, -low.y}
	// The first four terms of a rank are those of the plane.
	samePlane := first.found && slices.Equal(rank[:4], first.rank[:4])
	normalsTie := samePlane && (first.normalsTie || b.normal != first.normal)
	order := slices.Compare(rank[:], first.rank[:])
	if !first.found || order < 0 {
		*first = firstBlock{block: b, found: true, rank: rank, normalsTie: normalsTie}
		return
	}
	first.normalsTie = first.normalsTie || normalsTie
	first.bodiesTie = first.bodiesTie || order == 0 && kind != Static && b.body != first.body
}

// sweep returns what stops the box on a path, if anything does.
func (t *travel) sweep(from vec, way path, minded obstacles) (block, bool) {
	if way.length <= 0 {
		return block{}, false
	}
	var p piece
	var first firstBlock
	further := path{way.direction, way.length + lookAhead}
	t.eachPiece(t.regionOf(from, further.move()), minded, &p, func(f *fixture) {
		if !p.faces(from) {
			return
		}
		entry, normal, enters := t.enter(&p, from, further)
		if !enters || !p.holdsAlong(normal) {
			return
		}
		side := t.planeOf(&p, normal, from)
		if p.oneWay && side.gap < -2*graze {
			return
		}
		reach := side.gap * unit / max(-normal.along(way.direction), 1)
		first.offer(block{side, reach, t.world.idOf(f.body)}, entry, &p, from, t.world.bodies[f.body].kind)
	})
	if first.normalsTie {
		first.normal = vertical(first.normal)
	}
	if first.bodiesTie {
		first.body = 0
	}
	return first.block, first.found && first.reach <= way.length
}

// advance moves the box along a path until something stops it, and shortens the path by what it has covered.
func (t *travel) advance(way *path, minded obstacles) (block, bool) {
	b, blocked := t.sweep(t.at, *way, minded)
	covered := way.length
	if blocked {
		covered = max(b.reach, 0)
	}
	if blocked && b.gap <= settled {
		covered = 0
	}
	t.at = t.at.plus(way.direction.times(covered))
	way.length -= covered
	return b, blocked
}
