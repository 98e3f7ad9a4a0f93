package publish

import "github.com/isotick/isotick/internal/bitset"

// sight is what the client that is being served sees of one table.
type sight struct {
	shown, exact, predicted bitset.Set
	// A slot that is shown has a weight of its own, or lies in one of the circles, which weigh by distance.
	weighed              bitset.Set
	weights              []uint8
	circles              []circle
	anyWeighed, anyExact bool
}

func (s *sight) grow(slots int) {
	for _, set := range []*bitset.Set{&s.shown, &s.exact, &s.predicted, &s.weighed} {
		set.Grow(slots)
	}
	s.weights = grown(s.weights, slots)
}

func (s *sight) reset() {
	clear(s.shown)
	if s.anyWeighed {
		clear(s.weighed)
		s.anyWeighed = false
	}
	s.circles = s.circles[:0]
	if s.anyExact {
		clear(s.exact)
		clear(s.predicted)
		s.anyExact = false
	}
}

// show keeps the greatest of the weights that a slot is given.
func (s *sight) show(slot int, weight uint8) {
	if weight == Hidden || s.weighed.Has(slot) && s.weights[slot] >= weight {
		return
	}
	s.shown.Add(slot)
	s.weighed.Add(slot)
	s.weights[slot], s.anyWeighed = weight, true
	if weight == Exact {
		s.exact.Add(slot)
		s.anyExact = true
	}
}

func (s *sight) predict(slot int) {
	s.show(slot, Exact)
	s.predicted.Add(slot)
}

// weight returns that of a slot which is shown. In a circle it falls from four times Normal at the centre to Normal at the edge.
func (s *shelf) weight(slot int) (weight uint8) {
	if s.sight.weighed.Has(slot) {
		weight = s.sight.weights[slot]
	}
	for i := range s.sight.circles {
		c, p := &s.sight.circles[i], s.grid.points[slot]
		if squared := c.squaredDistance(float64(p.x), float64(p.y)); squared <= c.limit() {
			weight = max(weight, 4*Normal-uint8(3*Normal*squared/max(c.limit(), 1)))
		}
	}
	return weight
}

// showCircle shows what is in a circle. The first circle of a round is taken to be near the first of the round before.
func (s *shelf) showCircle(c circle, last *surroundings) {
	shown := s.sight.shown
	mark := func(entries []located) { c.mark(entries, shown) }
	s.grid.moversNear(c, mark)
	if len(s.sight.circles) == 0 {
		last.moveTo(c, &s.grid)
		shown, resting := shown[:len(last.inside)], s.grid.resting[:len(last.inside)]
		for i, word := range last.inside {
			shown[i] |= word & resting[i]
		}
	} else {
		s.grid.still.near(c, 0, mark)
	}
	s.sight.circles = append(s.sight.circles, c)
}
