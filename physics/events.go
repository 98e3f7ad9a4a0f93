package physics

import (
	"iter"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Event says that two parts have begun or ceased to touch. A chain or a tile map is one part, however many of its segments are touched.
type Event struct {
	// If one of the parts is a sensor, that is A's. A body that has been removed keeps its ID in the events that end its contacts.
	A, B         kernel.Entity
	PartA, PartB int32
	Began        bool // or else it has ended
	Sensor       bool

	// These are set when a touch begins. The normal points from A to B, and Speed is how fast two solid parts closed along it.
	Point, Normal fixed.Vec2
	Speed         fixed.Q32
}

// SeenFrom returns the event with a body as its A, and reports whether that is one of the event's two bodies.
func (e Event) SeenFrom(body kernel.Entity) (Event, bool) {
	if e.B == body {
		return e.reversed(), true
	}
	return e, e.A == body
}

func (e Event) reversed() Event {
	e.A, e.B = e.B, e.A
	e.PartA, e.PartB = e.PartB, e.PartA
	e.Normal = e.Normal.Neg()
	return e
}

// Events returns the touches that began and ended in the last step. They are part of the world, and so are right after a rollback too.
// Those that ended come first, so that a game may keep a set of what touches even when [World.SetParts] ends and begins one touch.
// A step looks for touches before it moves the bodies. Do not change the slice, nor keep it past the next step.
func (w *World) Events() []Event { return w.events }

// report compares the touches of the last step with those of this one.
func (s *stepper) report() {
	s.events, s.begun = s.events[:0], s.begun[:0]
	before, now := s.contacts, s.fresh
	for len(before) > 0 || len(now) > 0 {
		key := ^uint64(0)
		if len(before) > 0 {
			key = before[0].key()
		}
		if len(now) > 0 {
			key = min(key, now[0].key())
		}
		var touched, touches bool
		var hardest *sighting
		for ; len(before) > 0 && before[0].key() == key; before = before[1:] {
			touched = touched || before[0].touching
		}
		for ; len(now) > 0 && now[0].key() == key; now = now[1:] {
			seen := &s.sightings[len(s.fresh)-len(now)]
			if now[0].touching && (!touches || seen.approach > hardest.approach) {
				touches, hardest = true, seen
			}
		}
		if touches != touched {
			s.announce(key, hardest)
		}
	}
	s.events = append(s.events, s.begun...)
}

// announce adds the event of a pair of fixtures. With no sighting, their touch has ended.
func (s *stepper) announce(key uint64, seen *sighting) {
	f, g := s.fixtureAt(int32(key>>32)), s.fixtureAt(int32(uint32(key)))
	if f == nil || g == nil {
		return
	}
	e := Event{A: s.idOf(f.body), B: s.idOf(g.body), PartA: int32(f.part), PartB: int32(g.part), Sensor: f.role == sensorRole || g.role == sensorRole}
	if seen != nil {
		e.Began, e.Normal, e.Speed = true, seen.normal.asDirection(), fromSpeed(seen.approach)
		e.Point = seen.origin.Add(seen.at.asLengths())
	}
	if g.role == sensorRole {
		e = e.reversed()
	}
	if e.Began {
		s.begun = append(s.begun, e)
	} else {
		s.events = append(s.events, e)
	}
}

// Contact is two parts that touch. A chain or a tile map has one for each of its segments that is touched.
type Contact struct {
	// If one of the parts is a sensor, that is A's.
	A, B         kernel.Entity
	PartA, PartB int32
	Sensor       bool
	// Manifold is for where the bodies are now. It has no points if they have parted in the last step.
	Manifold Manifold
}

// Contacts yields the touches that the last step found, less those of bodies that have since been removed.
func (w *World) Contacts() iter.Seq[Contact] {
	return func(yield func(Contact) bool) {
		for i := 0; i < len(w.contacts); i++ {
			if found, touching := w.describe(&w.contacts[i]); touching && !yield(found) {
				return
			}
		}
	}
}

func (w *World) touchingFixtures(c *contact) (f, g *fixture, touching bool) {
	f, g = w.fixtureAt(c.first), w.fixtureAt(c.second)
	return f, g, c.touching && f != nil && g != nil && f.status == inUse && g.status == inUse
}

func (w *World) describe(c *contact) (Contact, bool) {
	f, g, touching := w.touchingFixtures(c)
	if !touching {
		return Contact{}, false
	}
	found := Contact{A: w.idOf(f.body), B: w.idOf(g.body), PartA: int32(f.part), PartB: int32(g.part), Sensor: f.role == sensorRole || g.role == sensorRole}
	origin := w.bodies[g.body].center
	var first, second piece
	var m manifold
	if w.placePiece(f, c.segment, origin, &first) && w.placePiece(g, 0, origin, &second) {
		m.touch(&first, &second.hull, contactMargin)
	}
	if g.role == sensorRole {
		found.A, found.B, found.PartA, found.PartB, m.normal = found.B, found.A, found.PartB, found.PartA, m.normal.negated()
	}
	found.Manifold = m.public(origin)
	return found, true
}

// Touching reports whether the last step found any parts of two bodies to touch. It looks through all of the world's contacts.
func (w *World) Touching(a, b kernel.Entity) bool {
	if !w.Has(a) || !w.Has(b) {
		return false
	}
	for i := range w.contacts {
		f, g, touching := w.touchingFixtures(&w.contacts[i])
		if touching && (f.body == slotOf(a) && g.body == slotOf(b) || f.body == slotOf(b) && g.body == slotOf(a)) {
			return true
		}
	}
	return false
}
