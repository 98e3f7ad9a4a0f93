package physics

import "github.com/isotick/isotick/fixed"

const (
	// maxSlides is how many surfaces one move may be turned by.
	maxSlides = 6
	// maxStrides is how many times a walk may look for the ground in one tick.
	maxStrides = 32
)

func (t *travel) isGround(normal vec) bool  { return normal.y >= t.steepest.y }
func (t *travel) isCeiling(normal vec) bool { return -normal.y >= t.steepest.y }

func (t *travel) leaveGround() { t.Grounded, t.Ground, t.GroundNormal = false, 0, fixed.Vec2{} }

func (t *travel) standOn(b block) {
	t.Grounded, t.Ground, t.GroundNormal = true, b.body, b.normal.asDirection()
	t.Vel.Y = 0
}

// board takes from a mover that has landed on a dynamic body the speed that the two share. The body now carries the mover at that speed.
func (t *travel) board() {
	if t.world.Mass(t.Ground) > 0 {
		t.Vel.X -= t.world.Vel(t.Ground).X.Clamp(min(t.Vel.X, 0), max(t.Vel.X, 0))
	}
}

// land puts the mover on the ground, if there is any within a depth.
func (t *travel) land(depth int64) bool {
	b, found := t.sweep(t.at, path{downward, depth + graze}, allBodies)
	if !found {
		return false
	}
	at := t.at
	// Only ground lifts a box that grazes it. A steep slope would lift it far, and so could be climbed.
	grazesGround := t.isGround(b.normal) && -2*graze <= b.gap && b.gap < -settled
	if b.gap > settled || grazesGround {
		at.y -= b.reach
	}
	if !t.isGround(b.normal) {
		if !t.isWedged(at, b.normal) {
			return false
		}
		b.normal = upward
	}
	t.at = at
	t.standOn(b)
	return true
}

// isWedged reports whether the box cannot slide down a steep slope that it touches, as at the bottom of a narrow valley.
func (t *travel) isWedged(at, slope vec) bool {
	downhill := path{alongSurface(downward, slope).direction, 2 * graze}
	b, blocked := t.sweep(at, downhill, allBodies)
	return blocked && (t.isGround(b.normal) || b.normal.x*slope.x < 0)
}

// fly makes a move through the air.
func (t *travel) fly(move vec) {
	way := pathOf(move)
	for range maxSlides {
		b, blocked := t.advance(&way, allBodies)
		if !blocked {
			break
		}
		rest := way.move()
		switch {
		case t.isGround(b.normal) && t.Vel.Y <= 0:
			t.standOn(b)
			t.walk(signOf(move.x) * max(signOf(move.x)*rest.x, 0))
			return
		case t.isGround(b.normal):
			// A jump that is flatter than the slope skims it.
		case t.isCeiling(b.normal):
			t.hitCeiling(b)
			rest.y = min(rest.y, 0)
		default:
			// What goes towards a wall is lost, and is not turned upwards, so that a steep slope cannot be climbed.
			side := -signOf(b.normal.x)
			t.hitWall(b, side)
			rest.x = side * min(side*rest.x, 0)
		}
		way = pathOf(rest)
		if b.normal.along(way.direction) < 0 {
			way = alongSurface(rest, b.normal)
		}
	}
	if t.Vel.Y <= 0 {
		t.land(0)
	}
}

// walk moves a grounded mover a distance along the ground, to the right if that is positive. It goes in strides so short that the
// ground cannot fall away by more than Snap in one. Where that would take too many, it looks deeper for the ground.
func (t *travel) walk(distance int64) {
	side, left := signOf(distance), abs(distance)
	fall := unit + t.steepest.x*unit/t.steepest.y // over a crest, for each unit of a stride
	stride := left
	if t.snap > 0 {
		stride = min(left, max(t.snap*unit/fall, left/maxStrides+1))
	}
	depth := max(t.snap, signOf(t.snap)*stride*fall/unit)
	for left > 0 {
		length := min(stride, left)
		left -= length
		if !t.stride(side, length) {
			left = 0
		}
		if !t.land(depth) {
			t.leaveGround()
			t.flyLevel(side * left)
			return
		}
	}
}

// flyLevel makes the rest of a walk that has gone over an edge.
func (t *travel) flyLevel(distance int64) {
	way := pathOf(vec{distance, 0})
	b, blocked := t.advance(&way, allBodies)
	switch {
	case !blocked:
	case t.isGround(b.normal):
		t.standOn(b)
	default:
		t.hitWall(b, signOf(distance))
	}
}

// stride goes a length to one side along the ground and up its steps. It reports whether the way was open.
func (t *travel) stride(side, length int64) bool {
	ground := directionOf(t.GroundNormal)
	for range maxSlides {
		way := path{vec{side * ground.y, -side * ground.x}, length}
		b, blocked := t.advance(&way, allBodies)
		if !blocked {
			break
		}
		length = way.length
		if t.isGround(b.normal) {
			ground = b.normal
			continue
		}
		covered, climbed := t.climb(side, length)
		if !climbed {
			t.Ceiling = t.Ceiling || t.isCeiling(b.normal)
			t.hitWall(b, side)
			return false
		}
		ground, length = upward, max(length-covered, 0)
	}
	return true
}

// climb tries to get onto a step by going up, forwards and down. It returns how far forwards it went.
func (t *travel) climb(side, length int64) (covered int64, climbed bool) {
	const leastTread = 4 * graze
	start := t.at
	t.advance(&path{upward, t.stepHeight}, allBodies)
	raised := t.at
	rise := raised.y - start.y
	// The later tries are for a step whose edge is bevelled or round, so that its top lies further in.
	least := max(length, leastTread)
	for try, forwards := range [...]int64{least, rise / 4, rise / 2, 3 * rise / 4, rise} {
		if try > 0 && forwards <= least {
			continue
		}
		t.at = raised
		t.advance(&path{vec{side * unit, 0}, forwards}, allBodies)
		covered = abs(t.at.x - start.x)
		if rise == 0 || covered < leastTread {
			break
		}
		b, blocked := t.advance(&path{downward, rise}, allBodies)
		if !blocked || t.isGround(b.normal) {
			return covered, true
		}
	}
	t.at = start
	return 0, false
}

// hitWall stops the mover at something on one side. A mover that pushes a body keeps its speed, so that it goes on pushing.
func (t *travel) hitWall(b block, side int64) {
	t.Wall = int8(side)
	towards := fixed.Vec2{X: fixed.Q32(side) * fixed.One}
	if t.Vel.Dot(towards) > 0 && !t.push(b, towards) {
		t.Vel.X = 0
	}
}

func (t *travel) hitCeiling(b block) {
	t.Ceiling = true
	if t.Vel.Y > 0 {
		t.push(b, fixed.Vec2{Y: fixed.One})
		t.Vel.Y = 0
	}
}
