package physics

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// This file has all that a mover does to the world: it pushes, it weighs, and its body is in the way.
//
// Nothing resists a kinematic body, so one that moved as the mover does would ram and drag what the mover touches, and the mover would
// then ride on the result. So the body is put at the mover's place, and has only the velocity with which the ground carries the mover.

// A mover's weight is a force with no inertia. Without these limits it would flick a light body away, and speed up a falling one.
const (
	// mostLoad is how many times its own mass a body bears.
	mostLoad = 4
	// weightlessSpeed is how fast the ground must sink to bear none of the weight.
	weightlessSpeed = 4 * fixed.One
)

// stance is what a mover's body knows of its mover. Any other body has the zero stance.
type stance struct {
	// ground leads to the body that the mover stands on, if that is dynamic or moves.
	ground link
	// leastUp is the upward part of the normal of the steepest ground. It is positive.
	leastUp int32
}

// leavesToMover reports whether the body is that of a mover which deals with a fixture by itself, so that the two do not collide.
func (b *body) leavesToMover(f *fixture) bool {
	return b.stance.leastUp != 0 && (f.role == oneWayRole || b.stance.ground == linkTo(f.body))
}

// isLiftedAlong reports whether the body is that of a mover which gives way to a contact, whose normal points at the body.
func (b *body) isLiftedAlong(normal vec) bool {
	return b.stance.ground != 0 && normal.y >= int64(b.stance.leastUp)
}

// leadBody puts the mover's body where the mover is. A body that has no need to change is left asleep.
func (t *travel) leadBody() {
	w := t.world
	b := w.body(t.Body)
	if b == nil {
		return
	}
	if b.origin() != t.Pos {
		w.SetPos(t.Body, t.Pos)
	}
	var vel fixed.Vec2
	footing := stance{leastUp: int32(t.steepest.y)}
	if ground := w.body(t.Ground); ground != nil && obstacleOf(ground) != stillBodies {
		vel = t.ridden.asLengths().Scale(fixed.FromInt(int(w.tickRate)))
		footing.ground = linkTo(slotOf(t.Ground))
	}
	w.setMotion(t.Body, vel, 0)
	b.stance = footing
}

// weigh presses on the ground through the next step. A weight that stays where it is lets the ground fall asleep.
func (t *travel) weigh(lastGround kernel.Entity) {
	if t.Mass == 0 {
		return
	}
	w := t.world
	if t.Ground != lastGround || t.Vel.X != 0 && t.at.x != 0 {
		t.wakeDynamic(lastGround)
		t.wakeDynamic(t.Ground)
	}
	ground := w.read(t.Ground)
	if ground.mass <= 0 {
		return
	}
	at := t.origin.Add(t.foothold(ground).asLengths())
	mass := min(t.Mass, ground.massAt(at.X).Mul(mostLoad*fixed.One))
	sinking := (-w.VelAt(t.Ground, at).Y).Clamp(0, weightlessSpeed)
	mass -= mass.MulDiv(sinking, weightlessSpeed)
	linear, angular := ground.response(w.gravity.Scale(mass), at)
	w.forces = append(w.forces, force{t.Ground, linear, angular}.held())
}

// massAt returns the mass that a free body shows to a vertical force at a place. It is less the more the force turns the body.
func (b *body) massAt(x fixed.Q32) fixed.Q32 {
	arm := x - b.center.X
	return b.mass.Div(fixed.One.AddSat(arm.Mul(arm).Mul(b.turnability)))
}

func (t *travel) wakeDynamic(id kernel.Entity) {
	if t.world.Mass(id) > 0 {
		t.world.Wake(id)
	}
}

// foothold returns where the mover's weight bears on its ground: under its middle, or as near to that as the two touch.
func (t *travel) foothold(ground *body) vec {
	sole := hull{count: 2}
	sole.points[0], sole.points[1] = t.at.plus(vec{-t.half.x, -t.half.y}), t.at.plus(vec{t.half.x, -t.half.y})
	sole.normals[0], sole.normals[1] = downward, upward
	left, right := sole.points[1].x, sole.points[0].x
	var p piece
	var m manifold
	for _, f := range t.world.fixturesOf(ground) {
		if f.count == 0 || !t.world.admits(t.filter, f) || !t.world.placePiece(f, 0, t.origin, &p) {
			continue
		}
		m.collide(&p.hull, &sole, contactMargin)
		for _, point := range m.points[:m.count] {
			left, right = min(left, point.at.x), max(right, point.at.x)
		}
	}
	feet := t.at.plus(t.feet())
	if left <= right {
		feet.x = clamp(feet.x, left, right)
	}
	return feet
}

// push speeds a dynamic body up in a direction, but never beyond the mover's own speed. It reports whether the body can be pushed.
func (t *travel) push(b block, direction fixed.Vec2) bool {
	w := t.world
	mass := w.Mass(b.body)
	if mass <= 0 || t.force == 0 || b.body == t.Ground {
		return false
	}
	carried := w.Vel(t.Ground).Dot(direction)
	if w.Mass(t.Ground) > 0 {
		// The pushed body may be dragging the ground along, which would raise the limit without end.
		carried = min(carried, 0)
	}
	lag := t.Vel.Sub(w.Vel(b.body)).Dot(direction) + carried
	if lag > 0 && !t.hasPushed {
		impulse := min(mass.Mul(lag), t.force/fixed.Q32(w.tickRate))
		w.ApplyImpulse(b.body, direction.Scale(impulse), w.Center(b.body))
		t.hasPushed = true
	}
	return true
}
