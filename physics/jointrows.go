package physics

import "github.com/isotick/isotick/fixed"

// maxLocks is how many of the three ways to move a joint can forbid.
const maxLocks = 3

// pose is where a body is.
type pose struct {
	center, localCenter fixed.Vec2
	angle               fixed.Q32
}

func (b *body) pose() pose { return pose{b.center, b.localCenter.wide().asLengths(), b.angle} }

// arm returns the way from the body's centre to one of its own points.
func (p pose) arm(local fixed.Vec2) fixed.Vec2 { return local.Sub(p.localCenter).Rotate(p.angle) }

// jointRow is one way in which two bodies can move against each other: how far they have, and how their velocities change that.
type jointRow struct {
	value      fixed.Q32
	direction  fixed.Vec2 // zero for a turn
	armA, armB fixed.Q32
}

// jointRows is a joint as the solver sees it: the rows that it holds at 0, and that of its coordinate.
type jointRows struct {
	locks [maxLocks]jointRow
	count int
	free  jointRow
	// driven says that a limit, motor or spring acts on the free row. The spring draws it to rest.
	driven bool
	rest   fixed.Q32
}

func (r *jointRows) lock(row jointRow) {
	r.locks[r.count] = row
	r.count++
}

// aim makes the rows for two poses.
func (r *jointRows) aim(j *joint, a, b pose) {
	armA, armB := a.arm(j.anchorA), b.arm(j.anchorB)
	between := b.center.Add(armB).Sub(a.center.Add(armA))
	along := func(direction fixed.Vec2) jointRow {
		return jointRow{value: between.Dot(direction), direction: direction, armA: armA.Cross(direction), armB: armB.Cross(direction)}
	}
	turn := jointRow{value: b.angle - a.angle - j.angle, armA: fixed.One, armB: fixed.One}
	*r = jointRows{driven: j.limit.On || j.motor.Force > 0 || j.spring.Frequency > 0}
	switch j.kind {
	case Revolute:
		r.lock(along(fixed.Vec2{X: fixed.One}))
		r.lock(along(fixed.Vec2{Y: fixed.One}))
		r.free = turn
	case Weld:
		r.lock(turn)
		r.lock(along(fixed.Vec2{X: fixed.One}))
		r.lock(along(fixed.Vec2{Y: fixed.One}))
	case Prismatic:
		// The axis turns with A, so A is pushed where B's anchor is.
		axis := j.axis.Rotate(a.angle)
		armA = armA.Add(between)
		r.lock(turn)
		r.lock(along(axis.Perp()))
		r.free = along(axis)
	case Distance:
		r.free, r.rest = along(between.Normalize()), j.length
		if !r.driven {
			rod := r.free
			rod.value -= j.length
			r.lock(rod)
		}
	}
}
