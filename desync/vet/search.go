package vet

import (
	"go/token"
	"math"
	"slices"
)

// allFindings is the limit for a search whose findings are reported.
const allFindings = math.MaxInt

// visit is a node that was reached, with its predecessor on the shortest path from a start.
type visit struct {
	link
	from int // an index among the visits, or -1
}

// search is the latest walk of the call graph. There is one for each declaration, and in a large dependency most of them
// reach thousands of nodes, so it marks the nodes themselves and keeps its memory.
type search struct {
	number int
	visits []visit
	// enclosing has the nodes whose extents hold a position.
	enclosing map[token.Pos][]*node
}

// reach searches the graph breadth first. A node is visited once for each timing at which it can run. The visits are valid until
// the next search.
func (c *checker) reach(starts ...*node) []visit {
	s := &c.search
	s.number++
	s.visits = s.visits[:0]
	for _, n := range starts {
		s.add(link{to: n}, -1)
	}
	for i := 0; i < len(s.visits); i++ {
		for _, l := range s.visits[i].to.links {
			l.when = max(l.when, s.visits[i].when)
			s.add(l, i)
		}
	}
	return s.visits
}

func (s *search) add(l link, from int) {
	if l.to.reachedBy[l.when] != s.number {
		l.to.reachedBy[l.when] = s.number
		s.visits = append(s.visits, visit{l, from})
	}
}

// simulated reports whether the latest search found that the code at a position runs on every tick.
func (c *checker) simulated(pos token.Pos) bool {
	s := &c.search
	nodes, known := s.enclosing[pos]
	if !known {
		for _, n := range c.order {
			if contains(n.extent, pos) {
				nodes = append(nodes, n)
			}
		}
		s.enclosing[pos] = nodes
	}
	return slices.ContainsFunc(nodes, func(n *node) bool { return n.reachedBy[everyTick] == s.number })
}

// collect returns each finding that some nodes reach once, with its chain. Of each rule it returns only the nearest, up to a limit.
func (c *checker) collect(limit int, starts ...*node) (found []finding) {
	type identity struct {
		rule       rule
		site, what string
	}
	seen := map[identity]bool{}
	count := map[rule]int{}
	for i, v := range c.reach(starts...) {
		for _, f := range v.to.findings {
			id := identity{f.Rule, f.Site, f.What}
			if count[f.Rule] == limit || v.when.allows(f.Rule) || seen[id] || slices.ContainsFunc(f.unless, c.simulated) {
				continue
			}
			seen[id] = true
			count[f.Rule]++
			f.Chain = append(c.search.chainTo(i), f.Chain...)
			found = append(found, f)
		}
	}
	return found
}

// chainTo returns the labels on the path from a start to a visit.
func (s *search) chainTo(at int) (chain []string) {
	for ; at >= 0; at = s.visits[at].from {
		if label := s.visits[at].to.label; label != "" {
			chain = append(chain, label)
		}
	}
	slices.Reverse(chain)
	return chain
}
