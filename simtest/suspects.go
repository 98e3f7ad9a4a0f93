package simtest

import (
	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/proptest/inspect"
	"github.com/isotick/isotick/internal/proptest/novelty"
)

// scout watches the forward run for ticks that probably took a rare branch.
type scout struct {
	ranking   novelty.Ranking
	rareBytes []int // ticks
}

// scoutsOutline reports whether the bytes of the encoding are not enough to go by.
func (t *testCase[S, I]) scoutsOutline() bool {
	return !t.shrinking && (t.size > novelty.Watched || t.sampled || t.recorded)
}

// scoutState looks at the state after a tick, or with tick -1 before the match.
func (t *testCase[S, I]) scoutState(s *scout, state *S, tick int) {
	if t.scoutsOutline() {
		inspect.Outline(state, func(key, value uint64) { s.ranking.Observe(key, value, tick) })
		for _, e := range t.got.events {
			s.ranking.Occur(xxhash.Sum64String(e.Type.String()), tick)
		}
	}
	switch {
	case t.sampled || t.shrinking:
	case tick < 0:
		t.bytes.Begin(t.got.state)
	case t.bytes.Rare(t.got.state):
		s.rareBytes = append(s.rareBytes, tick)
	}
}

// scoutSystem notes that a system ran, since a game may mark one only when it has work.
func (t *testCase[S, I]) scoutSystem(s *scout) {
	if t.scoutsOutline() {
		s.ranking.Occur(xxhash.Sum64String(t.system), t.tick)
	}
}

func (t *testCase[S, I]) chooseSuspects(s *scout) {
	n := len(t.ticks)
	most := 2 + n/32
	ticks := s.ranking.Rarest(min(most, mostSuspects))
	if !t.sampled {
		ticks = append(ticks, s.rareBytes[:min(len(s.rareBytes), most)]...)
	}
	// The replay of a failure ends with the fault.
	if t.shrinking || t.recorded {
		ticks = append(ticks, n-1)
	}
	t.suspects = map[int]bool{}
	for _, tick := range ticks {
		t.suspects[tick] = true
	}
}
