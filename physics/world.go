package physics

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Config is what a world is made with. Only TickRate is needed.
type Config struct {
	Gravity fixed.Vec2
	// TickRate is how many steps make a second, as in kernel.Game.
	TickRate int
	// Solver chooses the rules of motion. There is only 0, whose results never change.
	Solver int
	// NoSleep keeps bodies that have come to rest in the simulation.
	NoSleep bool
	// BounceSpeed is the speed below which nothing bounces, so that bodies come to rest. 0 means 1 m/s.
	BounceSpeed fixed.Q32
}

const maxTickRate = 1000

// World holds bodies and joints. It is plain data, with no scratch. Like a slice, it must not be copied by assignment once it is in use.
//
// A method that is given an ID that finds nothing does nothing, and returns zero. No method trusts a field, since a world may be
// decoded from any bytes.
type World struct {
	gravity     fixed.Vec2
	bounceSpeed fixed.Q32
	tickRate    int32
	solver      int32
	noSleep     bool

	// These say what the next step must catch up with.
	staticsChanged bool // statics is out of date
	hasRemoved     bool // some body or fixture waits for its slot to be freed

	bodies       []body
	vacantBodies []int32
	moving       []int32 // the slots of the bodies that are not static
	statics      tree    // of the static bodies' fixtures

	fixtures []fixture
	corners  []corner
	terrains []terrain
	// vacantFixtures has a list for each number of corners, since a fixture's slot keeps its corners. That for 0 is of terrains.
	vacantFixtures [MaxCorners + 1]link

	joints       []joint
	vacantJoints []int32

	contacts []contact // in the order of their keys
	forces   []force   // for the next step
	events   []Event   // of the last step
}

// link is 1 more than a slot, so that the zero value leads nowhere.
type link int32

func linkTo(slot int32) link { return link(slot + 1) }
func (l link) slot() int32   { return int32(l) - 1 }

// body is the state of a body. Its velocities are those of its centre of mass.
type body struct {
	center, velocity fixed.Vec2
	angle, spin      fixed.Q32
	mass             fixed.Q32 // 0 unless it is dynamic
	// turnability is its mass divided by its moment of inertia, or 0 if nothing turns it.
	turnability fixed.Q32
	tag         uint64

	rotation    rotation
	localCenter point // of mass, from the body's origin
	// innerRadius is that of its thinnest solid part, and outerRadius how far it reaches from its centre.
	innerRadius, outerRadius uint32

	gravityScale, damping, spinDamping fixed.Q16

	// generation is odd while the slot holds a body.
	generation   uint32
	firstFixture link
	// nextAsleep leads round the bodies that fell asleep together, and nowhere while the body is awake.
	nextAsleep link
	stance     stance

	restTicks     uint16
	kind          Kind
	bullet        bool
	fixedRotation bool
	removed       bool // its slot is freed in the next step
	disturbed     bool // it is static, and has been added or moved since the last step
	_             uint8
}

func (b *body) exists() bool { return b.generation&1 == 1 }

// awake reports whether the body takes part in a step.
func (b *body) awake() bool { return b.kind != Static && b.nextAsleep == 0 && b.exists() }

// isBall reports whether the body's outline is the same at any angle.
func (b *body) isBall() bool { return b.innerRadius == b.outerRadius }

// placement takes the body's own coordinates to those around an origin.
func (b *body) placement(origin fixed.Vec2) placement {
	p := placement{rotation: b.rotation, offset: nearestLengths(b.center.Sub(origin))}
	if b.localCenter != (point{}) {
		p.offset = p.offset.minus(b.rotation.apply(b.localCenter.wide()))
	}
	return p
}

func (b *body) origin() fixed.Vec2 {
	return b.center.Sub(b.rotation.apply(b.localCenter.wide()).asLengths())
}

// bounds returns bounds that hold the body at any angle.
func (b *body) bounds() bounds {
	center, reach := vecOf(b.center), vec{int64(b.outerRadius), int64(b.outerRadius)}
	return boundsBetween(center.minus(reach), center.plus(reach))
}

// fixture is one part of a body.
type fixture struct {
	body int32
	next link // of the body's fixtures, or of the vacant ones
	// first is where its corners begin in World.corners. With no corners, it is the place of its terrain.
	first            int32
	radius           int32
	friction, bounce fixed.Q16
	layer, ignore    Layers
	part             uint8
	count            uint8
	role             role
	status           status
}

type role uint8

const (
	solidRole role = iota
	oneWayRole
	sensorRole
)

type status uint8

const (
	vacant status = iota
	inUse
	retired // its slot is freed in the next step, which first ends its contacts
)

// NewWorld returns an empty world.
func NewWorld(c Config) (World, error) {
	switch {
	case c.TickRate < 1 || c.TickRate > maxTickRate:
		return World{}, fmt.Errorf("physics: Config.TickRate is %d; give the game's, from 1 to %d", c.TickRate, maxTickRate)
	case c.Solver != 0:
		return World{}, fmt.Errorf("physics: Config.Solver is %d, and this version has only solver 0", c.Solver)
	case !withinSquare(c.Gravity, maxAcceleration):
		return World{}, fmt.Errorf("physics: Config.Gravity is %v; give at most %v m/s² along each axis", c.Gravity, maxAcceleration)
	case c.BounceSpeed != None && !within(c.BounceSpeed, 0, MaxSpeed):
		return World{}, fmt.Errorf("physics: Config.BounceSpeed is %v; give from 0 to %v m/s", c.BounceSpeed, MaxSpeed)
	}
	return World{gravity: c.Gravity, bounceSpeed: orDefault(c.BounceSpeed, fixed.One), tickRate: int32(c.TickRate), noSleep: c.NoSleep}, nil
}

var errNoWorld = errors.New("physics: the world was not made by NewWorld")

func (w *World) usable() bool { return 1 <= w.tickRate && w.tickRate <= maxTickRate && w.solver == 0 }

// Gravity returns the acceleration of a body that falls freely.
func (w *World) Gravity() fixed.Vec2 { return w.gravity }

// SetGravity changes gravity, up to 10,000 m/s² along each axis, and wakes every body.
func (w *World) SetGravity(gravity fixed.Vec2) {
	if gravity = clampToSquare(gravity, maxAcceleration); gravity == w.gravity {
		return
	}
	w.gravity = gravity
	for _, slot := range w.moving {
		w.wake(slot)
	}
}

// Bodies yields the ID of every body, in the order of [kernel.Entity.Index]. The loop may add and remove bodies.
func (w *World) Bodies() iter.Seq[kernel.Entity] {
	return func(yield func(kernel.Entity) bool) {
		for slot := range int32(len(w.bodies)) {
			if b := w.bodyAt(slot); b != nil && b.exists() && !yield(w.idOf(slot)) {
				return
			}
		}
	}
}

func entity(slot int32, generation uint32) kernel.Entity {
	return kernel.Entity(generation)<<32 | kernel.Entity(uint32(slot))
}

func slotOf(id kernel.Entity) int32 { return int32(uint32(id)) }

// idOf returns the ID of the body in a slot that exists, or the ID that it had if it has been removed.
func (w *World) idOf(slot int32) kernel.Entity {
	generation := w.bodies[slot].generation
	return entity(slot, (generation-1)|1)
}

// bodyAt returns nil for a slot that the world does not have.
func (w *World) bodyAt(slot int32) *body {
	if slot < 0 || int(slot) >= len(w.bodies) {
		return nil
	}
	return &w.bodies[slot]
}

// body returns nil for an ID that finds nothing.
func (w *World) body(id kernel.Entity) *body {
	b := w.bodyAt(slotOf(id))
	if b == nil || !b.exists() || b.generation != uint32(id>>32) {
		return nil
	}
	return b
}

// fixtureAt returns nil unless the slot has a fixture whose body and geometry lie within the world's slices.
func (w *World) fixtureAt(slot int32) *fixture {
	if slot < 0 || int(slot) >= len(w.fixtures) {
		return nil
	}
	f := &w.fixtures[slot]
	end, size := int64(f.first)+int64(f.count), len(w.corners)
	if f.count == 0 {
		end, size = end+1, len(w.terrains)
	}
	if f.first < 0 || end > int64(size) || f.count > MaxCorners || w.bodyAt(f.body) == nil {
		return nil
	}
	return f
}

// fixturesOf yields the fixtures of a body with their slots, in the order of its parts.
func (w *World) fixturesOf(b *body) iter.Seq2[int32, *fixture] {
	return func(yield func(int32, *fixture) bool) {
		slot := b.firstFixture.slot()
		for range MaxParts {
			f := w.fixtureAt(slot)
			if f == nil || !yield(slot, f) {
				return
			}
			slot = f.next.slot()
		}
	}
}

func (w *World) outlineOf(f *fixture) outline {
	if f.count == 0 {
		return outline{terrain: &w.terrains[f.first]}
	}
	return outline{corners: w.corners[f.first:][:f.count], radius: f.radius}
}

// placePiece fills in one piece of a fixture around an origin, and reports whether there is such a piece.
func (w *World) placePiece(f *fixture, segment int32, origin fixed.Vec2, into *piece) bool {
	found := w.outlineOf(f).place(segment, w.bodies[f.body].placement(origin), into)
	into.oneWay = into.oneWay || f.role == oneWayRole
	return found
}

func (w *World) boundsOf(f *fixture, margin int64) bounds {
	low, high := w.outlineOf(f).extremes(w.bodies[f.body].placement(fixed.Vec2{}))
	return boundsBetween(low.minus(vec{margin, margin}), high.plus(vec{margin, margin}))
}

// Layers is a set of up to 32 layers, one to a bit. Two parts collide unless either ignores a layer that the other is in.
type Layers uint32

// DefaultLayer holds the parts that name no layer.
const DefaultLayer Layers = 1

func layerOrDefault(l Layers) Layers { return cmp.Or(l, DefaultLayer) }

func (f *fixture) minds(g *fixture) bool { return f.layer&g.ignore == 0 && g.layer&f.ignore == 0 }
