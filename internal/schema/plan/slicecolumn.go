package plan

import (
	"slices"
	"unsafe"
)

// A slice in a column lives in its row's slot of a slab if it can, and otherwise in a block. The allocator remembers the
// block that each row had on the last pass. That is only a hint: the block is used if the slice still holds it. A short
// slice that becomes nil leaves its block parked at the hint, to take it back later without a lookup.

// maxParked is the most bytes in a parked block. A larger one goes to the free list, where any row can take it.
const maxParked = 512

// arrayID names an array in a destination.
type arrayID struct {
	address uintptr
	elem    *node
}

// arrayMemory is the memory of the columns of slices in one array.
type arrayMemory struct {
	columns []columnMemory
	pass    uint64 // the last pass that used it
}

type columnMemory struct {
	slab  slab
	hints []*block // a block or nil for each row; those of rows that have gone lie in the spare capacity
}

// columnMemories returns the memory of each column of slices in the array of count values of n at dst.
func (a *allocator) columnMemories(n *node, dst unsafe.Pointer, count int) []columnMemory {
	if len(n.columns.slices) == 0 {
		return nil
	}
	id := arrayID{uintptr(dst), n}
	array := a.arrays[id]
	if array == nil {
		array = &arrayMemory{columns: make([]columnMemory, len(n.columns.slices))}
		a.arrays[id] = array
	}
	array.pass = a.pass
	for i := range array.columns {
		c := &array.columns[i]
		c.hints = slices.Grow(c.hints[:0], count)[:count]
	}
	return array.columns
}

// sweepArrays forgets the arrays that the game has dropped, and the hints that would keep a dropped block alive.
func (a *allocator) sweepArrays() {
	for id, array := range a.arrays {
		if array.pass != a.pass {
			delete(a.arrays, id)
			continue
		}
		for _, c := range array.columns {
			hints := c.hints[:cap(c.hints)]
			for i, b := range hints {
				if b != nil && b.pass != a.pass {
					hints[i] = nil
				}
			}
		}
	}
}

// copySlices copies a part of a column of slices of flat elements, which begins at the row first.
func (a *allocator) copySlices(n *node, r batch, c *columnMemory, first int) {
	for i := 0; i < r.count; {
		i += a.copyToSlots(&c.slab, n, r.from(i), first+i)
		if i == r.count {
			break
		}
		dst, src := r.slices(i)
		if !a.prepareSlot(&c.slab, n, dst, src, first+i, len(c.hints)) {
			a.copyToBlock(n, dst, src, &c.hints[first+i])
			i++
		}
	}
	// Slots and hinted blocks are memory that exists already, so it is early enough to check the limit now.
	a.mustEnter(n, 0)
	a.leave()
}

// copyToBlock copies a slice into the block of its hint, or else into one that becomes the hint.
func (a *allocator) copyToBlock(n *node, dst, src *sliceHeader, hint **block) {
	b := *hint
	if b == nil || !a.fits(b, n, dst, src) {
		a.copyUnhinted(n, dst, src, hint)
		return
	}
	b.pass = a.pass
	a.live += b.bytes()
	b.parked = src.data == nil
	if b.parked {
		*dst = sliceHeader{}
		return
	}
	*dst = sliceHeader{b.at, src.len, b.cap}
	size := uintptr(src.len) * n.stride
	a.memory += int64(size)
	copyShort(b.at, src.data, size)
}

// fits reports whether dst can become a copy of src with the block b, or be nil and leave b parked.
func (a *allocator) fits(b *block, n *node, dst, src *sliceHeader) bool {
	if b.node != n || b.free || b.pass == a.pass || b.cap < src.len || b.at == src.data {
		return false
	}
	if b.parked {
		return dst.cap == 0
	}
	held := dst.data == b.at && dst.cap == b.cap
	return held && (uintptr(b.cap)*n.stride <= maxParked || src.data != nil)
}

// copyUnhinted copies a slice in the general way, and makes the block that this uses the new hint.
func (a *allocator) copyUnhinted(n *node, dst, src *sliceHeader, hint **block) {
	if dst.data == nil && src.data == nil {
		return
	}
	if b := *hint; b != nil && b.parked && b.pass != a.pass {
		a.putFree(b)
	}
	// The blocks of a column stay out of the chain of predictions, which they would only break.
	last := a.last
	a.last = a.aside
	a.copyReference(n, unsafe.Pointer(dst), unsafe.Pointer(src))
	*hint = a.aside.next
	a.aside.next = nil
	a.last = last
}
