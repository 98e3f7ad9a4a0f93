// Package snapshots keeps copies of a simulation, one from before each recent tick, and reuses their memory.
package snapshots

import (
	"slices"

	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// alwaysKept is how many of the oldest snapshots are never evicted: one to run again from, and one to take its place
// when it is released.
const alwaysKept = 2

// Store has a slot for each tick from the oldest to the present. A slot holds the moment before its tick, or else is a
// hole. The oldest slot is never a hole.
//
// At its limit, a store evicts an old snapshot to make a new one. If it may evict none, it goes past the limit.
type Store[S, I any] struct {
	slots  []*kernel.Sim[S, I]
	oldest int64
	spare  []*kernel.Sim[S, I] // a stack, so that the one reused is the likeliest to be in cache

	count, limit int // of snapshots, spare ones included
	neededFrom   func() int64
}

// New returns a store that holds a copy of first. Only the snapshots of ticks before neededFrom() may be evicted. The
// limit is 0 until SetLimit.
func New[S, I any](first *kernel.Sim[S, I], neededFrom func() int64) *Store[S, I] {
	s := &Store[S, I]{neededFrom: neededFrom}
	s.Restart(first)
	return s
}

// Restart forgets every slot, and begins again with a copy of first.
func (s *Store[S, I]) Restart(first *kernel.Sim[S, I]) {
	s.Truncate(s.oldest - 1)
	s.oldest = int64(first.Tick())
	s.slots = append(s.slots, first) // so that the oldest slot is no hole even if the game panics in the copy
	s.slots[0] = s.copyOf(first)
}

// Oldest returns the tick of the first slot.
func (s *Store[S, I]) Oldest() int64 { return s.oldest }

// Before returns the snapshot from before a tick, or nil for a hole. A tick before Oldest gives the oldest snapshot.
func (s *Store[S, I]) Before(tick int64) *kernel.Sim[S, I] { return *s.slot(max(tick, s.oldest)) }

// Nearest returns the newest tick, not after this one, for which Before is not nil.
func (s *Store[S, I]) Nearest(tick int64) int64 {
	for s.Before(tick) == nil {
		tick--
	}
	return tick
}

// Push adds a slot with a copy of sim.
func (s *Store[S, I]) Push(sim *kernel.Sim[S, I]) {
	var snapshot *kernel.Sim[S, I]
	if len(s.spare) > 0 {
		// This is the usual case of copyOf, without the call.
		snapshot = s.popSpare()
		snapshot.CopyFrom(sim)
	} else {
		snapshot = s.copyOf(sim)
	}
	s.slots = append(s.slots, snapshot)
}

// PushHole adds a slot with no snapshot.
func (s *Store[S, I]) PushHole() { s.slots = append(s.slots, nil) }

// Fill puts a copy of sim into the hole at a tick.
func (s *Store[S, I]) Fill(tick int64, sim *kernel.Sim[S, I]) {
	snapshot := s.copyOf(sim)
	*s.slot(tick) = snapshot
}

// Adopt puts sim itself into the hole at a tick. It evicts nothing, even at the limit.
func (s *Store[S, I]) Adopt(tick int64, sim *kernel.Sim[S, I]) {
	*s.slot(tick) = sim
	s.count++
}

// Borrow returns a copy of sim that is in no slot. The caller gives it back.
func (s *Store[S, I]) Borrow(sim *kernel.Sim[S, I]) *kernel.Sim[S, I] { return s.copyOf(sim) }

// GiveBack takes what Borrow returned, whatever it now holds.
func (s *Store[S, I]) GiveBack(sim *kernel.Sim[S, I]) { s.recycle(&sim) }

// Reserve makes spare copies of sim until the store has so many snapshots, or is at its limit.
func (s *Store[S, I]) Reserve(sim *kernel.Sim[S, I], count int) {
	for ; s.count < min(count, s.limit); s.count++ {
		s.spare = append(s.spare, sim.Clone())
	}
}

// Truncate removes the slots after a tick.
func (s *Store[S, I]) Truncate(tick int64) {
	keep := int(tick-s.oldest) + 1
	for i := len(s.slots) - 1; i >= keep; i-- {
		s.recycle(&s.slots[i])
	}
	s.slots = s.slots[:keep]
}

// Release removes the slots that are not needed to run again from a tick.
func (s *Store[S, I]) Release(tick int64) {
	if tick <= s.oldest {
		return
	}
	keep := s.Nearest(tick)
	count := int(keep - s.oldest)
	s.recycleAll(s.slots[:count])
	s.slots = slices.Delete(s.slots, 0, count)
	s.oldest = keep
}

// SetLimit sets the most snapshots to keep, and frees the excess as far as it may.
func (s *Store[S, I]) SetLimit(limit int) {
	s.limit = limit
	for s.count > limit {
		if len(s.spare) == 0 && !s.evict() {
			return
		}
		control.Of(s.popSpare()).Storage.ReleasePages()
		clear(s.spare[len(s.spare):cap(s.spare)]) // or the stack's old entries would keep the snapshot alive
		s.count--
	}
}

func (s *Store[S, I]) slot(tick int64) **kernel.Sim[S, I] { return &s.slots[tick-s.oldest] }

func (s *Store[S, I]) copyOf(sim *kernel.Sim[S, I]) *kernel.Sim[S, I] {
	if len(s.spare) == 0 && s.count >= s.limit {
		s.evict()
	}
	if len(s.spare) == 0 {
		s.count++
		return sim.Clone()
	}
	snapshot := s.popSpare()
	snapshot.CopyFrom(sim)
	return snapshot
}

// evict makes a spare of the oldest snapshot that may go, and reports whether there was one.
func (s *Store[S, I]) evict() bool {
	passed := 0
	for tick, end := s.oldest, s.neededFrom(); tick < end; tick++ {
		slot := s.slot(tick)
		if *slot == nil {
			continue
		}
		if passed == alwaysKept {
			s.recycle(slot)
			return true
		}
		passed++
	}
	return false
}

func (s *Store[S, I]) recycle(slot **kernel.Sim[S, I]) {
	if *slot != nil {
		s.spare = append(s.spare, *slot)
		*slot = nil
	}
}

// recycleAll makes spares of the snapshots in some slots, which the caller then removes.
func (s *Store[S, I]) recycleAll(slots []*kernel.Sim[S, I]) {
	spare := s.spare
	for _, snapshot := range slots {
		if snapshot != nil {
			spare = append(spare, snapshot)
		}
	}
	s.spare = spare
}

func (s *Store[S, I]) popSpare() *kernel.Sim[S, I] {
	last := len(s.spare) - 1
	snapshot := s.spare[last]
	s.spare = s.spare[:last]
	return snapshot
}
