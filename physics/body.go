package physics

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// read returns the body with an ID, or a zero one.
func (w *World) read(id kernel.Entity) *body {
	if b := w.body(id); b != nil {
		return b
	}
	return &noBody
}

// noBody is never written to.
var noBody = body{rotation: unturned}

// Has reports whether the world has a body with this ID.
func (w *World) Has(id kernel.Entity) bool { return w.body(id) != nil }

// Kind returns what moves a body.
func (w *World) Kind(id kernel.Entity) Kind { return w.read(id).kind }

// Tag returns a body's [Body.Tag].
func (w *World) Tag(id kernel.Entity) uint64 { return w.read(id).tag }

// Pos returns where a body's origin is.
func (w *World) Pos(id kernel.Entity) fixed.Vec2 { return w.read(id).origin() }

// Angle returns how far a body has turned in all, which may be many turns.
func (w *World) Angle(id kernel.Entity) fixed.Q32 { return w.read(id).angle }

// Center returns where a body's centre of mass is.
func (w *World) Center(id kernel.Entity) fixed.Vec2 { return w.read(id).center }

// Vel returns the velocity of a body's centre of mass.
func (w *World) Vel(id kernel.Entity) fixed.Vec2 { return w.read(id).velocity }

// Spin returns a body's angular velocity.
func (w *World) Spin(id kernel.Entity) fixed.Q32 { return w.read(id).spin }

// VelAt returns the velocity of the point of a body that is now at a place in the world.
func (w *World) VelAt(id kernel.Entity, at fixed.Vec2) fixed.Vec2 {
	b := w.read(id)
	return b.velocity.Add(clampToSquare(at, MaxPosition).Sub(b.center).Perp().Scale(b.spin))
}

// Mass returns a body's mass, which is 0 unless it is dynamic.
func (w *World) Mass(id kernel.Entity) fixed.Q32 { return w.read(id).mass }

// Asleep reports whether a body has come to rest, and so costs a step almost nothing until something disturbs it.
func (w *World) Asleep(id kernel.Entity) bool { return w.read(id).nextAsleep != 0 }

// Wake wakes a body, and those that fell asleep with it. Every method that changes a body does that too.
func (w *World) Wake(id kernel.Entity) {
	if w.Has(id) {
		w.wake(slotOf(id))
	}
}

// SetPos puts a body's origin at a place, with no regard for what is in between. To move a platform that carries things, make it
// kinematic and use [World.MoveTo].
func (w *World) SetPos(id kernel.Entity, pos fixed.Vec2) { w.setPose(id, pos, w.Angle(id)) }

// SetAngle turns a body around its origin to an angle, with no regard for what is in between.
func (w *World) SetAngle(id kernel.Entity, angle fixed.Q32) { w.setPose(id, w.Pos(id), angle) }

func (w *World) setPose(id kernel.Entity, pos fixed.Vec2, angle fixed.Q32) {
	b := w.body(id)
	if b == nil {
		return
	}
	b.angle, b.rotation = angle, rotationOf(angle)
	b.center = clampToSquare(pos, MaxPosition).Add(b.rotation.apply(b.localCenter.wide()).asLengths())
	w.noteStatic(b)
	w.wake(slotOf(id))
}

// SetVel sets the velocity of a body that is not static. It is held to MaxSpeed.
func (w *World) SetVel(id kernel.Entity, vel fixed.Vec2) { w.setMotion(id, vel, w.Spin(id)) }

// SetSpin sets the angular velocity of a body that is not static. It is held to 1,000 rad/s.
func (w *World) SetSpin(id kernel.Entity, spin fixed.Q32) { w.setMotion(id, w.Vel(id), spin) }

func (w *World) setMotion(id kernel.Entity, vel fixed.Vec2, spin fixed.Q32) {
	b := w.body(id)
	if b == nil || b.kind == Static {
		return
	}
	if b.fixedRotation && b.kind == Dynamic {
		spin = 0
	}
	b.velocity, b.spin = vel.ClampLen(MaxSpeed), spin.Clamp(-maxSpin, maxSpin)
	b.stance = stance{} // A mover that still leads the body gives it a stance again.
	if b.velocity != (fixed.Vec2{}) || b.spin != 0 {
		w.wake(slotOf(id))
	}
}

// MoveTo gives a kinematic body the velocity that brings it to a place and an angle in the next step. It keeps that velocity afterwards.
func (w *World) MoveTo(id kernel.Entity, pos fixed.Vec2, angle fixed.Q32) {
	b, rate := w.read(id), fixed.FromInt(int(w.tickRate))
	w.setMotion(id, clampToSquare(pos, MaxPosition).Sub(b.origin()).Scale(rate), angle.SubSat(b.angle).Mul(rate))
}

// SetLayers changes the [Part.Layer] and [Part.Ignore] of all of a body's parts.
func (w *World) SetLayers(id kernel.Entity, layer, ignore Layers) {
	b := w.body(id)
	if b == nil {
		return
	}
	for _, f := range w.fixturesOf(b) {
		f.layer, f.ignore = layerOrDefault(layer), ignore
	}
	w.noteStatic(b)
	w.wake(slotOf(id))
}

// ApplyImpulse changes a dynamic body's momentum at once, by a blow at a place in the world. A blow at [World.Center] does not turn it.
func (w *World) ApplyImpulse(id kernel.Entity, impulse, at fixed.Vec2) {
	if b := w.read(id); b.mass > 0 {
		push, turn := b.response(impulse, at)
		w.setMotion(id, b.velocity.Add(push.ClampLen(2*MaxSpeed)), b.spin.AddSat(turn))
	}
}

// force is what acts on a body through the next step, as the accelerations that it causes.
type force struct {
	body    kernel.Entity
	linear  fixed.Vec2
	angular fixed.Q32
}

// held returns the force within the range that is allowed.
func (f force) held() force {
	return force{f.body, f.linear.ClampLen(maxAcceleration), f.angular.Clamp(-100*maxAcceleration, 100*maxAcceleration)}
}

// ApplyForce pushes a dynamic body at a place in the world, through the next step. It gives at most 10,000 m/s².
func (w *World) ApplyForce(id kernel.Entity, push, at fixed.Vec2) {
	if b := w.read(id); b.mass > 0 {
		linear, angular := b.response(push, at)
		w.accelerate(force{id, linear, angular})
	}
}

// ApplyTorque turns a dynamic body through the next step.
func (w *World) ApplyTorque(id kernel.Entity, torque fixed.Q32) {
	if b := w.read(id); b.mass > 0 {
		w.accelerate(force{body: id, angular: torque.MulDiv(b.turnability, b.mass)})
	}
}

func (w *World) accelerate(f force) {
	if f.linear == (fixed.Vec2{}) && f.angular == 0 {
		return
	}
	w.forces = append(w.forces, f.held())
	w.wake(slotOf(f.body))
}

// response returns the change of velocity and spin that an impulse at a place gives a dynamic body.
func (b *body) response(impulse, at fixed.Vec2) (push fixed.Vec2, turn fixed.Q32) {
	// A blow far beyond any limit is weakened first, so that it keeps its direction.
	impulse = impulse.ClampLen(b.mass.Mul(10 * maxAcceleration))
	push = fixed.Vec2{X: impulse.X.Div(b.mass), Y: impulse.Y.Div(b.mass)}
	return push, clampToSquare(at, MaxPosition).Sub(b.center).Cross(push).Mul(b.turnability)
}

// tileMapOf returns the first tile map among a body's parts, or nil.
func (w *World) tileMapOf(b *body) *tileMap {
	for _, f := range w.fixturesOf(b) {
		if t := w.outlineOf(f).terrain; t != nil && len(t.tiles.cells) > 0 {
			return &t.tiles
		}
	}
	return nil
}

// Tile returns a tile of a body's first tile map. All around the map is Empty.
func (w *World) Tile(id kernel.Entity, x, y int) Tile {
	if m := w.tileMapOf(w.read(id)); m != nil {
		return m.at(vec{int64(x), int64(y)})
	}
	return Empty
}

// SetTile changes a tile of a body's first tile map, and wakes the bodies near it. It reports whether there is such a tile.
func (w *World) SetTile(id kernel.Entity, x, y int, tile Tile) bool {
	b := w.read(id)
	m := w.tileMapOf(b)
	if m == nil || tile > CeilingDown {
		return false
	}
	i, inside := m.index(vec{int64(x), int64(y)})
	if !inside || m.cells[i] == tile {
		return inside
	}
	m.cells[i] = tile
	size := int64(m.size)
	corner := vec{int64(x) * size, int64(y) * size}
	near := regionBetween(corner, corner.plus(vec{size, size})).grown(contactMargin).placed(b.placement(fixed.Vec2{})).bounds()
	for _, slot := range w.moving {
		if other := w.bodyAt(slot); other != nil && other.bounds().overlaps(near) {
			w.wake(slot)
		}
	}
	return true
}
