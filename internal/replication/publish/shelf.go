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

	// By slot. A generation is 0 while the slot is vacant.
	generations       []uint32
	owners            []int16
	exact, rounded    []int64
	blobs             []string
	stamps            [stampedModes][]stamp
	bornAt, touchedAt []int64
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
	read       layout.Values
	base, next delta.Sample
	encoded    []byte
}

// stampedModes covers the parts of a mode that decide which values a client gets.
const stampedModes = (delta.Exact | delta.Private) + 1

// stamp holds the last ticks on which a record changed for the clients of one mode, and on which its smooth lanes did. A client
// must not be able to tell that something which it does not get has changed.
type stamp struct{ changed, moved int64 }

func newShelf(t *layout.Table, state plan.Address, seatCount int) *shelf {
	s := &shelf{
		Table:  t,
		store:  t.In(state),
		codecs: delta.NewCodecs(&t.Record),
		read:   t.NewValues(),
		base:   delta.NewSample(&t.Record),
		next:   delta.NewSample(&t.Record),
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
	s.exact = grown(s.exact, slots*len(s.Lanes))
	s.rounded = grown(s.rounded, slots*len(s.Lanes))
	s.blobs = grown(s.blobs, slots*len(s.Blobs))
	s.bornAt = grown(s.bornAt, slots)
	s.touchedAt = grown(s.touchedAt, slots)
	for mode := range stampedModes {
		if s.HasPrivate || mode&delta.Private == 0 {
			s.stamps[mode] = grown(s.stamps[mode], slots)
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
		s.vacate(slot, tick)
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
	const block = 32
	size := int(s.Size)
	generations, memory := s.store.Generations(), first.Bytes(slots*size)
	shadows := s.shadows()
	for start := 0; start < slots; start += block {
		end := min(start+block, slots)
		blockIsSame := shadows && bytes.Equal(memory[start*size:end*size], s.shadow[start*size:end*size])
		for slot := start; slot < end; slot++ {
			generation := generations[slot]
			if generation&1 == 0 {
				s.vacate(slot, tick)
				continue
			}
			from, to := slot*size, (slot+1)*size
			if generation == s.generations[slot] && (blockIsSame || shadows && bytes.Equal(memory[from:to], s.shadow[from:to])) {
				continue
			}
			at := first.Add(uintptr(from))
			s.readSlot(slot, at, generation, s.Owner(at, seatCount), tick)
		}
		if shadows && !blockIsSame {
			copy(s.shadow[start*size:], memory[start*size:end*size])
		}
	}
}

func (s *shelf) vacate(slot int, tick int64) {
	if s.generations[slot] == 0 {
		return
	}
	s.generations[slot] = 0
	clear(s.values(slot, delta.Exact).Blobs)
	s.touch(slot, tick)
	if s.HasPos() {
		s.grid.remove(slot)
	}
}

func (s *shelf) touch(slot int, tick int64) {
	s.touchedAt[slot] = tick
	s.recent.Add(slot)
}

// values returns a slot's values, exact or rounded as a mode says, with the private ones.
func (s *shelf) values(slot int, mode delta.Mode) layout.Values {
	words := s.rounded
	if mode&delta.Exact != 0 {
		words = s.exact
	}
	lanes, blobs := len(s.Lanes), len(s.Blobs)
	return layout.Values{Words: words[slot*lanes:][:lanes], Blobs: s.blobs[slot*blobs:][:blobs]}
}

// modes is a set of the stamped modes.
type modes uint8

const (
	exactModes   modes = 1<<delta.Exact | 1<<(delta.Exact|delta.Private)
	privateModes modes = 1<<delta.Private | 1<<(delta.Exact|delta.Private)
	allModes     modes = 1<<stampedModes - 1
)

func audienceOf(t *layout.Trait) modes {
	if t.Private {
		return privateModes
	}
	return allModes
}

func (s *shelf) readSlot(slot int, at plan.Address, generation uint32, owner int, tick int64) {
	exact, rounded := s.values(slot, delta.Exact), s.values(slot, 0).Words
	copy(s.read.Blobs, exact.Blobs)
	s.encoded = s.Gather(at, s.read, s.encoded)
	var changed, moved modes
	for i, word := range s.read.Words {
		if word == exact.Words[i] {
			continue
		}
		lane := &s.Lanes[i]
		audience := audienceOf(&lane.Trait)
		exact.Words[i] = word
		if i < s.Smooth {
			word = lane.Round(word)
			if word == rounded[i] {
				audience &= exactModes
			}
			moved |= audience
		}
		rounded[i] = word
		changed |= audience
	}
	for i, blob := range s.read.Blobs {
		if blob != exact.Blobs[i] {
			exact.Blobs[i] = blob
			changed |= audienceOf(&s.Blobs[i].Trait)
		}
	}
	s.stamp(slot, changed, moved, tick)
	if generation != s.generations[slot] {
		s.bornAt[slot] = tick
	}
	if changed != 0 || generation != s.generations[slot] || owner != int(s.owners[slot]) {
		s.generations[slot], s.owners[slot] = generation, int16(owner)
		s.touch(slot, tick)
	}
	if s.HasPos() {
		x, y := s.Pos(at)
		s.grid.place(slot, x, y)
	}
}

func (s *shelf) stamp(slot int, changed, moved modes, tick int64) {
	for mode, stamps := range &s.stamps {
		if changed>>mode&1 == 0 || stamps == nil {
			continue
		}
		stamps[slot].changed = tick
		if moved>>mode&1 != 0 {
			stamps[slot].moved = tick
		}
	}
}

func (s *shelf) listOwned() {
	if !s.Predict {
		return
	}
	for seat := range s.owned {
		s.owned[seat] = s.owned[seat][:0]
	}
	for slot, generation := range s.generations {
		if owner := s.owners[slot]; generation != 0 && owner != layout.Nobody {
			s.owned[owner] = append(s.owned[owner], int32(slot))
		}
	}
}
