package nav

import (
	"slices"

	"github.com/isotick/isotick/fixed"
)

// Search is a search for a path that may take several ticks. It is plain data for the game's state, and rolls back with it.
// The zero Search has ended without a path.
//
// On a grid that does not change, it finds the same path as [Finder.PathFor], however the work is sliced. If the grid
// changes, the search goes on. The path that it ends with is open on that tick and has its true length, but may not be the
// cheapest. If a change has closed the way that it found, it begins again by itself.
type Search struct {
	phase    searchPhase
	size     uint8
	from, to Cell

	// nodes holds the jump points that were reached, beginning with the start, and open those that are not expanded yet.
	nodes []node
	open  queue

	turns  []Cell
	length fixed.Q32
}

type searchPhase uint8

const (
	noPath searchPhase = iota
	searching
	found
)

type node struct {
	cost     fixed.Q32
	parent   int32
	x, y     int16
	expanded bool
}

func (n *node) cell() Cell { return Cell{int32(n.x), int32(n.y)} }

// Start begins a search for a unit of the given size, and forgets the one before.
func (s *Search) Start(size int, from, to Cell) {
	s.forget(searching)
	s.size, s.from, s.to = uint8(clampSize(size)), from, to
}

// Advance does about the given amount of work, and reports whether the search has ended. One unit of work is one scan along
// a row or a column, or one step. A call may go over by up to 200 units. An unreachable goal needs no work.
func (s *Search) Advance(f *Finder, g *Grid, work int) (done bool) {
	if s.phase != searching {
		return true
	}
	if !f.Reachable(g, int(s.size), s.from, s.to) {
		s.forget(noPath)
		return true
	}
	l := &f.layers[clampSize(int(s.size))-1]
	f.prepareJumps(g, l)
	if !s.within(g) {
		s.forget(searching)
	}
	for i := range s.nodes {
		f.nodeAt[g.index(s.nodes[i].cell())] = int32(i)
	}

	j := jumper{search: s, grid: g, layer: l, borders: &f.borders, nodeAt: f.nodeAt, work: int32(min(max(work, 0), AllWork))}
	for j.work > 0 {
		j.work--
		if len(s.open) == 0 {
			// The goal is reachable, so this is either the beginning, or the grid has changed behind the search.
			s.forget(searching)
			j.reach(s.from, 0, 0)
		}
		at := s.open.pop().item
		if s.nodes[at].cell() != s.to {
			j.expand(at)
			continue
		}
		if s.trace(at) && s.measure(g, l) {
			s.phase, s.nodes, s.open = found, s.nodes[:0], s.open[:0]
			return true
		}
		s.forget(searching)
	}
	return false
}

// Path returns the result as [Finder.Path] does. Until the search has ended, ok is false.
func (s *Search) Path(into []Cell) (turns []Cell, length fixed.Q32, ok bool) {
	if s.phase != found {
		return into[:0], 0, false
	}
	return append(into[:0], s.turns...), s.length, true
}

func (s *Search) forget(phase searchPhase) {
	s.phase, s.length = phase, 0
	s.nodes, s.open, s.turns = s.nodes[:0], s.open[:0], s.turns[:0]
}

// within reports whether the search can go on in this grid. It may have begun in a larger one, or come from a damaged file.
func (s *Search) within(g *Grid) bool {
	for i := range s.nodes {
		n := &s.nodes[i]
		if !g.inside(n.cell()) || n.parent < 0 || int(n.parent) >= len(s.nodes) {
			return false
		}
	}
	return s.open.within(len(s.nodes))
}

// trace follows the parents from the goal's node to fill in the turns, and reports whether they led to the first node.
func (s *Search) trace(at int32) bool {
	s.turns = s.turns[:0]
	var onward Cell
	for range s.nodes {
		if at == 0 {
			slices.Reverse(s.turns)
			return s.nodes[0].cell() == s.from
		}
		n := &s.nodes[at]
		step := s.nodes[n.parent].cell().toward(n.cell())
		if step != onward {
			s.turns = append(s.turns, n.cell())
		}
		onward, at = step, n.parent
	}
	return false
}

// measure walks the turns to find their length in the grid as it is now, and reports whether the way is still open.
func (s *Search) measure(g *Grid, l *layer) bool {
	s.length = 0
	at := s.from
	stepsLeft := g.width * g.height
	for _, turn := range s.turns {
		for at != turn {
			step := at.toward(turn)
			if stepsLeft == 0 || !l.canStep(at, step) {
				return false
			}
			s.length += stepCost(step, g.cost(at), g.cost(at.add(step)))
			at = at.add(step)
			stepsLeft--
		}
	}
	return true
}
