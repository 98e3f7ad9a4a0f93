package plan

import (
	"math/bits"
	"unsafe"
)

const (
	minSlot      = 32 // the bytes in a slot of the smallest size, which spares a few rounds of growth
	slotSizes    = 4  // each has twice the bytes of the one before
	maxSlot      = minSlot << (slotSizes - 1)
	surveyPasses = 16 // how often the size of a slab's slots is chosen again

	// maxSlab is the most bytes that a column may need in a slab, which is allocated before the limit on memory is checked.
	maxSlab = 64 << 20
)

// slab is one allocation with a slot for each row of a column of short slices, so that a copy writes memory in order and
// reads no record of a block. A slot serves its own row alone. If the game takes it out of that row, it is never
// overwritten, and the row goes on with ordinary blocks. The zero value has no slots.
type slab struct {
	at       unsafe.Pointer
	cap      int     // elements in each slot
	slotSize uintptr // bytes in each slot
	lent     []bool  // by row: the slot has been handed out, and not given back
}

func (s *slab) bytes() int64 { return int64(len(s.lent)) * int64(s.slotSize) }

func (s *slab) slot(row int) unsafe.Pointer { return unsafe.Add(s.at, uintptr(row)*s.slotSize) }

// isWhole reports whether a slice has all of a slot. If the game has cut its capacity, the rest may be in use elsewhere.
func (s *slab) isWhole(slice *sliceHeader, slot unsafe.Pointer) bool {
	return slice.data == slot && slice.cap == s.cap
}

// canHold reports whether src, which may be nil, fits a slot and lies outside it.
func (s *slab) canHold(src *sliceHeader, slot unsafe.Pointer) bool {
	return src.len <= s.cap && !s.liesIn(src, slot)
}

// liesIn reports whether a slice begins in a slot, as a source does that is a shallow copy of the destination.
func (s *slab) liesIn(slice *sliceHeader, slot unsafe.Pointer) bool {
	return uintptr(slice.data)-uintptr(slot) < s.slotSize
}

// fitSlab gives s new memory if the source's column has outgrown it, in rows or in length. Rows leave the old memory as
// they are next copied. Slots never shrink otherwise, so a steady game stops allocating.
func (a *allocator) fitSlab(s *slab, n *node, column batch, surveyDue bool) {
	lacksRows := s.cap > 0 && column.count > len(s.lent)
	if !lacksRows && !surveyDue {
		return
	}
	capacity := bestCapacity(n, column)
	if !lacksRows && capacity <= s.cap {
		return
	}
	rows := column.count
	if capacity == 0 {
		rows = 0
	} else if lacksRows {
		rows += rows / 4
	}
	*s = slab{n.allocate(rows * capacity), capacity, uintptr(capacity) * n.stride, make([]bool, rows)}
	a.allocated += s.bytes()
}

// bestCapacity returns the elements in a slot with which the source's column takes least memory, or zero if it is best
// without a slab. Every row has a slot, even if its slice is nil or too long, so a few slices do not pay for one.
func bestCapacity(n *node, column batch) (capacity int) {
	var blockBytes [slotSizes]int64 // what the slices would take in blocks, by the smallest slot that holds them
	for row := range column.count {
		_, src := column.slices(row)
		size := uintptr(src.len) * n.stride
		if size > 0 && size <= maxSlot {
			class := bits.Len(uint(size-1) / minSlot)
			blockBytes[class] += 2*int64(size) + blockOverhead // a block doubles as it grows
		}
	}
	var replaced, bestSaving int64
	for class, bytes := range blockBytes {
		replaced += bytes
		slotSize := minSlot << class
		slabBytes := int64(column.count) * int64(slotSize)
		saving := replaced - slabBytes
		if saving > bestSaving && slabBytes <= maxSlab {
			capacity = slotSize / int(n.stride)
			bestSaving = saving
		}
	}
	return capacity
}
