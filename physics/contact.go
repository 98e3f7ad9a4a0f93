package physics

import (
	"slices"

	"github.com/isotick/isotick/fixed"
)

// contact is what a world remembers of two pieces that touch or nearly do.
type contact struct {
	first, second int32 // fixtures
	segment       int32 // of the first, if that is a terrain
	// The impulses of the last substep, with which the next step begins. Each is a speed, less its last storedBits.
	pushes   [2]int32
	friction int32
	features [2]uint8
	count    uint8 // of points; 0 for a sensor's overlap
	touching bool
}

const storedBits = speedBits - ratioBits

func (c *contact) key() uint64 { return pairKey(c.first, c.second) }

func (c *contact) precedes(key uint64, segment int32) bool {
	return c.key() < key || c.key() == key && c.segment < segment
}

// sighting is where the step found a contact, for an event.
type sighting struct {
	origin     fixed.Vec2
	at, normal vec
	approach   int64
}

// narrowPhase turns the pairs into the contacts of this step, and merges them with those of the last.
type narrowPhase struct {
	fresh     []contact
	sightings []sighting // by contact in fresh
	old       []contact  // those of the last step that have yet to be merged
	segments  []int32
	sleepers  []int32 // bodies that an awake one has touched or left
	sensed    int     // how many of fresh are this step's overlaps with sensors

	first    piece
	second   hull
	manifold manifold
}

// maxWakings bounds how often one step looks for contacts again because bodies have woken. Any more wake in the next.
const maxWakings = 3

// collide finds the step's contacts, and makes the solver's constraints.
func (s *stepper) collide() {
	for round := 0; ; round++ {
		s.findPairs()
		s.gatherBodies()
		s.fresh, s.sightings, s.sleepers = s.fresh[:0], s.sightings[:0], s.sleepers[:0]
		s.constraints, s.crashes = s.constraints[:0], s.crashes[:0]
		s.strikes, s.old, s.sensed = s.strikes[:0], s.contacts, 0
		for _, key := range s.pairs {
			s.collidePair(key)
		}
		s.takeOld(^uint64(0), 0)
		if len(s.sleepers) == 0 || round == maxWakings {
			return
		}
		for _, slot := range s.sleepers {
			s.wake(slot)
		}
	}
}

// takeOld returns the last step's contact with a key and a segment, or nil. Of those before it, it keeps the ones between sleepers.
func (s *stepper) takeOld(key uint64, segment int32) *contact {
	for len(s.old) > 0 && s.old[0].precedes(key, segment) {
		if c := &s.old[0]; s.isDormant(c.first) && s.isDormant(c.second) {
			s.fresh = append(s.fresh, *c)
			s.sightings = append(s.sightings, sighting{})
		} else {
			s.noteSleepers(c)
		}
		s.old = s.old[1:]
	}
	if len(s.old) == 0 || s.old[0].key() != key || s.old[0].segment != segment {
		return nil
	}
	old := &s.old[0]
	s.old = s.old[1:]
	return old
}

// noteSleepers has the step wake the bodies of a solid contact that an awake body has made, or has left by being put elsewhere.
func (s *stepper) noteSleepers(c *contact) {
	for _, slot := range [...]int32{c.first, c.second} {
		if f := s.fixtureAt(slot); f != nil && c.count > 0 && s.bodies[f.body].dozes() {
			s.sleepers = append(s.sleepers, f.body)
		}
	}
}

func (s *stepper) isDormant(slot int32) bool {
	f := s.fixtureAt(slot)
	return f != nil && f.status == inUse && !s.bodies[f.body].awake()
}

// collidePair works around the centre of the second body, which is never a terrain's.
func (s *stepper) collidePair(key uint64) {
	f, g := &s.fixtures[key>>32], &s.fixtures[uint32(key)]
	origin := s.bodies[g.body].center
	s.second.place(s.outlineOf(g).corners, g.radius, s.bodies[g.body].placement(origin))
	if f.count > 0 {
		s.collidePiece(key, 0, origin)
		return
	}
	near := regionBetween(s.second.extremes()).grown(contactMargin)
	s.segments = s.segments[:0]
	s.outlineOf(f).search(near, s.bodies[f.body].placement(origin), func(segment int32) { s.segments = append(s.segments, segment) })
	slices.Sort(s.segments)
	for _, segment := range s.segments {
		s.collidePiece(key, segment, origin)
	}
}

func (s *stepper) collidePiece(key uint64, segment int32, origin fixed.Vec2) {
	c := contact{first: int32(key >> 32), second: int32(uint32(key)), segment: segment}
	f, g, m := &s.fixtures[c.first], &s.fixtures[c.second], &s.manifold
	sensing := f.role == sensorRole || g.role == sensorRole
	if !s.hasRoomFor(sensing) || !s.placePiece(f, segment, origin, &s.first) {
		return
	}
	if sensing {
		s.sense(c, origin)
		return
	}
	m.touch(&s.first, &s.second, contactMargin)
	if m.count == 0 {
		return
	}
	a, b := &s.bodies[f.body], &s.bodies[g.body]
	old := s.takeOld(key, segment)
	liftsMover := b.isLiftedAlong(m.normal) || a.isLiftedAlong(m.normal.negated())
	if liftsMover || s.slipsPast(a, b) || s.first.oneWay && !s.landsOnOneWay(a, b, old != nil) {
		if old != nil {
			s.noteSleepers(old)
		}
		return
	}
	c.count = uint8(m.count)
	if a.dozes() || b.dozes() {
		s.noteSleepers(&c)
	}
	c.touching = m.deepest() <= slop || old != nil && old.touching
	for i := range m.count {
		c.features[i] = m.points[i].feature
	}
	if old != nil {
		c.inherit(old)
	}
	s.fresh = append(s.fresh, c)
	s.constrain(f, g, m)
}

// hasRoomFor allows twice as many contacts as pairs, since a pair with a terrain has a contact for each segment.
func (s *stepper) hasRoomFor(sensing bool) bool {
	if sensing {
		return s.sensed < 2*s.maxPairs(sensorPairs)
	}
	return len(s.constraints) < 2*s.maxPairs(solidPairs)
}

func (s *stepper) sense(c contact, origin fixed.Vec2) {
	m := &s.manifold
	m.collide(&s.first.hull, &s.second, 0)
	if m.count == 0 {
		return
	}
	s.takeOld(c.key(), c.segment)
	c.touching = true
	s.sensed++
	s.fresh = append(s.fresh, c)
	s.sightings = append(s.sightings, sighting{origin: origin, at: m.points[0].at, normal: m.normal})
}

// inherit takes over the impulses of the points that the last step had too.
func (c *contact) inherit(old *contact) {
	c.friction = old.friction
	for i := range c.count {
		for j := range min(old.count, 2) {
			if old.features[j] == c.features[i] {
				c.pushes[i] = old.pushes[j]
			}
		}
	}
}

// slipsPast reports whether the manifold is a graze that would only make a body stumble. A round body that is nearly still keeps its
// contact, since it may be resting on the corner.
func (s *stepper) slipsPast(a, b *body) bool {
	const rolling = fixed.One / 4
	isRound := s.first.radius+s.second.radius > 0
	return s.manifold.grazes && (!isRound || !withinSquare(b.velocity.Sub(a.velocity), rolling))
}

// landsOnOneWay reports whether the second body rests on the first piece, or has come down on it since the last step.
func (s *stepper) landsOnOneWay(a, b *body, rested bool) bool {
	m := &s.manifold
	fall := max(-m.normal.along(vecOf(s.perTick(b.velocity.Sub(a.velocity)))), 0)
	swing := lengthOf(divided(b.spin.Abs().Mul(fromLength(int64(b.outerRadius))), int64(s.tickRate)))
	return s.first.holdsAlong(m.normal) && (rested || m.deepest() >= -contactMargin-fall-swing)
}
