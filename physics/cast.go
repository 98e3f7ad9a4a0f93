package physics

import "github.com/isotick/isotick/fixed"

const (
	// wholeMove is 1 as a fraction of a sweep.
	wholeMove = 1 << 30
	// A cast along a line needs a few advances, and one that turns may need many.
	maxAdvances = 32
)

// sweep is a hull that moves along a line, and may turn around the origin of its coordinates as it goes.
type sweep struct {
	start hull
	move  vec
	turn  fixed.Q32
	// swing is the furthest that the turn carries a point of the hull.
	swing int64
}

func (s *sweep) moved(fraction int64) vec {
	return vec{s.move.x * fraction / wholeMove, s.move.y * fraction / wholeMove}
}

func (s *sweep) turned(fraction int64) fixed.Q32 { return s.turn.Mul(fromFraction(fraction)) }

func fromFraction(fraction int64) fixed.Q32 { return fixed.Q32(fraction << 2) }

// at gives the hull after a fraction of the sweep.
func (s *sweep) at(fraction int64, into *hull) {
	p := placement{rotationOf(s.turned(fraction)), s.moved(fraction)}
	into.count, into.radius = s.start.count, s.start.radius
	for i := range s.start.count {
		into.points[i] = p.apply(s.start.points[i])
		into.normals[i] = p.rotation.apply(s.start.normals[i])
	}
}

// region returns a region that holds all of the sweep.
func (s *sweep) region() region {
	low, high := s.start.extremes()
	r := regionBetween(low, high).grown(s.swing + slop)
	r.move = s.move
	return r
}

// impact is the moment of a sweep at which it meets a piece.
type impact struct {
	fraction int64
	proximity
}

// meet returns when the sweep first comes within a gap of a piece, unless that is later than latest. It advances by the distance that
// the two are known to be apart, so it cannot step over the piece.
func (s *sweep) meet(target *piece, gap, latest int64) (impact, bool) {
	var now hull
	var found impact
	for range maxAdvances {
		s.at(found.fraction, &now)
		found.proximity = nearest(&target.hull, &now)
		left := found.gap - gap
		if left <= noise/2 {
			break
		}
		closing := s.swing - found.normal.along(s.move)
		if closing <= 0 || left > closing {
			return impact{}, false
		}
		found.fraction += max(left*wholeMove/closing, 1)
		if found.fraction > latest {
			return impact{}, false
		}
	}
	switch target.judge(found.normal) {
	case atSeam:
		found.normal = target.normals[0]
	case neighbours:
		return impact{}, false
	}
	return found, target.holdsAlong(found.normal)
}

// hit is meet for a query. A sweep that starts in touch hits only if it moves inwards. One that starts inside hits at once, unless the
// piece is one that it may be passing through.
func (s *sweep) hit(target *piece, latest int64) (impact, bool) {
	if !target.faces(s.start.middle()) {
		return impact{}, false
	}
	found, met := s.meet(target, 0, latest)
	if met && found.gap < -slop {
		return found, !target.oneWay
	}
	return found, met && found.normal.along(s.move) < 0
}
