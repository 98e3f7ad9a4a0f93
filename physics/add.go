package physics

import (
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Kind says what moves a body.
type Kind uint8

// The kinds of body.
const (
	Dynamic   Kind = iota // gravity, forces and contacts move it
	Static                // nothing moves it
	Kinematic             // it keeps the velocity that it is given, and pushes dynamic bodies aside
)

// Body describes a body for [World.Add]. Only Shape is needed. What is left out means a density of 1, a friction of 0.6 and no bounce.
type Body struct {
	Kind     Kind
	Shape    Shape
	Pos, Vel fixed.Vec2
	// Bullet keeps a fast body from passing through dynamic bodies that are not bullets. No body passes through a static or kinematic one.
	Bullet      bool
	Angle, Spin fixed.Q32 // anticlockwise

	// These go with Shape, and mean what they do in a [Part].
	Density, Friction, Bounce fixed.Q32
	Layer, Ignore             Layers
	Sensor, OneWay            bool
	// Parts are further shapes. Shape is part 0 and these count from 1, or from 0 if there is no Shape.
	Parts []Part

	FixedRotation bool
	// GravityScale is 1 if left out. Use [None] for a body that floats.
	GravityScale fixed.Q32
	// Damping and SpinDamping slow the body by about that share of its speed in a second, up to 1,000.
	Damping, SpinDamping fixed.Q32
	// Tag is the game's own, such as the ID of the entity that the body stands for.
	Tag uint64
}

// Part is one shape of a body, and what it is made of.
type Part struct {
	Shape Shape
	// Density is in kg/m², and 1 if left out. A part with [None] has no mass, and nor has a sensor.
	Density fixed.Q32
	// Friction is 0.6 if left out, and at most 100. Use [None] for ice. A contact has the geometric mean of its two parts'.
	Friction fixed.Q32
	// Bounce is from 0 to 1. A contact has the greater of its two parts'.
	Bounce fixed.Q32
	// Layer holds the layers that the part is in, or else it is in [DefaultLayer]. It passes through the layers in Ignore.
	Layer, Ignore Layers
	// Sensor makes a convex part report what overlaps it, and stop nothing.
	Sensor bool
	// OneWay makes the part hold only what comes down on it, where up is that of its body.
	OneWay bool
}

const (
	defaultFriction = 6 * fixed.One / 10
	maxFriction     = 100 * fixed.One
	maxRate         = 1000 * fixed.One // of damping, and the scale of gravity
	maxFixtures     = 1 << 20
)

// Add puts a body into the world, and returns its ID. It refuses one that lies outside the package's limits, and then changes nothing.
func (w *World) Add(b Body) (kernel.Entity, error) {
	if err := w.checkBody(&b); err != nil {
		return 0, err
	}
	parts := partList{more: b.Parts}
	if b.Shape != (Shape{}) || len(b.Parts) == 0 {
		parts.first = &Part{b.Shape, b.Density, b.Friction, b.Bounce, b.Layer, b.Ignore, b.Sensor, b.OneWay}
	}
	added := body{
		kind: b.Kind, bullet: b.Bullet, fixedRotation: b.FixedRotation, tag: b.Tag,
		center: b.Pos, angle: b.Angle, rotation: rotationOf(b.Angle), velocity: b.Vel, spin: b.Spin,
		gravityScale: orDefault(b.GravityScale, fixed.One).Q16(), damping: b.Damping.Q16(), spinDamping: b.SpinDamping.Q16(),
	}
	if err := w.fit(&added, parts); err != nil {
		return 0, err
	}
	slot := w.takeBodySlot()
	added.generation = (w.bodies[slot].generation + 1) | 1
	w.bodies[slot] = added
	if b.Kind != Static {
		w.moving = append(w.moving, slot)
	}
	w.attach(slot, parts)
	return w.idOf(slot), nil
}

func (w *World) checkBody(b *Body) error {
	switch {
	case !w.usable():
		return errNoWorld
	case len(w.bodies)-len(w.vacantBodies) >= MaxBodies:
		return fmt.Errorf("physics: the world is at its limit of %d bodies; the place of one that is removed is free after the next Step", MaxBodies)
	case b.Kind > Kinematic:
		return fmt.Errorf("physics: Body.Kind is %d; use Dynamic, Static or Kinematic", b.Kind)
	case !withinSquare(b.Pos, MaxPosition):
		return fmt.Errorf("physics: Body.Pos is %v; keep within %v m of the origin along each axis", b.Pos, MaxPosition)
	case !b.Vel.Within(fixed.Vec2{}, MaxSpeed) || !within(b.Spin, -maxSpin, maxSpin):
		return fmt.Errorf("physics: Body.Vel is %v and Body.Spin %v; the limits are %v m/s and %v rad/s", b.Vel, b.Spin, MaxSpeed, maxSpin)
	case b.Kind == Static && (b.Vel != fixed.Vec2{} || b.Spin != 0):
		return errors.New("physics: a static body has a velocity; make it Kinematic")
	case !within(orDefault(b.GravityScale, fixed.One), -maxRate, maxRate):
		return fmt.Errorf("physics: Body.GravityScale is %v; give from -%v to %[2]v", b.GravityScale, maxRate)
	case !within(b.Damping, 0, maxRate) || !within(b.SpinDamping, 0, maxRate):
		return fmt.Errorf("physics: Body.Damping is %v and Body.SpinDamping %v; give from 0 to %v", b.Damping, b.SpinDamping, maxRate)
	}
	return nil
}

// SetParts gives a body other shapes, as when a character crouches. Its origin stays where it is, and its contacts begin anew.
// After an error the body is as it was.
func (w *World) SetParts(id kernel.Entity, parts ...Part) error {
	b := w.body(id)
	if b == nil {
		return fmt.Errorf("physics: there is no body %v", id)
	}
	changed := *b
	changed.center = b.origin()
	if err := w.fit(&changed, partList{more: parts}); err != nil {
		return err
	}
	*b = changed
	w.retireFixtures(b)
	w.attach(slotOf(id), partList{more: parts})
	w.wake(slotOf(id))
	return nil
}

// partList is a body's parts, of which the first may come from the Body itself.
type partList struct {
	first *Part
	more  []Part
}

func (l partList) count() int {
	if l.first != nil {
		return 1 + len(l.more)
	}
	return len(l.more)
}

func (l partList) at(i int) *Part {
	switch {
	case l.first == nil:
		return &l.more[i]
	case i == 0:
		return l.first
	}
	return &l.more[i-1]
}

func (p *Part) problem(kind Kind) string {
	switch {
	case !p.Shape.usable():
		return p.Shape.problem()
	case p.Shape.terrain != nil && (kind == Dynamic || p.Sensor):
		return "a chain or a tile map has no inside, so it can be neither a sensor nor part of a dynamic body; make the body Static"
	case p.Sensor && p.OneWay:
		return "a sensor stops nothing, so it cannot be one-way"
	case orDefault(p.Density, fixed.One) < 0:
		return fmt.Sprintf("the density is %v; give a positive one", p.Density)
	case !within(orDefault(p.Friction, defaultFriction), 0, maxFriction):
		return fmt.Sprintf("the friction is %v; give from 0 to %v", p.Friction, maxFriction)
	case !within(orDefault(p.Bounce, 0), 0, fixed.One):
		return fmt.Sprintf("the bounce is %v; give from 0 to 1", p.Bounce)
	}
	return ""
}

// fit checks the parts, and gives a body whose centre is still its origin their mass and size.
func (w *World) fit(b *body, parts partList) error {
	if count := parts.count(); count < 1 || count > MaxParts || len(w.fixtures)+count > maxFixtures {
		return fmt.Errorf("physics: the body has %d parts; give it 1 to %d, and the world at most %d", count, MaxParts, maxFixtures)
	}
	var total bulk
	for i := range parts.count() {
		p := parts.at(i)
		if problem := p.problem(b.kind); problem != "" {
			return fmt.Errorf("physics: part %d of the body: %s", i, problem)
		}
		if b.kind == Dynamic && !p.Sensor {
			total = total.join(bulkOf(&p.Shape, orDefault(p.Density, fixed.One)))
		}
	}
	// The centre is rounded to the nearest length, so that the centre of a symmetric shape is exactly its middle.
	nearest := func(x fixed.Q32) int64 { return (int64(x) + int64(x.Sign())*perLength/2) / perLength }
	center := vec{nearest(total.center.X), nearest(total.center.Y)}
	inner, outer := radiiOf(parts, center)
	b.mass, b.turnability = total.mass, 0
	b.localCenter, b.innerRadius, b.outerRadius = center.narrow(), uint32(inner), uint32(outer)
	b.center = b.center.Add(b.rotation.apply(center).asLengths())
	reach := fromLength(outer)
	switch {
	case b.kind != Dynamic:
	case reach > MaxDynamicSize:
		return fmt.Errorf("physics: the dynamic body reaches %.1f m from its centre, and the limit is %v; sizes are in metres, not pixels", reach, MaxDynamicSize)
	case !within(total.mass, MinMass, MaxMass):
		return fmt.Errorf("physics: the dynamic body's mass is %v kg; give it solid parts whose densities make from 0.00001 to %v kg", total.mass, MaxMass)
	case b.fixedRotation:
		b.spin = 0
	default:
		// A heavy hub with light spokes is given more inertia than it has, which bounds what a push at its rim does.
		b.turnability = fixed.One.Div(max(total.spread, reach.Mul(reach)/256, reach/250))
	}
	return nil
}

// radiiOf returns a body's inner and outer radius. The outer one is less than 4,096 m for any parts that are in range.
func radiiOf(parts partList, center vec) (inner, outer int64) {
	inner = lengthOf(MaxSize)
	around := placement{rotation: unturned, offset: center.negated()}
	for i := range parts.count() {
		p := parts.at(i)
		if t := p.Shape.terrain; t != nil {
			low, high := t.region().extremes()
			_, reach := vec{max(abs(low.x), abs(high.x)), max(abs(low.y), abs(high.y))}.normalized()
			outer = max(outer, reach)
			continue
		}
		var h hull
		h.place(p.Shape.corners[:p.Shape.count], p.Shape.radius, around)
		outer = max(outer, h.outerRadius())
		if !p.Sensor {
			inner = min(inner, h.innerRadius())
		}
	}
	return inner, outer
}

func (w *World) takeBodySlot() int32 {
	for len(w.vacantBodies) > 0 {
		last := len(w.vacantBodies) - 1
		slot := w.vacantBodies[last]
		w.vacantBodies = w.vacantBodies[:last]
		if b := w.bodyAt(slot); b != nil && !b.exists() {
			return slot
		}
	}
	w.bodies = append(w.bodies, body{})
	return int32(len(w.bodies) - 1)
}

// attach makes the fixtures of a body that has none.
func (w *World) attach(owner int32, parts partList) {
	var last link
	for i := range parts.count() {
		p := parts.at(i)
		slot := w.takeFixtureSlot(&p.Shape)
		f := &w.fixtures[slot]
		*f = fixture{
			body: owner, first: f.first, count: f.count, radius: p.Shape.radius, part: uint8(i), status: inUse,
			friction: orDefault(p.Friction, defaultFriction).Q16(), bounce: orDefault(p.Bounce, 0).Q16(),
			layer: layerOrDefault(p.Layer), ignore: p.Ignore,
		}
		switch {
		case p.Sensor:
			f.role = sensorRole
		case p.OneWay:
			f.role = oneWayRole
		}
		if last == 0 {
			w.bodies[owner].firstFixture = linkTo(slot)
		} else {
			w.fixtures[last.slot()].next = linkTo(slot)
		}
		last = linkTo(slot)
	}
	w.noteStatic(&w.bodies[owner])
}

// takeFixtureSlot returns a slot that holds a copy of the shape's geometry.
func (w *World) takeFixtureSlot(s *Shape) int32 {
	count := s.count
	if s.terrain != nil {
		count = 0
	}
	slot := w.vacantFixtures[count].slot()
	f := w.fixtureAt(slot)
	if f != nil && f.status == vacant && f.count == count {
		w.vacantFixtures[count] = f.next
	} else {
		slot = int32(len(w.fixtures))
		w.fixtures = append(w.fixtures, fixture{count: count, first: int32(len(w.corners))})
		f = &w.fixtures[slot]
		w.corners = append(w.corners, s.corners[:count]...)
		if count == 0 {
			f.first = int32(len(w.terrains))
			w.terrains = append(w.terrains, terrain{})
		}
	}
	if count == 0 {
		w.terrains[f.first] = s.terrain.clone()
	} else {
		copy(w.corners[f.first:], s.corners[:count])
	}
	return slot
}

// noteStatic has the next step catch up with a change to a body, if that is static.
func (w *World) noteStatic(b *body) {
	if b.kind == Static {
		b.disturbed, w.staticsChanged = true, true
	}
}

// Remove takes a body and its joints out of the world, and reports whether there was one. The next step ends its contacts.
func (w *World) Remove(id kernel.Entity) bool {
	b := w.body(id)
	if b == nil {
		return false
	}
	w.wake(slotOf(id))
	w.wake(b.stance.ground.slot()) // It may have fallen asleep under the weight of this body's mover.
	w.retireFixtures(b)
	w.noteStatic(b)
	b.generation++
	b.removed = true
	return true
}

func (w *World) retireFixtures(b *body) {
	for _, f := range w.fixturesOf(b) {
		f.status = retired
	}
	b.firstFixture, w.hasRemoved = 0, true
}

// freeRemoved frees the slots of what has been removed. No contact refers to them any longer.
func (w *World) freeRemoved() {
	if !w.hasRemoved {
		return
	}
	w.hasRemoved = false
	for slot := range int32(len(w.fixtures)) {
		f := w.fixtureAt(slot)
		if f == nil || f.status != retired {
			continue
		}
		if f.count == 0 {
			w.terrains[f.first] = terrain{}
		}
		*f = fixture{first: f.first, count: f.count, next: w.vacantFixtures[f.count]}
		w.vacantFixtures[f.count] = linkTo(slot)
	}
	for slot := range w.bodies {
		if b := &w.bodies[slot]; b.removed {
			*b = body{generation: b.generation}
			w.vacantBodies = append(w.vacantBodies, int32(slot))
		}
	}
	w.moving = slices.DeleteFunc(w.moving, func(slot int32) bool {
		b := w.bodyAt(slot)
		return b == nil || !b.exists()
	})
}
