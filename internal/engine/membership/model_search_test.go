package membership

import (
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
)

// The properties that the checker can find broken.
var (
	errDisagreement = errors.New("peers can disagree on a drop")
	errStuck        = errors.New("a drop is stuck, and nobody is awaited")
	errHonestLate   = errors.New("only the deadline of an honest peer can end a drop")
)

// checkSafety requires that no honest peer holds, and so could confirm, a record from the tick on which a peer that trusts
// it has dropped the record's author. A peer drops a member where its own copy ends, so mutual trust gives equal ticks.
func (m *model) checkSafety(w *world) error {
	for id := range m.peers {
		p := &w.peers[id]
		for leaver, tick := range p.dropped.all() {
			for other := range m.peers {
				q := &w.peers[other]
				if q.role != honest || !p.listensTo(other) {
					continue
				}
				mayHoldMore := !q.suspects.has(leaver) || q.suspects.of(leaver) > tick
				droppedElsewhere := q.listensTo(id) && q.dropped.has(leaver) && q.dropped.of(leaver) != tick
				if mayHoldMore || droppedElsewhere {
					return fmt.Errorf("%w: %c dropped %c on tick %d and trusts %c, which may play another end of that log",
						errDisagreement, name(id), name(leaver), tick, name(other))
				}
			}
		}
	}
	return nil
}

// checkLiveness examines a world in which nothing more is bound to happen. Each honest peer must have dropped its suspects.
func (m *model) checkLiveness(w *world) error {
	for id := range m.peers {
		p := &w.peers[id]
		_, waiting := p.firstGap()
		if p.role != honest || !waiting {
			continue
		}
		for other := range m.peers {
			if m.awaits(w, id, other) {
				return fmt.Errorf("%w: %c awaits %c", errHonestLate, name(id), name(other))
			}
		}
		return fmt.Errorf("%w: %c suspects %v and has dropped %v", errStuck, name(id), p.suspects, p.dropped)
	}
	return nil
}

// renaming is a permutation of the peers.
type renaming struct {
	order   []int // the old ID of each new ID
	lengths [256]lengths
}

func newRenaming(order []int) *renaming {
	r := &renaming{order: order}
	for old := range r.lengths {
		for id, oldID := range order {
			r.lengths[old] = r.lengths[old].with(id, lengths(old).of(oldID))
		}
	}
	return r
}

func permutations(n int) [][]int {
	if n == 0 {
		return [][]int{nil}
	}
	var all [][]int
	for _, shorter := range permutations(n - 1) {
		for at := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), at, n-1))
		}
	}
	return all
}

func (r *renaming) sorts(ranks *[maxPeers]int) bool {
	for id := 1; id < len(r.order); id++ {
		if ranks[r.order[id-1]] > ranks[r.order[id]] {
			return false
		}
	}
	return true
}

func (r *renaming) apply(w *world) world {
	renamed := world{falseSuspicions: w.falseSuspicions}
	for id, oldID := range r.order {
		p, old := &renamed.peers[id], &w.peers[oldID]
		p.role = old.role
		p.suspects = r.lengths[old.suspects]
		p.dropped = r.lengths[old.dropped]
		if !old.votes() {
			continue
		}
		for sender, oldSender := range r.order {
			in, oldIn := &p.from[sender], &old.from[oldSender]
			in.counted = r.lengths[oldIn.counted]
			in.records = r.lengths[oldIn.records]
			for i := 0; i < maxVotes && oldIn.votes[i] != 0; i++ {
				in.votes[i] = r.lengths[oldIn.votes[i]]
			}
		}
	}
	return renamed
}

// origin says how the search first reached a world.
type origin struct {
	parent int32
	step   step
}

// search visits every world of a model, breadth first, so that a counterexample is as short as possible.
type search struct {
	model
	renamings []*renaming
	seed      maphash.Seed
	seen      map[uint64]struct{}
	origins   []origin // one for each world, in the order of the search
	finals    int      // the worlds in which nothing more is bound to happen
}

func newSearch(b bounds) *search {
	s := &search{model: model{bounds: b}, seed: maphash.MakeSeed(), seen: map[uint64]struct{}{}}
	for _, order := range permutations(b.peers) {
		s.renamings = append(s.renamings, newRenaming(order))
	}
	return s
}

// fingerprint is equal for worlds that differ only in the peers' names. It tries only the renamings that sort the peers
// by a rank that does not depend on names.
func (s *search) fingerprint(w *world) uint64 {
	if s.unreduced {
		return maphash.Comparable(s.seed, *w)
	}
	var ranks [maxPeers]int
	for id := range s.peers {
		ranks[id] += int(w.peers[id].role) << 16
		for suspect, length := range w.peers[id].suspects.all() {
			ranks[id] += (8 + int(length)) << 8
			ranks[suspect] += 8 + int(length)
		}
	}
	lowest := ^uint64(0)
	for _, r := range s.renamings {
		if r.sorts(&ranks) {
			lowest = min(lowest, maphash.Comparable(s.seed, r.apply(w)))
		}
	}
	return lowest
}

// run returns the first violation with its trace, or nil.
func (s *search) run() error {
	var (
		current   *world
		index     int32
		isFinal   bool
		nextLevel = []world{s.start()}
		level     []world
	)
	s.origins = []origin{{}}
	s.visit = func(w *world, via step) {
		if *w == *current {
			return
		}
		isFinal = isFinal && !via.inevitable
		fingerprint := s.fingerprint(w)
		if _, seen := s.seen[fingerprint]; !seen {
			s.seen[fingerprint] = struct{}{}
			s.origins = append(s.origins, origin{parent: index, step: via})
			nextLevel = append(nextLevel, *w)
		}
	}
	for len(nextLevel) > 0 {
		level, nextLevel = nextLevel, level[:0]
		for i := range level {
			current = &level[i]
			isFinal = true
			s.expand(current)
			err := s.checkSafety(current)
			if err == nil && isFinal {
				s.finals++
				err = s.checkLiveness(current)
			}
			if err != nil {
				return fmt.Errorf("%w\n%s", err, s.trace(index, current))
			}
			index++
		}
	}
	return nil
}

func (s *search) trace(index int32, last *world) string {
	var lines []string
	for ; index > 0; index = s.origins[index].parent {
		lines = append(lines, "  "+s.origins[index].step.String())
	}
	slices.Reverse(lines)
	for id, p := range last.peers {
		if p.role == honest {
			lines = append(lines, fmt.Sprintf("  in the end %c holds %v and has dropped %v", name(id), p.suspects, p.dropped))
		}
	}
	return strings.Join(lines, "\n")
}
