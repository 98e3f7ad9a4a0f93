package events

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/isotick/isotick/internal/schema/plan"
)

// The seed decides only where the index stores a value, never which events match.
var seed = maphash.MakeSeed()

// matcher pairs a re-run's events with the orphans of earlier runs in linear time. It has its own index because a Go
// map would cost as much to clear after a quiet tick as after the busiest one.
//
// Its links are indexes plus one, so that zero is none.
type matcher[E comparable] struct {
	groups        []group // open addressing on the value
	fresh, orphan []link

	drift   int64
	loose   plan.Loose[E]
	scratch E
}

// identity returns an event without its loose fields.
func (m *matcher[E]) identity(event *E) E {
	if !m.loose.Any() {
		return *event
	}
	m.scratch = *event
	m.loose.Clear(&m.scratch)
	return m.scratch
}

// group has the first of the orphans and the first of the fresh events that have one value.
type group struct{ orphan, fresh int32 }

type link struct {
	next    int32 // the following event with the same value
	partner int32
}

// match gives each fresh event the ID of the orphan that it repeats, and appends the others to shown.
func (m *matcher[E]) match(fresh, orphans, shown []Entry[E]) (unclaimed, nowShown []Entry[E]) {
	// Most corrections change few events or none.
	same := 0
	for same < min(len(fresh), len(orphans)) {
		if fresh[same].Tick != orphans[same].Tick || m.identity(&fresh[same].Value) != m.identity(&orphans[same].Value) {
			break
		}
		fresh[same].ID = orphans[same].ID
		same++
	}
	fresh, orphans = fresh[same:], slices.Delete(orphans, 0, same)
	if len(fresh) == 0 || len(orphans) == 0 {
		return orphans, append(shown, fresh...)
	}

	m.index(fresh, orphans)
	for _, g := range m.groups {
		if g.fresh != 0 {
			m.pairGroup(g, fresh, orphans)
		}
	}
	for i := range fresh {
		if o := m.fresh[i].partner; o != 0 {
			fresh[i].ID, orphans[o-1].ID = orphans[o-1].ID, 0
		} else {
			shown = append(shown, fresh[i])
		}
	}
	return slices.DeleteFunc(orphans, func(e Entry[E]) bool { return e.ID == 0 }), shown
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (m *matcher[E]) index(fresh, orphans []Entry[E]) {
	m.groups = zeroed(m.groups, 2<<bits.Len(uint(len(orphans))))
	m.fresh, m.orphan = zeroed(m.fresh, len(fresh)), zeroed(m.orphan, len(orphans))
	for i := len(orphans) - 1; i >= 0; i-- {
		g := m.find(orphans, &orphans[i].Value)
		m.orphan[i].next, g.orphan = g.orphan, int32(i+1)
	}
	for i := len(fresh) - 1; i >= 0; i-- {
		if g := m.find(orphans, &fresh[i].Value); g.orphan != 0 {
			m.fresh[i].next, g.fresh = g.fresh, int32(i+1)
		}
	}
}

// find returns the group of value, or the empty one where it belongs.
func (m *matcher[E]) find(orphans []Entry[E], value *E) *group {
	identity := m.identity(value)
	for at := uint(maphash.Comparable(seed, identity)); ; at++ {
		if g := &m.groups[at&uint(len(m.groups)-1)]; g.orphan == 0 || m.identity(&orphans[g.orphan-1].Value) == identity {
			return g
		}
	}
}

// pairGroup pairs as many equal events as can be paired. Pairing them in order always reaches that number, as when a
// whole burst comes a tick later. But an event that has not moved should keep its ID, so the unmoved events are paired
// first whenever that reaches the same number.
func (m *matcher[E]) pairGroup(g group, fresh, orphans []Entry[E]) {
	most := m.pair(g, fresh, orphans, m.drift)
	m.unpair(g)
	paired := m.pair(g, fresh, orphans, 0)
	if paired < most {
		paired += m.pair(g, fresh, orphans, m.drift)
	}
	if paired < most {
		m.unpair(g)
		m.pair(g, fresh, orphans, m.drift)
	}
}

// pair gives each unpaired fresh event the earliest unpaired orphan within drift, and counts the new pairs.
func (m *matcher[E]) pair(g group, fresh, orphans []Entry[E], drift int64) (n int) {
	for g.fresh != 0 && g.orphan != 0 {
		f, o := &m.fresh[g.fresh-1], &m.orphan[g.orphan-1]
		switch moved := fresh[g.fresh-1].Tick - orphans[g.orphan-1].Tick; {
		case f.partner != 0 || moved < -drift:
			g.fresh = f.next
		case o.partner != 0 || moved > drift:
			g.orphan = o.next
		default:
			f.partner, o.partner = g.orphan, g.fresh
			n++
		}
	}
	return n
}

func (m *matcher[E]) unpair(g group) {
	for i := g.fresh; i != 0; i = m.fresh[i-1].next {
		if f := &m.fresh[i-1]; f.partner != 0 {
			m.orphan[f.partner-1].partner, f.partner = 0, 0
		}
	}
}
