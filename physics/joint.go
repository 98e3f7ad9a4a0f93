package physics

import (
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// JointKind says how a joint lets two bodies move. Each kind but Weld has one coordinate, on which its limit, motor and spring act.
type JointKind uint8

// The kinds of joint.
const (
	Revolute  JointKind = iota // a hinge at Anchor; the coordinate is how far B has turned against A since the joint was made
	Distance                   // a rod from Anchor to AnchorB; the coordinate is its length, which is fixed unless it has a limit, motor or spring
	Weld                       // no movement at all
	Prismatic                  // a slider along Axis; the coordinate is how far B has slid since the joint was made
)

// JointID identifies a joint of a world. Once the joint is removed the ID finds nothing. The zero JointID is none.
type JointID uint64

// String returns the ID in the form of a body's, such as "118v2".
func (id JointID) String() string { return kernel.Entity(id).String() }

func (id JointID) slot() int32 { return slotOf(kernel.Entity(id)) }

// Joint describes a joint for [World.AddJoint]. Its points and its axis are in the world, as the bodies lie when it is made.
type Joint struct {
	Kind JointKind
	// With no A, the joint holds B to the world itself.
	A, B   kernel.Entity
	Anchor fixed.Vec2
	// AnchorB is the end of a Distance joint that is on B.
	AnchorB fixed.Vec2
	Axis    fixed.Vec2

	Limit  Limit
	Motor  Motor
	Spring Spring
	// Collide lets the two bodies collide with each other.
	Collide bool
}

// Limit keeps a joint's coordinate within a range. A rope is a Distance joint with a limit from 0.
type Limit struct {
	On       bool
	Min, Max fixed.Q32
}

// Motor drives a joint's coordinate at a speed. One with a speed of 0 is a brake, and one with no force is off.
type Motor struct {
	Speed fixed.Q32
	Force fixed.Q32 // the most that it gives; a torque for a Revolute joint
}

// Spring draws a joint's coordinate back to what it was at first. One with no frequency is off.
type Spring struct {
	Frequency fixed.Q32 // in Hz, up to 60
	Damping   fixed.Q32 // 0 swings on, and 1 just does not overshoot; up to 100
}

// joint is the state of a joint.
type joint struct {
	a, b kernel.Entity
	// The anchors and the axis are in their bodies' own coordinates. The axis is A's.
	anchorA, anchorB, axis fixed.Vec2
	angle, length          fixed.Q32 // between the bodies and between the anchors, when it was made
	motor                  Motor
	spring                 Spring
	impulses               jointImpulses
	limit                  Limit
	generation             uint32
	kind                   JointKind
	collide                bool
}

// jointImpulses holds the impulses of the last substep, in the unit of a contact's.
type jointImpulses struct {
	locks                       [maxLocks]fixed.Q32
	motor, spring, lower, upper fixed.Q32
}

const (
	maxJointReach = 2 * MaxDynamicSize
	maxTravel     = MaxSize
)

// AddJoint joins two bodies, of which at least one is dynamic, and returns the joint's ID.
func (w *World) AddJoint(j Joint) (JointID, error) {
	if err := w.checkJoint(&j); err != nil {
		return 0, err
	}
	a, b := w.read(j.A), w.read(j.B)
	anchorB := j.Anchor
	if j.Kind == Distance {
		anchorB = j.AnchorB
	}
	tooFar := func(from *body, anchor fixed.Vec2) bool {
		return from.mass > 0 && !anchor.Within(from.center, maxJointReach)
	}
	if tooFar(a, j.Anchor) || tooFar(b, anchorB) {
		return 0, fmt.Errorf("physics: the joint's anchor is more than %v m from its dynamic body; anchors are points of the world", maxJointReach)
	}
	added := joint{
		kind: j.Kind, a: j.A, b: j.B, limit: j.Limit, motor: j.Motor, spring: j.Spring, collide: j.Collide,
		anchorA: j.Anchor.Sub(a.origin()).Rotate(-a.angle), anchorB: anchorB.Sub(b.origin()).Rotate(-b.angle),
		axis: j.Axis.Normalize().Rotate(-a.angle), angle: b.angle - a.angle, length: anchorB.Dist(j.Anchor),
	}
	slot := w.takeJointSlot()
	added.generation = (w.joints[slot].generation + 1) | 1
	w.joints[slot] = added
	w.wakeJoint(&added)
	return JointID(entity(slot, added.generation)), nil
}

func (w *World) checkJoint(j *Joint) error {
	switch {
	case len(w.joints)-len(w.vacantJoints) >= MaxBodies:
		return fmt.Errorf("physics: the world is at its limit of %d joints", MaxBodies)
	case j.Kind > Prismatic:
		return fmt.Errorf("physics: Joint.Kind is %d; use Revolute, Distance, Weld or Prismatic", j.Kind)
	case !w.Has(j.B) || j.A != 0 && !w.Has(j.A) || j.A == j.B:
		return fmt.Errorf("physics: the joint is between %v and %v; give two bodies of this world, or only B", j.A, j.B)
	case w.Mass(j.A) == 0 && w.Mass(j.B) == 0:
		return errors.New("physics: neither of the joint's bodies is dynamic")
	case !withinSquare(j.Anchor, MaxPosition) || !withinSquare(j.AnchorB, MaxPosition):
		return fmt.Errorf("physics: the joint's anchors are %v and %v; keep within %v m of the origin", j.Anchor, j.AnchorB, MaxPosition)
	case j.Kind == Prismatic && j.Axis == fixed.Vec2{}:
		return errors.New("physics: a Prismatic joint needs an Axis")
	case j.Kind == Distance && !within(j.Anchor.Dist(j.AnchorB), MinSize, maxTravel):
		return fmt.Errorf("physics: the Distance joint is %v m long; put Anchor and AnchorB from 0.01 to %v m apart", j.Anchor.Dist(j.AnchorB), maxTravel)
	case j.Kind == Weld && (j.Limit.On || j.Motor != Motor{} || j.Spring != Spring{}):
		return errors.New("physics: a Weld has no limit, motor or spring; use a Revolute joint")
	case !within(j.Spring.Frequency, 0, 60*fixed.One) || !within(j.Spring.Damping, 0, 100*fixed.One):
		return fmt.Errorf("physics: the joint's spring is %v; give a frequency from 0 to 60 Hz, and a damping from 0 to 100", j.Spring)
	case j.Limit != j.Limit.held():
		return fmt.Errorf("physics: the joint's limit is from %v to %v; give the lesser first, and both within ±%v", j.Limit.Min, j.Limit.Max, maxTravel)
	case j.Motor != j.Motor.held():
		return fmt.Errorf("physics: the joint's motor is %v; give a speed within ±%v, and a force that is not negative", j.Motor, MaxSpeed)
	}
	return nil
}

// held returns the limit within the range that is allowed.
func (l Limit) held() Limit {
	l.Min = l.Min.Clamp(-maxTravel, maxTravel)
	l.Max = l.Max.Clamp(l.Min, maxTravel)
	return l
}

func (m Motor) held() Motor { return Motor{m.Speed.Clamp(-MaxSpeed, MaxSpeed), max(m.Force, 0)} }

func (w *World) takeJointSlot() int32 {
	for len(w.vacantJoints) > 0 {
		last := len(w.vacantJoints) - 1
		slot := w.vacantJoints[last]
		w.vacantJoints = w.vacantJoints[:last]
		if 0 <= slot && int(slot) < len(w.joints) && !w.joints[slot].exists() {
			return slot
		}
	}
	w.joints = append(w.joints, joint{})
	return int32(len(w.joints) - 1)
}

func (j *joint) exists() bool { return j.generation&1 == 1 }

func (w *World) hasBodiesOf(j *joint) bool { return w.Has(j.b) && (j.a == 0 || w.Has(j.a)) }

// joint returns nil for an ID that finds nothing.
func (w *World) joint(id JointID) *joint {
	slot := id.slot()
	if slot < 0 || int(slot) >= len(w.joints) {
		return nil
	}
	j := &w.joints[slot]
	if !j.exists() || j.generation != uint32(id>>32) || !w.hasBodiesOf(j) {
		return nil
	}
	return j
}

func (w *World) wakeJoint(j *joint) {
	w.Wake(j.a)
	w.Wake(j.b)
}

// HasJoint reports whether the world has a joint with this ID. A joint goes with either of its bodies.
func (w *World) HasJoint(id JointID) bool { return w.joint(id) != nil }

// RemoveJoint takes a joint out of the world, and reports whether there was one.
func (w *World) RemoveJoint(id JointID) bool {
	found := w.HasJoint(id)
	if found {
		w.freeJoint(id.slot())
	}
	return found
}

func (w *World) freeJoint(slot int32) {
	j := &w.joints[slot]
	w.wakeJoint(j)
	*j = joint{generation: j.generation + 1}
	w.vacantJoints = append(w.vacantJoints, slot)
}

// SetMotor changes a joint's motor. The speed is held within MaxSpeed.
func (w *World) SetMotor(id JointID, m Motor) {
	if j := w.joint(id); j != nil && j.kind != Weld && j.motor != m.held() {
		j.motor = m.held()
		w.wakeJoint(j)
	}
}

// SetLimit changes a joint's limit. Its ends are held within 1,000 of 0, and Max is at least Min.
func (w *World) SetLimit(id JointID, l Limit) {
	if j := w.joint(id); j != nil && j.kind != Weld && j.limit != l.held() {
		j.limit = l.held()
		w.wakeJoint(j)
	}
}

// JointPos returns a joint's coordinate, as its kind defines it.
func (w *World) JointPos(id JointID) fixed.Q32 {
	j := w.joint(id)
	if j == nil {
		return 0
	}
	var rows jointRows
	rows.aim(j, w.read(j.a).pose(), w.read(j.b).pose())
	return rows.free.value
}

// JointForce returns how hard a joint pulled or pushed at the end of the last step, leaving torque aside. A game breaks a joint by
// removing it when that is too much.
func (w *World) JointForce(id JointID) fixed.Q32 {
	j := w.joint(id)
	if j == nil {
		return 0
	}
	a, b := w.read(j.a), w.read(j.b)
	var rows jointRows
	rows.aim(j, a.pose(), b.pose())
	total := rows.free.direction.Scale(j.impulses.alongFree())
	for i, lock := range rows.locks[:rows.count] {
		total = total.Add(lock.direction.Scale(j.impulses.locks[i]))
	}
	return total.Len().Mul(fixed.FromInt64(w.substeps() * int64(w.tickRate))).Mul(reducedMass(a.mass, b.mass))
}

// reducedMass returns the mass that two bodies show to an impulse between their centres. A mass of 0 stands for one that never gives way.
func reducedMass(a, b fixed.Q32) fixed.Q32 {
	if a <= 0 || b <= 0 {
		return max(a, b)
	}
	return a.MulDiv(b, a+b)
}

// tendJoints frees the joints that have lost a body, wakes the bodies that a joint pulls on, and lists those that must not collide.
func (s *stepper) tendJoints() {
	s.jointed, s.levers = s.jointed[:0], s.levers[:0]
	if len(s.joints) > 0 {
		s.levers = resized(s.levers, len(s.bodies))
	}
	for slot := range s.joints {
		j := &s.joints[slot]
		if !j.exists() {
			continue
		}
		if !s.hasBodiesOf(j) {
			s.freeJoint(int32(slot))
			continue
		}
		a, b := s.read(j.a), s.read(j.b)
		if a.pulls() && b.dozes() || b.pulls() && a.dozes() {
			s.wakeJoint(j)
		}
		if j.kind != Distance {
			s.noteLever(j.a, j.anchorA)
			s.noteLever(j.b, j.anchorB)
		}
		if !j.collide && j.a != 0 {
			s.jointed = append(s.jointed, pairKey(min(slotOf(j.a), slotOf(j.b)), max(slotOf(j.a), slotOf(j.b))))
		}
	}
	slices.Sort(s.jointed)
}

func (s *stepper) noteLever(id kernel.Entity, anchor fixed.Vec2) {
	if b := s.read(id); b.mass > 0 {
		arm := anchor.Sub(b.localCenter.wide().asLengths())
		s.levers[slotOf(id)] = max(s.levers[slotOf(id)], arm.Dot(arm))
	}
}

// turnabilityOf returns a body's turnability for this step. A grain at the end of a long lever would be whipped round by its joints,
// so it is given a thousandth of the inertia that it has around the anchor, if that is more than its own.
func (s *stepper) turnabilityOf(slot int32) fixed.Q32 {
	const most = 1024 * fixed.One
	turnability := s.bodies[slot].turnability
	if len(s.levers) > 0 && turnability.Mul(s.levers[slot]) > most {
		return most.Div(s.levers[slot])
	}
	return turnability
}

func (b *body) pulls() bool { return b.awake() || b.disturbed }
func (b *body) dozes() bool { return b.kind == Dynamic && b.nextAsleep != 0 }
