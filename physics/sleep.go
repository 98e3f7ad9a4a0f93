package physics

import "github.com/isotick/isotick/fixed"

// A body rests while no point of it is faster than restSpeed. An island, which is the bodies that contacts and joints hold together,
// falls asleep when all of it has rested for half a second.
const restSpeed = (1 << speedBits) / 20

// wake wakes a body and its island, and starts the body's rest anew.
func (w *World) wake(slot int32) {
	for b := w.bodyAt(slot); b != nil; b = w.bodyAt(slot) {
		slot = b.nextAsleep.slot()
		b.nextAsleep, b.restTicks = 0, 0
	}
}

// wakeNearDisturbed wakes the bodies that a static body has been put next to.
func (s *stepper) wakeNearDisturbed() {
	for _, slot := range s.moving {
		b := s.bodyAt(slot)
		if b == nil || b.awake() {
			continue
		}
		s.found = s.statics.appendOverlapping(s.found[:0], b.bounds())
		for _, near := range s.found {
			if s.bodies[s.fixtures[near].body].disturbed {
				s.wake(slot)
			}
		}
	}
}

// wakeOrphans wakes the bodies that touched something that has since been removed or moved.
func (s *stepper) wakeOrphans() {
	hasChanged := func(f *fixture) bool { return f.status != inUse || s.bodies[f.body].disturbed }
	for i := range s.contacts {
		f, g := s.fixtureAt(s.contacts[i].first), s.fixtureAt(s.contacts[i].second)
		if f != nil && g != nil && (hasChanged(f) || hasChanged(g)) {
			s.wake(f.body)
			s.wake(g.body)
		}
	}
}

// restingIsland is what is known of the island whose lowest place is this one.
type restingIsland struct {
	restless bool
	last     int32 // the place of the latest body that was put into its ring
}

func (s *stepper) putToSleep() {
	if s.noSleep || !s.countRest() {
		return
	}
	s.islands, s.rested = resized(s.islands, len(s.motions)), resized(s.rested, len(s.motions))
	for place := range s.islands {
		s.islands[place] = int32(place)
	}
	for i := range s.constraints {
		s.joinIslands(s.constraints[i].a, s.constraints[i].b)
	}
	for i := range s.jointRows {
		s.joinIslands(s.jointRows[i].a, s.jointRows[i].b)
	}
	for i := range s.jointRows {
		if js := &s.jointRows[i]; s.motorRuns(js) {
			s.rested[s.islandOf(js.a)].restless = true
			s.rested[s.islandOf(js.b)].restless = true
		}
	}
	for place := int32(1); int(place) < len(s.motions); place++ {
		if !s.hasRested(&s.bodies[s.drives[place].slot]) {
			s.rested[s.islandOf(place)].restless = true
		}
	}
	for place := int32(1); int(place) < len(s.motions); place++ {
		root := s.islandOf(place)
		island := &s.rested[root]
		if island.restless {
			continue
		}
		slot := s.drives[place].slot
		b := &s.bodies[slot]
		b.velocity, b.spin, b.nextAsleep = fixed.Vec2{}, 0, linkTo(s.drives[root].slot)
		if place != root {
			s.bodies[s.drives[island.last].slot].nextAsleep = linkTo(slot)
		}
		island.last = place
	}
}

// motorRuns reports whether a joint's motor makes at least half of its speed. One that is slow must not be taken for one at rest.
func (s *stepper) motorRuns(js *jointSolver) bool {
	motor, m := s.joints[js.joint].motor, s.loadMotion(js)
	return motor.Force > 0 && motor.Speed != 0 && m.speedAlong(&js.free).Div(motor.Speed) >= fixed.Half
}

// countRest counts another tick of rest for the bodies that are slow, and reports whether any has rested for long enough.
func (s *stepper) countRest() (someRested bool) {
	stillSum := 2 * restSpeed * s.substeps()
	for i := 1; i < len(s.motions); i++ {
		m, b := &s.motions[i], &s.bodies[s.drives[i].slot]
		// A body that is being pushed out of another moves without having a velocity.
		rim := func(spin int64) int64 { return abs(spin) * int64(b.outerRadius) >> lengthBits }
		isSlow := max(abs(m.x), abs(m.y))+rim(m.spin) < restSpeed && max(abs(m.sumX), abs(m.sumY))+rim(m.sumSpin) < stillSum
		if b.kind == Kinematic {
			isSlow = b.velocity == fixed.Vec2{} && b.spin == 0
		}
		if isSlow {
			b.restTicks = min(b.restTicks+1, maxTickRate)
		} else {
			b.restTicks = 0
		}
		someRested = someRested || s.hasRested(b)
	}
	return someRested
}

func (s *stepper) hasRested(b *body) bool { return 2*int32(b.restTicks) >= max(s.tickRate, 4) }

// joinIslands makes one island of two. A kinematic body joins those on it only while it moves, which keeps them awake.
func (s *stepper) joinIslands(a, b int32) {
	holds := func(place int32) bool {
		body := &s.bodies[s.drives[place].slot]
		return place != 0 && (body.kind == Dynamic || !s.hasRested(body))
	}
	if holds(a) && holds(b) {
		a, b = s.islandOf(a), s.islandOf(b)
		s.islands[max(a, b)] = min(a, b)
	}
}

func (s *stepper) islandOf(place int32) int32 {
	for s.islands[place] != place {
		s.islands[place] = s.islands[s.islands[place]]
		place = s.islands[place]
	}
	return place
}
