package physics

import "github.com/isotick/isotick/fixed"

// A body that moves by more than half its thickness in a step might pass through something between two looks. So it is swept along its
// move afterwards, and put back to where it first met anything. It keeps its velocity, and the next step makes the contact.

func (s *stepper) isFast(place int) bool {
	m, b := &s.motions[place], &s.bodies[s.drives[place].slot]
	swing := abs(m.sumSpin) * int64(b.outerRadius) >> lengthBits
	if b.innerRadius == b.outerRadius {
		swing = 0
	}
	travel := (abs(m.sumX) + abs(m.sumY) + swing) >> (speedBits - lengthBits)
	return b.kind == Dynamic && 2*travel > int64(b.innerRadius)*s.substepRate
}

// stopFastBodies takes the bullets last, since they are swept against where the others have ended up.
func (s *stepper) stopFastBodies() {
	for _, bullets := range [...]bool{false, true} {
		indexed := false
		for place := 1; place < len(s.motions); place++ {
			if s.bodies[s.drives[place].slot].bullet != bullets || !s.isFast(place) {
				continue
			}
			if !indexed {
				s.indexObstacles(bullets)
				indexed = true
			}
			s.stopAtFirstImpact(place)
		}
	}
}

// indexObstacles indexes the kinematic bodies, and for bullets the dynamic ones too, with all that they have covered in the step.
func (s *stepper) indexObstacles(forBullets bool) {
	s.leaves = s.leaves[:0]
	for _, slot := range s.moving {
		b := s.bodyAt(slot)
		if b == nil || b.kind == Dynamic && (b.bullet || !forBullets) || len(s.leaves) >= maxFixtures {
			continue
		}
		move, _ := s.moveOf(&s.motions[s.places[slot]])
		for slot, f := range s.fixturesOf(b) {
			covered := s.boundsOf(f, 0).region()
			covered.move = vecOf(move).negated()
			s.leaves = append(s.leaves, node{bounds: covered.bounds(), item: slot})
		}
	}
	s.obstacle = s.obstacle[:0].grow(s.leaves)
}

// stop is where a fast body's step ends.
type stop struct {
	fraction int64
	// carried is how far the obstacle has moved in the step. The body goes along with it for the rest of the step.
	carried fixed.Vec2
}

func (s *stepper) stopAtFirstImpact(place int) {
	b := &s.bodies[s.drives[place].slot]
	move, turn := s.moveOf(&s.motions[place])
	start := *b
	start.centre, start.rotation = b.centre.Sub(move), rotationOf(b.angle-turn)
	path := sweep{turn: turn}
	if b.innerRadius != b.outerRadius {
		path.swing = lengthOf(turn.Abs().Mul(fromLength(int64(b.outerRadius))))
	}
	first := stop{fraction: wholeMove}
	for _, f := range s.fixturesOf(b) {
		if f.role == sensorRole || f.count == 0 {
			continue
		}
		path.start.place(s.outlineOf(f).corners, f.radius, start.placement(start.centre))
		path.move = vecOf(move)
		covered := path.region().shifted(vecOf(start.centre)).probe()
		meet := func(slot int32) {
			if g := s.fixtureAt(slot); g != nil && g.role != sensorRole && s.mayTouch(f, g) {
				s.sweepAgainst(g, &path, &start, move, &first)
			}
		}
		s.statics.search(&covered, meet)
		s.obstacle.search(&covered, meet)
	}
	if first.fraction < wholeMove {
		lost := fromFraction(wholeMove - first.fraction)
		b.advance(first.carried.Sub(move).Scale(lost), -turn.Mul(lost))
	}
}

// sweepAgainst works in the frame of the obstacle, which is then still, and where it has ended up.
func (s *stepper) sweepAgainst(g *fixture, path *sweep, start *body, move fixed.Vec2, first *stop) {
	carried, _ := s.moveOf(&s.motions[s.places[g.body]])
	origin := start.centre.Add(carried)
	path.move = vecOf(move.Sub(carried))
	s.outlineOf(g).search(path.region(), s.bodies[g.body].placement(origin), func(segment int32) {
		if !s.placePiece(g, segment, origin, &s.first) {
			return
		}
		if fraction, met := s.plunge(path, int64(start.innerRadius), first.fraction); met && fraction < first.fraction {
			*first = stop{fraction, carried}
		}
	})
}

// plunge returns when a sweep meets the piece in s.first, if it would go deeper into that than a contact can put right.
func (s *stepper) plunge(path *sweep, innerRadius, latest int64) (fraction int64, met bool) {
	target := &s.first
	if !target.faces(path.start.middle()) {
		return 0, false
	}
	found, met := path.meet(target, slop, latest)
	if met && found.fraction > 0 {
		path.at(wholeMove, &s.second)
		depth := target.most(found.normal) + target.radius - s.second.least(found.normal) + s.second.radius
		if depth >= innerRadius/2 {
			return found.fraction, true
		}
	}
	if met && target.oneWay && found.gap < -contactMargin {
		return 0, false // It is on its way through.
	}
	return middleMeets(path, target, innerRadius, latest)
}

// middleMeets keeps the middle of a body out of a piece. That is all that is asked of one that touches the piece already, since
// stopping it there would hold it for ever.
func middleMeets(path *sweep, target *piece, innerRadius, latest int64) (fraction int64, met bool) {
	middle := path.start.middle()
	point := sweep{start: hull{count: 1}, move: path.move.plus(rotationOf(path.turn).apply(middle).minus(middle))}
	point.start.points[0] = middle
	gap := nearest(&target.hull, &point.start).gap
	if gap < 0 {
		return 0, false
	}
	found, met := point.meet(target, min(innerRadius/4, max(gap/2, 2*noise)), latest)
	return found.fraction, met && found.normal.along(point.move) < 0
}
