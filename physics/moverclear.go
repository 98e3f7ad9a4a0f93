package physics

import (
	"cmp"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	// maxShoves is how many overlaps the mover is moved out of in one tick.
	maxShoves = 8
	// restingSpeed is the speed below which a dynamic body is an obstacle to get out of, and not something that flies through.
	restingSpeed = fixed.One / 4
	// tremorSpeed is the speed below which a dynamic body carries nothing.
	tremorSpeed = fixed.One / 500
	// escapeTries is how many distances a buried mover tries in each direction.
	escapeTries = 16
)

// carried returns how far the last step carried a point that was fixed to a body.
func (t *travel) carried(b *body, at vec) vec {
	w := t.world
	now := b.center.Sub(t.origin)
	before := now.Sub(w.perTick(b.velocity))
	// The difference of two rounded places does not drift, as a rounded difference would.
	move := nearestLengths(now).minus(nearestLengths(before))
	if b.spin != 0 {
		arm := at.asLengths().Sub(before)
		if b.kind == Dynamic {
			// A small body that spins under a corner of the box carries it no faster than its own rim goes.
			arm = arm.ClampLen(fromLength(int64(b.outerRadius)))
		}
		move = move.plus(nearestLengths(arm.Rotate(t.turnOf(b)).Sub(arm)))
	}
	limit := lengthOf(MaxSpeed)
	return vec{clamp(move.x, -limit, limit), clamp(move.y, -limit, limit)}
}

func (t *travel) turnOf(b *body) fixed.Q32 { return divided(b.spin, int64(t.world.tickRate)) }

func (t *travel) feet() vec { return vec{0, -t.half.y} }

// ride takes the mover along with the body that it stood on. Other kinematic bodies that have moved get their turn in getClear.
func (t *travel) ride(ground kernel.Entity) {
	b := t.world.body(ground)
	if b == nil || obstacleOf(b) == stillBodies {
		return
	}
	// Following the last tremors of a dynamic body would move the mover's own body, which would keep that one awake.
	if b.kind == Dynamic && withinSquare(t.world.VelAt(ground, t.origin.Add(t.feet().asLengths())), tremorSpeed) {
		return
	}
	move := t.carried(b, t.feet())
	t.passed = ground
	t.slide(move)
	t.passed = 0
	// Ground that rises lifts the mover and all that is on its head. Sideways, it slips from under a mover that is held.
	t.ridden = vec{t.at.x, move.y}
}

// slide makes the first move of a tick, along whatever is in its way.
func (t *travel) slide(move vec) {
	way := pathOf(move)
	for slide := range maxSlides {
		met, blocked := t.advance(&way, stillBodies|dynamicBodies)
		if !blocked && slide == 0 {
			t.at = move // A path rounds its move.
		}
		if !blocked {
			return
		}
		way = alongSurface(way.move(), met.normal)
	}
}

// overlaps keeps the deepest of the planes that the box is behind.
type overlaps struct {
	deepest plane
	tied    bool // with its mirror image
}

func (o *overlaps) found() bool { return o.deepest.gap < 0 }

func (o *overlaps) offer(p plane) {
	if p.gap >= -noise {
		return
	}
	d := o.deepest
	order := cmp.Or(cmp.Compare(d.gap, p.gap), cmp.Compare(p.normal.y, d.normal.y), cmp.Compare(abs(p.normal.x), abs(d.normal.x)))
	if order > 0 {
		*o = overlaps{deepest: p}
	}
	o.tied = o.tied || order == 0 && p.normal != d.normal
}

// getClear moves the box out of what it overlaps, and out of the way of what has run into it. It reports whether there was room.
func (t *travel) getClear(lastGround kernel.Entity) bool {
	hasRoom := t.shoveClear() || t.escape()
	underfoot, beside := t.dynamicOverlaps(lastGround)
	if underfoot.found() {
		t.shove(underfoot, stillBodies|drivenBodies)
		_, beside = t.dynamicOverlaps(lastGround)
	}
	if beside.found() {
		// This must not take the box into another dynamic body, which would shove it back in the next tick.
		t.shove(beside, allBodies)
	}
	return hasRoom
}

// shoveClear deals with static and kinematic bodies, the deepest overlap first.
func (t *travel) shoveClear() bool {
	for range maxShoves {
		o := t.stillOverlaps(t.at)
		t.addDrivenOverlaps(&o, true)
		if !o.found() {
			return true
		}
		before := t.at
		t.shove(o, stillBodies)
		if t.at == before {
			break
		}
	}
	// A one-way part crushes nothing: it passes through a mover that it cannot lift.
	o := t.stillOverlaps(t.at)
	t.addDrivenOverlaps(&o, false)
	return o.deepest.gap >= -slop
}

// shove moves the box out to a plane, sliding along what is in the way. Ground lifts it straight up, so that it does not creep downhill.
func (t *travel) shove(o overlaps, minded obstacles) {
	// A surface that leads out at less than this sine of an angle is as good as closed.
	const leastHeadway = unit / 8
	normal, depth := o.deepest.normal, -o.deepest.gap
	direction := normal
	if o.tied || t.isGround(normal) {
		direction = vertical(normal)
	}
	for range maxSlides {
		headway := normal.along(direction)
		if headway < min(leastHeadway, t.steepest.y) {
			return
		}
		way := path{direction, min(depth*unit/headway, lengthOf(MaxCast))}
		b, blocked := t.advance(&way, minded)
		if !blocked || o.tied {
			return
		}
		depth = way.length * headway / unit
		direction = alongSurface(normal, b.normal).direction
	}
}

// exit returns the shortest way for the box at a place out of a piece. A seam between two segments is no way out.
func (t *travel) exit(p *piece, at vec) plane {
	side := t.separate(p, at)
	if p.segment && side.gap < -noise && p.normals[0].across(side.normal) != 0 && p.judge(side.normal) == atSeam {
		return t.planeOf(p, p.normals[0], at)
	}
	return side
}

// stillOverlaps returns the overlaps of the box at a place with bodies that are at rest.
func (t *travel) stillOverlaps(at vec) (o overlaps) {
	var p piece
	// A box whose middle is inside a tile map faces none of its segments. It leaves by the nearest, so those are offered upside down.
	const farthest = 1 << 40
	var behind overlaps
	t.eachPiece(t.regionOf(at, vec{}), stillBodies, &p, func(f *fixture) {
		switch {
		case p.oneWay:
		case p.faces(at):
			o.offer(t.exit(&p, at))
		case len(t.world.terrains[f.first].tiles.cells) > 0 && t.separate(&p, at).gap < -slop:
			side := t.planeOf(&p, p.normals[0], at)
			behind.offer(plane{side.normal, -farthest - side.gap})
		}
	})
	if !o.found() && behind.found() {
		behind.deepest.gap = -farthest - behind.deepest.gap
		return behind
	}
	return o
}

// addDrivenOverlaps adds the kinematic bodies that have run into the mover. It follows the mover's path as each body saw it, so a body
// that is fast and thin pushes the mover, and does not pass it.
func (t *travel) addDrivenOverlaps(o *overlaps, oneWayToo bool) {
	w := t.world
	var p piece
	for _, slot := range w.moving {
		b := w.bodyAt(slot)
		if b == nil || obstacleOf(b) != drivenBodies {
			continue
		}
		step := vecOf(w.perTick(b.velocity))
		near := t.regionOf(vecOf(t.origin), t.at).grown(abs(step.x) + abs(step.y))
		if !near.bounds().overlaps(b.bounds()) {
			continue
		}
		from, dip := t.carried(b, t.feet()), t.dipInto(b)
		for _, f := range w.fixturesOf(b) {
			if !w.admits(t.filter, f) {
				continue
			}
			t.eachPieceOf(f, t.regionOf(from, t.at.minus(from)), &p, func(*fixture) {
				if p.faces(from) && (oneWayToo || !p.oneWay) {
					o.offer(t.struck(&p, from, dip))
				}
			})
		}
	}
}

// struck returns the plane of a moving piece that the box has got behind on its way from a place, or the zero plane.
func (t *travel) struck(p *piece, from vec, dip int64) plane {
	start := t.separate(p, from)
	if p.oneWay && start.gap < -2*graze-dip {
		return plane{}
	}
	_, normal, enters := t.enter(p, from, pathOf(t.at.minus(from)))
	side := t.planeOf(p, normal, t.at)
	if !enters || start.gap < -slop-dip {
		side = t.exit(p, t.at)
	}
	if !p.holdsAlong(side.normal) {
		return plane{}
	}
	return side
}

// dynamicOverlaps returns the overlaps with the dynamic bodies that are under the mover's feet, and with the others that it must
// leave: those at rest, and the one that it stood on, which its own body does not stop.
func (t *travel) dynamicOverlaps(lastGround kernel.Entity) (underfoot, beside overlaps) {
	var p piece
	t.eachPiece(t.regionOf(t.at, vec{}), dynamicBodies, &p, func(f *fixture) {
		b := &t.world.bodies[f.body]
		side := t.separate(&p, t.at)
		isGround := t.isGround(side.normal) && p.holdsAlong(side.normal)
		stoodOn := t.world.idOf(f.body) == lastGround
		passesThrough := p.oneWay && (!isGround || -side.gap > t.deepestCatch(b, stoodOn))
		switch {
		case passesThrough:
		case isGround:
			underfoot.offer(side)
		case stoodOn || withinSquare(b.velocity, restingSpeed):
			beside.offer(side)
		}
	})
	return underfoot, beside
}

// deepestCatch returns how deep the box may be in a one-way part of a dynamic body, and yet have been above it before the last step.
// The body's velocity tells only roughly how that step moved it, so the body that the mover stood on gets the benefit of the doubt.
func (t *travel) deepestCatch(b *body, stoodOn bool) int64 {
	rise := max(t.carried(b, t.at.plus(t.feet())).y, 0) + t.dipInto(b)
	doubt := min(rise, slop)
	if stoodOn {
		doubt = t.half.y / 2
	}
	return 2*graze + rise + doubt
}

// dipInto returns how far the box's corners may dip into a body in a step, because the box does not turn with the body.
func (t *travel) dipInto(b *body) int64 { return lengthOf(t.turnOf(b).Abs().Mul(fromLength(t.half.x))) }

// escape frees a box that is buried in several static bodies, each of which would shove it into another. It goes to the nearest free
// place straight up, sideways or down, through nothing but what it is buried in. There is no escape from a kinematic body.
func (t *travel) escape() bool {
	var driven overlaps
	t.addDrivenOverlaps(&driven, false)
	if driven.found() {
		return false
	}
	for try := range int64(escapeTries) {
		length := 2 * (t.half.x + t.half.y) * (try + 1) / escapeTries
		left, right := t.isOpen(vec{-length, 0}), t.isOpen(vec{length, 0})
		switch {
		case t.isOpen(vec{0, length}):
			t.at.y += length
		case left && !right:
			t.at.x -= length
		case right && !left:
			t.at.x += length
		case t.isOpen(vec{0, -length}):
			t.at.y -= length
		default:
			continue
		}
		return true
	}
	return false
}

// isOpen reports whether a move takes the box out of the static pieces that it is buried in, and through no other piece.
func (t *travel) isOpen(move vec) bool {
	var p piece
	open := true
	t.eachPiece(t.regionOf(t.at, move), stillBodies|drivenBodies, &p, func(f *fixture) {
		switch {
		case !open || p.oneWay:
		case t.separate(&p, t.at).gap < -graze:
			isStatic := t.world.bodies[f.body].kind == Static
			end := t.at.plus(move)
			open = isStatic && p.faces(end) && t.separate(&p, end).gap >= -graze
		default:
			_, _, enters := t.enter(&p, t.at, pathOf(move))
			open = !enters
		}
	})
	return open
}
