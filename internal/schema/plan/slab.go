package plan

import (
	"math/bits"
	"unsafe"
)

const (
	maxSlot = 256     // the most bytes in a slot
	minSlot = 32      // bytes that a slot has room for at least, to spare a few rounds of growth
	maxSlab = 8 << 20 // the most bytes in a slab, since even a row whose slice is nil has a slot
)

// slab is one allocation with a slot for each row of a column of short slices, so that a copy writes memory in order and
// reads no record of a block. A slot serves its own row alone. If the game takes it out of that row, it is never
// overwritten, and the row goes on with ordinary blocks.
type slab struct {
	at   unsafe.Pointer
	cap  int    // elements in each slot
	lent []bool // by row: the slot has been handed out, and not given back
}

func (s *slab) bytes(n *node) int64 { return int64(len(s.lent)) * int64(s.cap) * int64(n.stride) }

// growSlab gives s new memory, with at least so many rows and elements in a slot, unless that would be too large. Rows
// leave the old memory as they are next copied.
func (a *allocator) growSlab(s *slab, n *node, rows, length int) {
	stride := int(n.stride)
	powerOfTwo := 1 << bits.Len(uint(length-1))
	capacity := min(max(powerOfTwo, minSlot/stride), maxSlot/stride)
	mostRows := maxSlab / (capacity * stride)
	if rows > mostRows {
		return
	}
	if rows > len(s.lent) {
		rows = min(max(rows, len(s.lent)*3/2), mostRows)
	}
	rows = max(rows, min(len(s.lent), mostRows))
	*s = slab{n.allocate(rows * capacity), capacity, make([]bool, rows)}
	a.allocated += s.bytes(n)
}

// copyToSlots copies a column of slices into the slots from first on. It stops at a row that neither holds its slot nor
// can simply take it, or whose source does not fit, and returns the number of rows that it copied.
func (a *allocator) copyToSlots(s *slab, n *node, r batch, first int) (done int) {
	if first+r.count > len(s.lent) {
		return 0
	}
	lent := s.lent[first : first+r.count]
	slotSize := uintptr(s.cap) * n.stride
	var memory uintptr
	for ; done < len(lent); done++ {
		dst, src := r.slices(done)
		slot := unsafe.Add(s.at, uintptr(first+done)*slotSize)
		if src.len > s.cap || src.data == slot {
			break
		}
		if dst.data != slot || dst.cap != s.cap {
			if dst.data != nil || lent[done] {
				break
			}
			if src.data == nil {
				continue
			}
			*dst = sliceHeader{slot, 0, s.cap}
			lent[done] = true
		}
		if src.data == nil {
			*dst = sliceHeader{}
			lent[done] = false
			continue
		}
		dst.len = src.len
		size := uintptr(src.len) * n.stride
		memory += size
		copyShort(slot, src.data, size)
	}
	a.memory += int64(memory)
	return done
}

// prepareSlot is for a row at which copyToSlots has stopped. It reports whether it has made the row able to take its
// slot. If not, the row needs a block.
func (a *allocator) prepareSlot(s *slab, n *node, dst, src *sliceHeader, row, rows int) bool {
	outgrown := src.len > s.cap || src.len > 0 && rows > len(s.lent)
	if outgrown && src.len <= maxSlot/int(n.stride) {
		a.growSlab(s, n, rows, max(src.len, s.cap))
	}
	if rows > len(s.lent) {
		return false
	}
	slot := unsafe.Add(s.at, uintptr(row)*uintptr(s.cap)*n.stride)
	if src.data == dst.data || src.data == slot {
		return false
	}
	if s.lent[row] {
		if dst.data == slot && dst.cap == s.cap { // the source is too long for the slot
			*dst = sliceHeader{}
			s.lent[row] = false
		}
		return false
	}
	// A slice that the game has grown keeps its capacity, or the game would grow it again after each rollback.
	if src.len > s.cap || dst.cap > s.cap {
		return false
	}
	a.release(n, unsafe.Pointer(dst))
	return true
}
