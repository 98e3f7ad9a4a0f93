// Package events turns what a step emits, perhaps many times over, into what a view sees once.
//
// Emit, Rewind and Confirm only take notes. Matching a re-run against the run before it waits until the batch is read
// or cleared, when the whole re-run is known: otherwise a new event could claim an old one that is about to recur.
package events

import (
	"math"

	"github.com/isotick/isotick/internal/schema/plan"
)

// Drift is how many ticks a correction may move an event that stays the same event.
const Drift = 2

// Journal holds the events of one timeline. The zero value is ready for use.
type Journal struct {
	// Manual says that the owner calls Clear, Rewind and Confirm. Otherwise each step is a batch, and final.
	Manual bool
	// Slack is how many ticks further than Drift an event may move. It must be set before the first event.
	Slack int64

	busy      bool  // some log holds something
	confirmed int64 // ticks before this one are final
	lastID    uint64
	logs      []anyLog // one for each event type; a game has few
}

type anyLog interface {
	rewind(t int64)
	unread(i int) any
	// nextBatch settles, forgets the batch, and reports whether any event is still open.
	nextBatch(confirmed int64) bool
}

// Clear forgets the last batch.
func (j *Journal) Clear() {
	if j.busy {
		j.nextBatch()
	}
}

// nextBatch is kept apart so that Clear is small enough to inline.
//
//go:noinline
func (j *Journal) nextBatch() {
	j.busy = false
	for _, l := range j.logs {
		if l.nextBatch(j.confirmed) {
			j.busy = true
		}
	}
}

// Rewind says that ticks from t on will be re-run. Final ticks are not affected.
func (j *Journal) Rewind(t int64) {
	if !j.busy {
		return
	}
	for _, l := range j.logs {
		l.rewind(max(t, j.confirmed))
	}
}

// Confirm says that ticks before t are final. They must have been run already.
func (j *Journal) Confirm(t int64) { j.confirmed = max(j.confirmed, t) }

// Confirmed returns the first tick that is not final.
func (j *Journal) Confirmed() int64 { return j.confirmed }

// Reopen says that only the ticks before t are final, and that the rest will be run again from another state.
func (j *Journal) Reopen(t int64) {
	j.confirmed = t
	j.Rewind(t)
}

// Finish says that nothing from t on will ever run: what is before t is confirmed, and the rest is cancelled.
func (j *Journal) Finish(t int64) {
	j.Rewind(t)
	j.confirmed = math.MaxInt64
}

// Emit notes that value happened on tick. A manual journal ignores ticks that are already final.
func Emit[E comparable](j *Journal, tick int64, value E) {
	if j.Manual && tick < j.confirmed {
		return
	}
	l := open[E](j)
	l.fresh = append(l.fresh, Entry[E]{Tick: tick, ID: j.lastID, Value: value})
}

// Show notes an event that is final already, and that no run of its tick will repeat.
func Show[E comparable](j *Journal, tick int64, value E) {
	b := &open[E](j).batch
	entry := Entry[E]{Tick: tick, ID: j.lastID, Value: value}
	b.Shown = append(b.Shown, entry)
	b.Confirmed = append(b.Confirmed, entry)
}

// open takes the ID for a new event, and returns the log of its type.
func open[E comparable](j *Journal) *log[E] {
	l := find[E](j)
	if l == nil {
		l = &log[E]{matcher: matcher[E]{drift: Drift + j.Slack, loose: plan.LooseOf[E]()}}
		j.logs = append(j.logs, l)
	}
	j.busy = true
	j.lastID++
	return l
}

// Read returns the batch of type E, which is nil or empty if nothing happened. j may be nil.
func Read[E comparable](j *Journal) *Batch[E] {
	if j == nil || !j.busy {
		return nil
	}
	l := find[E](j)
	if l == nil {
		return nil
	}
	l.settle(j.confirmed)
	return &l.batch
}

// Types returns how many types of event the journal has met.
func (j *Journal) Types() int { return len(j.logs) }

// Unread returns a pointer to the value of the ith event of one of those types that is yet to be read, or nil past the
// last. It is for tools, which know none of a game's types.
func (j *Journal) Unread(typ, i int) any { return j.logs[typ].unread(i) }

func find[E comparable](j *Journal) *log[E] {
	for _, l := range j.logs {
		if typed, ok := l.(*log[E]); ok {
			return typed
		}
	}
	return nil
}
