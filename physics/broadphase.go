package physics

import "slices"

// A step takes on at most pairsPerFixture solid pairs for each fixture, and sparePairs more. Only a heap of bodies at one place comes
// near that, and some of its bodies then pass through each other until it has spread. Sensors have an allowance of their own, which is
// larger because a crowd's sensors each cover much of the crowd.
const (
	pairsPerFixture  = 32
	sparePairs       = 4096
	spareSensorPairs = 1 << 17
)

// pairClass is a set of the two classes of pair.
type pairClass uint8

const (
	solidPairs pairClass = 1 << iota
	sensorPairs
)

// broadPhase finds the pairs of fixtures that may touch.
type broadPhase struct {
	leaves    []node
	awakeTree tree
	found     []int32
	pairs     []uint64  // as pairKey makes them, in order
	wanted    pairClass // what the search under way is for
	room      int       // how many more pairs it may add
	sorted    []uint64
	starts    []int32
	jointed   []uint64 // the pairs of bodies that a joint keeps from colliding, in order
}

func pairKey(a, b int32) uint64 { return uint64(uint32(a))<<32 | uint64(uint32(b)) }

// maxPairs returns the allowance of a class. For both classes together it returns the lesser.
func (w *World) maxPairs(class pairClass) int {
	if class == sensorPairs {
		return pairsPerFixture*len(w.fixtures) + spareSensorPairs
	}
	return pairsPerFixture*len(w.fixtures) + sparePairs
}

func (s *stepper) appendLeaves(b *body) {
	for slot, f := range s.fixturesOf(b) {
		s.leaves = append(s.leaves, node{bounds: s.boundsOf(f, contactMargin/2), item: slot})
	}
}

func (s *stepper) indexStatics() {
	s.leaves = s.leaves[:0]
	for i := range s.bodies {
		if b := &s.bodies[i]; b.kind == Static && b.exists() && len(s.leaves) < maxFixtures {
			s.appendLeaves(b)
		}
	}
	s.statics = s.statics[:0].grow(s.leaves)
}

// findPairs lists the pairs whose bounds overlap, and of which at least one body is awake.
func (s *stepper) findPairs() {
	s.leaves, s.pairs = s.leaves[:0], s.pairs[:0]
	for _, slot := range s.moving {
		if b := s.bodyAt(slot); b != nil && b.awake() && len(s.leaves) < maxFixtures {
			s.appendLeaves(b)
		}
	}
	s.awakeTree = s.awakeTree[:0].grow(s.leaves)
	if len(s.awakeTree) == 0 {
		return
	}
	s.searchPairs(solidPairs | sensorPairs)
	if s.room == 0 {
		s.pairs = s.pairs[:0]
		s.searchPairs(solidPairs)
		if slices.ContainsFunc(s.fixtures, func(f fixture) bool { return f.role == sensorRole }) {
			s.searchPairs(sensorPairs)
		}
	}
	s.sortPairs()
}

// searchPairs adds pairs until their allowance is spent. Those with static bodies come first, so that a heap keeps its floor.
func (s *stepper) searchPairs(wanted pairClass) {
	s.wanted, s.room = wanted, s.maxPairs(wanted)
	for _, n := range s.awakeTree {
		if n.item >= 0 {
			s.pairWith(n, s.statics)
		}
	}
	for i, n := range s.awakeTree {
		if n.item >= 0 {
			s.pairWith(n, s.awakeTree[i+1:])
		}
	}
	for _, slot := range s.moving {
		b := s.bodyAt(slot)
		if b == nil || b.awake() || !b.bounds().region().grown(contactMargin).bounds().overlaps(s.awakeTree[0].bounds) {
			continue
		}
		for slot, f := range s.fixturesOf(b) {
			s.pairWith(node{bounds: s.boundsOf(f, contactMargin/2), item: slot}, s.awakeTree)
		}
	}
}

func (s *stepper) pairWith(leaf node, others tree) {
	f := &s.fixtures[leaf.item]
	if s.room == 0 || f.role == sensorRole && s.wanted == solidPairs {
		return
	}
	s.found = others.appendOverlapping(s.found[:0], leaf.bounds)
	for _, other := range s.found {
		g := s.fixtureAt(other)
		if g == nil || s.room == 0 || max(f.class(), g.class())&s.wanted == 0 || !s.mayTouch(f, g) {
			continue
		}
		s.room--
		// A terrain or a one-way part comes first, since only the first of a pair is asked for its pieces.
		first, second := min(leaf.item, other), max(leaf.item, other)
		if s.fixtures[second].precedence() > s.fixtures[first].precedence() {
			first, second = second, first
		}
		s.pairs = append(s.pairs, pairKey(first, second))
	}
}

// class returns the class of a fixture's pairs with solid ones.
func (f *fixture) class() pairClass {
	if f.role == sensorRole {
		return sensorPairs
	}
	return solidPairs
}

func (f *fixture) precedence() int {
	switch {
	case f.count == 0:
		return 2
	case f.role == oneWayRole:
		return 1
	}
	return 0
}

func (s *stepper) mayTouch(f, g *fixture) bool {
	if f.body == g.body || !f.minds(g) || f.count == 0 && g.count == 0 {
		return false
	}
	if f.role == sensorRole || g.role == sensorRole {
		return f.role != g.role
	}
	a, b := &s.bodies[f.body], &s.bodies[g.body]
	if a.kind != Dynamic && b.kind != Dynamic || a.leavesToMover(g) || b.leavesToMover(f) {
		return false
	}
	if len(s.jointed) == 0 {
		return true
	}
	_, jointed := slices.BinarySearch(s.jointed, pairKey(min(f.body, g.body), max(f.body, g.body)))
	return !jointed
}

// sortPairs counts the pairs into runs by their first fixture, and then sorts each run, which is short.
func (s *stepper) sortPairs() {
	s.starts = resized(s.starts, len(s.fixtures)+1)
	for _, key := range s.pairs {
		s.starts[key>>32+1]++
	}
	for i := 1; i < len(s.starts); i++ {
		s.starts[i] += s.starts[i-1]
	}
	s.sorted = resized(s.sorted, len(s.pairs))
	for _, key := range s.pairs {
		s.sorted[s.starts[key>>32]] = key
		s.starts[key>>32]++
	}
	start := int32(0)
	for _, end := range s.starts {
		if end-start > 1 {
			slices.Sort(s.sorted[start:end])
		}
		start = end
	}
	s.pairs = append(s.pairs[:0], s.sorted...)
}
