// Package inquest reads the peers' hashes after a mismatch.
package inquest

import (
	"cmp"
	"slices"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/peer"
)

// FirstBad returns the first tick after which two sides' chains differ.
func FirstBad(sides []evidence.Side) (tick int64, found bool) {
	for i := range sides {
		for j := range i {
			a, b := &sides[i], &sides[j]
			for t := max(a.First, b.First); t < min(a.End(), b.End()) && (!found || t < tick); t++ {
				if after(a, t) != after(b, t) {
					tick, found = t, true
				}
			}
		}
	}
	return tick, found
}

func after(s *evidence.Side, tick int64) verify.Chains {
	p, _ := s.Point(tick + 1)
	return p.Chains
}

// Source chooses the side that a repair goes on from: one of the largest group that agrees after the tick, and of equal
// groups that with the lowest peer ID. Only the voters count, who played that tick: a joiner's side may reach some peers
// and not others. split says whether there is more than one group. There is no source if the inputs differed, or if
// nobody in that group still has the state.
func Source(sides []evidence.Side, tick int64, voters []peer.ID) (source *evidence.Side, split, ok bool) {
	rank := func(s *evidence.Side) int {
		if slices.Contains(voters, s.Peer) {
			return int(s.Peer)
		}
		return int(s.Peer) + 1<<16
	}
	votes := func(group []*evidence.Side) (n int) {
		for _, s := range group {
			if slices.Contains(voters, s.Peer) {
				n++
			}
		}
		return n
	}
	groups := map[verify.Chains][]*evidence.Side{}
	var best []*evidence.Side
	sides = slices.SortedFunc(slices.Values(sides), func(a, b evidence.Side) int { return cmp.Compare(rank(&a), rank(&b)) })
	for i := range sides {
		p, confirmed := sides[i].Point(tick + 1)
		if !confirmed {
			continue
		}
		if best != nil && p.Chains.Inputs != after(best[0], tick).Inputs {
			return nil, true, false
		}
		groups[p.Chains] = append(groups[p.Chains], &sides[i])
		group := groups[p.Chains]
		if lead := votes(group) - votes(best); best == nil || lead > 0 || lead == 0 && rank(group[0]) <= rank(best[0]) {
			best = group
		}
	}
	if len(groups) < 2 {
		return nil, false, true
	}
	for _, s := range best {
		if len(s.State) > 0 {
			return s, true, true
		}
	}
	return nil, true, false
}
