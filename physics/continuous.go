package physics

import "github.com/isotick/isotick/fixed"

// A body that moves by more than half its thickness in a step might pass through something between two looks. So it is swept along its
// move afterwards, and put back to where it first met anything. It keeps its velocity, and the next step makes the contact. The same is
// done for a body in the way of a fast kinematic one, and for one that is being squeezed through a static one.

// travelOf returns about how far any point of a body's outline has moved in the step, times the substeps in a second.
func (s *stepper) travelOf(slot int32) int64 {
	m, b := &s.motions[s.places[slot]], &s.bodies[slot]
	swing := abs(m.sumSpin) * int64(b.outerRadius) >> lengthBits
	if b.isBall() {
		swing = 0
	}
	return (abs(m.sumX) + abs(m.sumY) + swing) >> (speedBits - lengthBits)
}

func (s *stepper) isFast(slot int32) bool {
	return 2*s.travelOf(slot) > int64(s.bodies[slot].innerRadius)*s.substepRate
}

// noteSqueeze marks a body that lies so deep in a static one that even a slow move might take its middle inside.
func (s *stepper) noteSqueeze(place int32, m *manifold) {
	if d := &s.drives[place]; place != 0 && -3*m.deepest() > int64(s.bodies[d.slot].innerRadius) {
		d.squeezed = true
	}
}

// stopFastBodies takes the bullets last, since they are swept against where the others have ended up.
func (s *stepper) stopFastBodies() {
	var kinematicTravel int64
	for _, d := range s.drives[1:] {
		if s.bodies[d.slot].kind == Kinematic {
			kinematicTravel = max(kinematicTravel, s.travelOf(d.slot))
		}
	}
	for _, bullets := range [...]bool{false, true} {
		indexed := false
		for _, slot := range s.moving {
			b := s.bodyAt(slot)
			if b == nil || b.kind != Dynamic || b.bullet != bullets {
				continue
			}
			mayPass := b.awake() && (s.drives[s.places[slot]].squeezed || s.isFast(slot))
			if !mayPass && kinematicTravel <= int64(b.innerRadius)*s.substepRate {
				continue
			}
			if !indexed {
				s.indexObstacles(bullets)
				indexed = true
			}
			if mayPass || s.isNearObstacle(b) {
				s.stopAtFirstImpact(slot)
			}
		}
	}
}

func (s *stepper) isNearObstacle(b *body) bool {
	s.found = s.obstacle.appendOverlapping(s.found[:0], b.bounds())
	return len(s.found) > 0
}

// indexObstacles indexes the kinematic bodies, with all that they have covered in the step. For bullets it adds the dynamic bodies,
// other than the fast bullets.
func (s *stepper) indexObstacles(forBullets bool) {
	s.leaves = s.leaves[:0]
	for _, slot := range s.moving {
		b := s.bodyAt(slot)
		if b == nil || b.kind == Dynamic && (!forBullets || b.bullet && s.isFast(slot)) || len(s.leaves) >= maxFixtures {
			continue
		}
		move, turn := s.moveOf(&s.motions[s.places[slot]])
		var swing int64
		if b.bats(turn) {
			swing = b.swingOf(turn)
		}
		for slot, f := range s.fixturesOf(b) {
			covered := s.boundsOf(f, swing).region()
			covered.move = vecOf(move).negated()
			s.leaves = append(s.leaves, node{bounds: covered.bounds(), item: slot})
		}
	}
	s.obstacle = s.obstacle[:0].grow(s.leaves)
}

// swingOf returns how far a turn carries a point of the body's outline.
func (b *body) swingOf(turn fixed.Q32) int64 {
	if b.isBall() {
		return 0
	}
	return lengthOf(turn.Abs().Mul(fromLength(int64(b.outerRadius))))
}

// bats reports whether a sweep follows an obstacle's turn, as it must for a pinball's flipper. A sweep takes an arc for a straight
// line, which holds up to an eighth of a turn.
func (b *body) bats(turn fixed.Q32) bool {
	return b.kind == Kinematic && !b.isBall() && turn != 0 && turn.Abs() <= fixed.Pi/4
}

// stop is where a fast body's step ends.
type stop struct {
	fraction int64
	// carried is how far the obstacle has moved in the step. The body goes along with it for the rest of the step.
	carried fixed.Vec2
}

// shorten returns the move and the turn that a body makes with the stop.
func (st stop) shorten(move fixed.Vec2, turn fixed.Q32) (fixed.Vec2, fixed.Q32) {
	lost := fromFraction(wholeMove - st.fraction)
	return move.Add(st.carried.Sub(move).Scale(lost)), turn - turn.Mul(lost)
}

func (s *stepper) stopAtFirstImpact(slot int32) {
	b, place := &s.bodies[slot], s.places[slot]
	m := &s.motions[place]
	wantedMove, wantedTurn := s.moveOf(m)
	start := *b
	start.center, start.rotation = b.center.Sub(wantedMove), rotationOf(b.angle-wantedTurn)
	first := s.firstStop(&start, wantedMove, wantedTurn, s.obstacle)
	if first.fraction == wholeMove {
		return
	}
	move, turn := first.shorten(wantedMove, wantedTurn)
	if first.carried != (fixed.Vec2{}) {
		// Nothing carries a body through a static one.
		move, turn = s.firstStop(&start, move, turn, nil).shorten(move, turn)
	}
	b.advance(move.Sub(wantedMove), turn-wantedTurn)
	if place == 0 {
		s.wake(slot)
		return
	}
	// A bullet is swept against the move that the body has really made.
	m.sumX, m.sumY = speedOf(move.X)*s.substepRate, speedOf(move.Y)*s.substepRate
}

// firstStop sweeps a body against the static bodies and some obstacles.
func (s *stepper) firstStop(start *body, move fixed.Vec2, turn fixed.Q32, obstacles tree) stop {
	path := sweep{turn: turn, swing: start.swingOf(turn)}
	first := stop{fraction: wholeMove}
	for _, f := range s.fixturesOf(start) {
		if f.role == sensorRole || f.count == 0 {
			continue
		}
		path.start.place(s.outlineOf(f).corners, f.radius, start.placement(start.center))
		path.move = vecOf(move)
		covered := path.region().shifted(vecOf(start.center)).probe()
		meet := func(slot int32) {
			if g := s.fixtureAt(slot); g != nil && g.role != sensorRole && s.mayTouch(f, g) {
				s.sweepAgainst(g, &path, start, move, &first)
			}
		}
		s.statics.search(&covered, meet)
		obstacles.search(&covered, meet)
	}
	return first
}

// sweepAgainst works in the frame of the obstacle, which is then still, and where it has ended up.
func (s *stepper) sweepAgainst(g *fixture, path *sweep, start *body, move fixed.Vec2, first *stop) {
	obstacle := &s.bodies[g.body]
	carried, turn := s.moveOf(&s.motions[s.places[g.body]])
	// A move that is longer than the obstacle would be bent too much by its turn.
	if obstacle.bats(turn) && withinSquare(move.Sub(carried), fromLength(int64(obstacle.outerRadius))) {
		arm := start.center.Add(carried).Sub(obstacle.center)
		carried = carried.Add(arm.Rotate(turn).Sub(arm))
	}
	origin := start.center.Add(carried)
	path.move = vecOf(move.Sub(carried))
	s.outlineOf(g).search(path.region(), obstacle.placement(origin), func(segment int32) {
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
