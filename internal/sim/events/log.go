package events

import (
	"cmp"
	"slices"
)

// Entry is one event. Its ID is never zero.
type Entry[E comparable] struct {
	Tick  int64
	ID    uint64
	Value E
}

// Batch is what happened to the events of one type since the last Clear.
type Batch[E comparable] struct {
	Shown, Confirmed, Cancelled []Entry[E]
	// View is the reader's to use, for buffers that last as long as the journal.
	View any
}

// log follows the events of one type. Each list is in tick order.
type log[E comparable] struct {
	fresh   []Entry[E] // emitted, and not yet matched or shown
	live    []Entry[E] // shown, and on the current timeline
	orphans []Entry[E] // shown, then rolled back; a re-run may yet claim them
	batch   Batch[E]
	matcher matcher[E]
}

// from returns the index of the first entry on or after tick t.
func from[E comparable](list []Entry[E], t int64) int {
	i, _ := slices.BinarySearchFunc(list, t, func(e Entry[E], t int64) int { return cmp.Compare(e.Tick, t) })
	return i
}

func (l *log[E]) unread(i int) any {
	if i >= len(l.fresh) {
		return nil
	}
	return &l.fresh[i].Value
}

func (l *log[E]) rewind(t int64) {
	l.fresh = l.fresh[:from(l.fresh, t)]
	i := from(l.live, t)
	mixed := len(l.orphans) > 0 && i < len(l.live)
	l.orphans = append(l.orphans, l.live[i:]...)
	l.live = l.live[:i]
	if mixed {
		slices.SortFunc(l.orphans, func(a, b Entry[E]) int {
			return cmp.Or(cmp.Compare(a.Tick, b.Tick), cmp.Compare(a.ID, b.ID))
		})
	}
}

// settle shows the fresh events that repeat no orphan, and confirms or cancels the events whose ticks are final.
func (l *log[E]) settle(confirmed int64) {
	if len(l.fresh) > 0 {
		if len(l.orphans) == 0 {
			l.batch.Shown = append(l.batch.Shown, l.fresh...)
		} else {
			l.orphans, l.batch.Shown = l.matcher.match(l.fresh, l.orphans, l.batch.Shown)
		}
		l.live = append(l.live, l.fresh...)
		l.fresh = l.fresh[:0]
	}
	l.live, l.batch.Confirmed = moveBefore(confirmed, l.live, l.batch.Confirmed)
	// An orphan is lost only when every tick that could claim it is final.
	l.orphans, l.batch.Cancelled = moveBefore(confirmed-l.matcher.drift, l.orphans, l.batch.Cancelled)
}

func moveBefore[E comparable](t int64, src, dst []Entry[E]) (rest, moved []Entry[E]) {
	if len(src) == 0 || src[0].Tick >= t {
		return src, dst
	}
	n := from(src, t)
	dst = append(dst, src[:n]...)
	left := copy(src, src[n:])
	return src[:left], dst
}

func (l *log[E]) nextBatch(confirmed int64) bool {
	l.settle(confirmed)
	b := &l.batch
	b.Shown = b.Shown[:0]
	b.Confirmed = b.Confirmed[:0]
	b.Cancelled = b.Cancelled[:0]
	return len(l.live)+len(l.orphans) > 0
}
