package events

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// The seed decides only where the index stores an event, never which event matches.
var seed = maphash.MakeSeed()

// matcher pairs a re-run's events with the orphans of earlier runs in linear time. It has its own index because a Go
// map would cost as much to clear after a quiet tick as after the busiest one.
type matcher[E comparable] struct {
	slots     []slot  // open addressing on tick and value
	next      []int32 // by orphan: the next one with the same tick and value
	unmatched []int32
}

// slot refers to orphans by index plus one, so that zero is none.
type slot struct {
	key  int32 // any orphan with this slot's tick and value
	head int32 // the first of them that is unclaimed
}

// match gives each fresh event the ID of the orphan that it repeats, and appends the others to shown.
// An orphan on the same tick comes first, then the earliest within Drift.
func (m *matcher[E]) match(fresh, orphans, shown []Entry[E]) (unclaimed, nowShown []Entry[E]) {
	// Most corrections change few events or none.
	same := 0
	for same < min(len(fresh), len(orphans)) && fresh[same].Tick == orphans[same].Tick && fresh[same].Value == orphans[same].Value {
		fresh[same].ID = orphans[same].ID
		same++
	}
	fresh, orphans = fresh[same:], slices.Delete(orphans, 0, same)
	if len(fresh) == 0 || len(orphans) == 0 {
		return orphans, append(shown, fresh...)
	}

	m.index(orphans)
	m.unmatched = m.unmatched[:0]
	for i := range fresh {
		if e := &fresh[i]; !m.claim(orphans, e, e.Tick, e.Tick) {
			m.unmatched = append(m.unmatched, int32(i))
		}
	}
	for _, i := range m.unmatched {
		if e := &fresh[i]; !m.claim(orphans, e, e.Tick-Drift, e.Tick+Drift) {
			shown = append(shown, *e)
		}
	}
	return slices.DeleteFunc(orphans, func(e Entry[E]) bool { return e.ID == 0 }), shown
}

func (m *matcher[E]) index(orphans []Entry[E]) {
	size := 2 << bits.Len(uint(len(orphans)))
	m.slots = slices.Grow(m.slots[:0], size)[:size]
	clear(m.slots)
	m.next = slices.Grow(m.next[:0], len(orphans))[:len(orphans)]
	for i := len(orphans) - 1; i >= 0; i-- {
		o := &orphans[i]
		s := m.find(orphans, maphash.Comparable(seed, o.Value), o.Tick, &o.Value)
		m.next[i] = s.head
		*s = slot{key: int32(i + 1), head: int32(i + 1)}
	}
}

// find returns the slot for tick and value, or the empty one where it belongs.
func (m *matcher[E]) find(orphans []Entry[E], hash uint64, tick int64, value *E) *slot {
	for at := uint((hash + uint64(tick)) * 0x9e3779b97f4a7c15 >> 32); ; at++ {
		s := &m.slots[at&uint(len(m.slots)-1)]
		if s.key == 0 || orphans[s.key-1].Tick == tick && orphans[s.key-1].Value == *value {
			return s
		}
	}
}

// claim moves to e the ID of the earliest equal orphan between two ticks.
func (m *matcher[E]) claim(orphans []Entry[E], e *Entry[E], first, last int64) bool {
	hash := maphash.Comparable(seed, e.Value)
	for t := first; t <= last; t++ {
		if s := m.find(orphans, hash, t, &e.Value); s.head != 0 {
			i := s.head - 1
			s.head = m.next[i]
			e.ID, orphans[i].ID = orphans[i].ID, 0
			return true
		}
	}
	return false
}
