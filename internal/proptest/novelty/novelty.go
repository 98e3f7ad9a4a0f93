// Package novelty picks the ticks of a match on which the game did something that it seldom does. Such a tick has
// probably taken a rare branch, so it is where a costly check is best spent.
package novelty

import (
	"cmp"
	"maps"
	"slices"
)

// firsts is how many of a signal's earliest ticks are remembered.
const firsts = 3

// Ranking counts how often each signal occurs in one match. The zero value is ready for use.
type Ranking struct {
	signals map[uint64]*signal
}

type signal struct {
	value uint64
	count int
	last  int
	ticks []int // the first few
}

func (r *Ranking) signal(key uint64) *signal {
	s := r.signals[key]
	if s == nil {
		if r.signals == nil {
			r.signals = map[uint64]*signal{}
		}
		s = &signal{last: -1}
		r.signals[key] = s
	}
	return s
}

// Occur notes that something happened on a tick, such as a type of event.
func (r *Ranking) Occur(key uint64, tick int) { r.signal(key).occur(tick) }

// Observe notes a value after a tick, and counts it if it has changed. Values from before the match have tick -1.
func (r *Ranking) Observe(key, value uint64, tick int) {
	s := r.signal(key)
	if s.value != value {
		s.value = value
		s.occur(tick)
	}
}

func (s *signal) occur(tick int) {
	if tick == s.last {
		return
	}
	s.last = tick
	s.count++
	if len(s.ticks) < firsts {
		s.ticks = append(s.ticks, tick)
	}
}

// Rarest returns up to n different ticks. Each signal gives its first tick before any gives its second, and the rarer
// signals go first.
func (r *Ranking) Rarest(n int) (ticks []int) {
	signals := slices.SortedFunc(maps.Values(r.signals), func(a, b *signal) int {
		return cmp.Or(cmp.Compare(a.count, b.count), slices.Compare(b.ticks, a.ticks))
	})
	for round := range firsts {
		for _, s := range signals {
			isNew := round < len(s.ticks) && !slices.Contains(ticks, s.ticks[round])
			if isNew && len(ticks) < n {
				ticks = append(ticks, s.ticks[round])
			}
		}
	}
	return ticks
}

// Bytes watches the start of a state's encoding through all the matches of a run. The zero value is ready for use.
type Bytes struct {
	changes  [Watched]uint8
	previous []byte
}

// Watched is how many bytes of an encoding a Bytes looks at.
const Watched = 4096

// Begin takes the first state of a match.
func (b *Bytes) Begin(state []byte) {
	b.previous = append(b.previous[:0], state[:min(len(state), Watched)]...)
}

// Rare takes the next state, and reports whether it changes a byte that few ticks have changed.
func (b *Bytes) Rare(state []byte) (rare bool) {
	for i := range min(len(state), len(b.previous)) {
		if state[i] != b.previous[i] && b.changes[i] < firsts {
			b.changes[i]++
			rare = true
		}
	}
	b.Begin(state)
	return rare
}
