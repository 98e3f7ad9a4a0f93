package publish

import (
	"bytes"

	"github.com/isotick/isotick/internal/bitset"
	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
)

// shelf holds the values of one table as they were last read, and when each changed. All clients share it.
type shelf struct {
	*layout.Table
	store  layout.Store
	codecs delta.Codecs

	// By slot. A generation is odd while the slot is in use.
	generations       []uint32
	owners            []int16
	bornAt, touchedAt []int64
	blobs             []string
	// rows holds, for each mode that the table has, a row for each slot.
	rows [rowModes][]int64
	// shadow is a copy of the table's memory, so that one comparison passes over many records that have not changed.
	shadow []byte
	// recent holds the slots in which anything has changed lately.
	recent bitset.Set
	// owned holds the slots of each seat, for a table tagged predict.
	owned [][]int32

	grid   grid
	spawns spawns
	sight  sight

	// Scratch.
	read, public layout.Values
	base         delta.Sample
	slopes       []int64
	fetched      int64 // keeps the compiler from dropping the reads of listAwake
	encoded      []byte
}

// rowModes covers the parts of a mode that decide which values a client gets.
const rowModes = (delta.Exact | delta.Private) + 1

// row is a record as the clients of one mode get it: the last tick on which it changed, the last on which its smooth lanes did,
// and its words. Each mode has its own, since a client must not be able to tell that something which it does not get has changed.
type row []int64

const rowStamps = 2

func (r row) changedAt() int64 { return r[0] }
func (r row) movedAt() int64   { return r[1] }
func (r row) words() []int64   { return r[rowStamps:] }

// update stores some words, of which the first are smooth, and reports whether any differ.
func (r row) update(words []int64, smooth int, tick int64) (changed bool) {
	held := r.words()[:len(words)]
	for i, word := range words {
		if word != held[i] {
			copy(held, words)
			r[0] = tick
			if i < smooth {
				r[1] = tick
			}
			return true
		}
	}
	return false
}

func (s *shelf) row(slot int, mode delta.Mode) row {
	size := rowStamps + len(s.Lanes)
	return s.rows[mode%rowModes][slot*size:][:size]
}

func (s *shelf) blobsOf(slot int) []string { return s.blobs[slot*len(s.Blobs):][:len(s.Blobs)] }

func (s *shelf) inUse(slot int) bool { return s.generations[slot]&1 != 0 }

func newShelf(t *layout.Table, state plan.Address, seatCount int) *shelf {
	s := &shelf{
		Table:  t,
		store:  t.In(state),
		codecs: delta.NewCodecs(&t.Record),
		read:   t.NewValues(),
		public: t.NewValues(),
		base:   delta.NewSample(&t.Record),
		slopes: make([]int64, t.Smooth),
	}
	if t.Predict {
		s.owned = make([][]int32, seatCount)
		s.spawns.counts = make([]int64, seatCount)
	}
	return s
}

func grown[T any](list []T, length int) []T {
	return append(list, make([]T, max(length-len(list), 0))...)
}

func (s *shelf) grow(slots int) {
	if slots <= len(s.generations) {
		return
	}
	s.generations = grown(s.generations, slots)
	s.owners = grown(s.owners, slots)
	s.blobs = grown(s.blobs, slots*len(s.Blobs))
	s.bornAt = grown(s.bornAt, slots)
	s.touchedAt = grown(s.touchedAt, slots)
	for mode := range rowModes {
		if s.HasPrivate || mode&delta.Private == 0 {
			s.rows[mode] = grown(s.rows[mode], slots*(rowStamps+len(s.Lanes)))
		}
	}
	if s.shadows() {
		s.shadow = grown(s.shadow, slots*int(s.Size))
	}
	s.recent.Grow(slots)
	s.sight.grow(slots)
	if s.HasPos() {
		s.grid.grow(slots)
	}
}

// shadows reports whether a record's own memory shows every change.
func (s *shelf) shadows() bool { return s.Kind == layout.Entities && len(s.Blobs) == 0 }

// refresh reads the table as it stands before a tick. Changes from before the horizon are no longer recent.
func (s *shelf) refresh(tick, horizon int64, seatCount int) {
	first, slots := s.store.Items()
	slots = min(slots, s.MaxSlots)
	s.grow(slots)
	for slot := range s.recent.All() {
		if s.touchedAt[slot] < horizon {
			s.recent.Remove(slot)
		}
	}
	if s.Kind == layout.Entities {
		s.readEntities(first, slots, tick, seatCount)
	} else {
		s.readRows(first, slots, tick, seatCount)
	}
	for slot := slots; slot < len(s.generations); slot++ {
		s.vacate(slot, 0, tick)
	}
	s.grid.tend(tick, s.recent)
	s.listOwned()
}

func (s *shelf) readRows(first plan.Address, slots int, tick int64, seatCount int) {
	for slot := range slots {
		owner := layout.Nobody
		if s.Kind == layout.Rows && slot < seatCount {
			owner = slot
		}
		s.readSlot(slot, first.Add(uintptr(slot)*s.Size), 1, owner, tick)
	}
}

func (s *shelf) readEntities(first plan.Address, slots int, tick int64, seatCount int) {
	const block = 64
	size := int(s.Size)
	generations, memory := s.store.Generations(), first.Bytes(slots*size)
	shadows := s.shadows()
	isSame := func(from, end int) bool {
		return shadows && bytes.Equal(memory[from*size:end*size], s.shadow[from*size:end*size])
	}
	for start := 0; start < slots; start += block {
		end := min(start+block, slots)
		if end-start == block && [block]uint32(generations[start:]) == [block]uint32(s.generations[start:]) && isSame(start, end) {
			continue
		}
		for slot := start; slot < end; slot++ {
			switch generation := generations[slot]; {
			case generation&1 == 0:
				s.vacate(slot, generation, tick)
			case generation != s.generations[slot] || !isSame(slot, slot+1):
				at := first.Add(uintptr(slot * size))
				s.readSlot(slot, at, generation, s.Owner(at, seatCount), tick)
			}
		}
		if shadows {
			copy(s.shadow[start*size:], memory[start*size:end*size])
		}
	}
}

func (s *shelf) vacate(slot int, generation uint32, tick int64) {
	wasInUse := s.inUse(slot)
	s.generations[slot] = generation
	if !wasInUse {
		return
	}
	clear(s.blobsOf(slot))
	s.touch(slot, tick)
	if s.HasPos() {
		s.grid.remove(slot)
	}
}

func (s *shelf) touch(slot int, tick int64) {
	s.touchedAt[slot] = tick
	s.recent.Add(slot)
}

func (s *shelf) readSlot(slot int, at plan.Address, generation uint32, owner int, tick int64) {
	changed := false
	if len(s.Blobs) == 0 {
		s.GatherWords(at, s.read.Words)
	} else {
		changed = s.readWithBlobs(slot, at, tick)
	}
	if exactChanged := s.updateRows(slot, delta.Exact, tick); exactChanged {
		changed = true
		s.Round(s.read.Words)
		s.updateRows(slot, 0, tick)
	}
	if generation != s.generations[slot] {
		s.generations[slot], s.bornAt[slot] = generation, tick
		changed = true
	}
	if changed || owner != int(s.owners[slot]) {
		s.owners[slot] = int16(owner)
		s.touch(slot, tick)
	}
	if s.HasPos() {
		x, y := s.Pos(at)
		s.grid.place(slot, x, y)
	}
}

// updateRows stores the words that have been read in a slot's rows of one precision, and reports whether any differ.
func (s *shelf) updateRows(slot int, precision delta.Mode, tick int64) (changed bool) {
	if !s.HasPrivate {
		return s.row(slot, precision).update(s.read.Words, s.Smooth, tick)
	}
	copy(s.public.Words, s.read.Words)
	s.Withhold(s.public)
	s.row(slot, precision).update(s.public.Words, s.Smooth, tick)
	return s.row(slot, precision|delta.Private).update(s.read.Words, s.Smooth, tick)
}

// readWithBlobs reads a record, stores its blobs, and reports whether any differ.
func (s *shelf) readWithBlobs(slot int, at plan.Address, tick int64) (changed bool) {
	held := s.blobsOf(slot)
	copy(s.read.Blobs, held)
	s.encoded = s.Gather(at, s.read, s.encoded)
	for i, blob := range s.read.Blobs {
		if blob == held[i] {
			continue
		}
		held[i], changed = blob, true
		for mode := range rowModes {
			if s.rows[mode] != nil && (mode&delta.Private != 0 || !s.Blobs[i].Private) {
				s.row(slot, mode)[0] = tick
			}
		}
	}
	return changed
}

// blobsFor returns a slot's blobs as the clients of a mode get them.
func (s *shelf) blobsFor(slot int, mode delta.Mode) []string {
	if !s.HasPrivate || mode&delta.Private != 0 {
		return s.blobsOf(slot)
	}
	copy(s.public.Blobs, s.blobsOf(slot))
	s.Withhold(s.public)
	return s.public.Blobs
}

func (s *shelf) listOwned() {
	if !s.Predict {
		return
	}
	for seat := range s.owned {
		s.owned[seat] = s.owned[seat][:0]
	}
	for slot, owner := range s.owners {
		if s.inUse(slot) && owner != layout.Nobody {
			s.owned[owner] = append(s.owned[owner], int32(slot))
		}
	}
}
