package plan

import "unsafe"

// A slice in a column lives in its row's slot of a slab if it can, and otherwise in a block, as any other slice does.

// arrayID names an array in a destination.
type arrayID struct {
	address uintptr
	elem    *node
}

// arraySlabs has a slab for each column of slices in one array.
type arraySlabs struct {
	slabs      []slab
	pass       uint64 // the last pass that used the array
	nextSurvey uint64 // the pass from which the slabs are fitted to the source again
}

// slabsFor returns a slab for each column of slices in all the rows of an array of n.
func (a *allocator) slabsFor(n *node, rows batch) []slab {
	columns := n.columns.slices
	if len(columns) == 0 {
		return nil
	}
	id := arrayID{uintptr(rows.dst), n}
	array := a.arrays[id]
	if array == nil {
		array = &arraySlabs{slabs: make([]slab, len(columns))}
		a.arrays[id] = array
		a.allocated += blockOverhead
	}
	array.pass = a.pass
	surveyDue := a.pass >= array.nextSurvey
	if surveyDue {
		array.nextSurvey = a.pass + surveyPasses
	}
	a.live += blockOverhead
	for i := range columns {
		a.fitSlab(&array.slabs[i], columns[i].node, rows.field(columns[i].offset), surveyDue)
		a.live += array.slabs[i].bytes()
	}
	return array.slabs
}

// sweepArrays forgets the arrays that the game has dropped.
func (a *allocator) sweepArrays() {
	for id, array := range a.arrays {
		if array.pass != a.pass {
			delete(a.arrays, id)
		}
	}
}

// releaseSlots takes back the slots that the rows from one index up to another hold, in the array of n at p. The
// caller clears those rows.
func (a *allocator) releaseSlots(n *node, p unsafe.Pointer, from, to int) {
	if n.columns == nil || from >= to {
		return
	}
	array := a.arrays[arrayID{uintptr(p), n}]
	if array == nil {
		return
	}
	for i, column := range n.columns.slices {
		s := &array.slabs[i]
		for row := from; row < min(to, len(s.lent)); row++ {
			slice := (*sliceHeader)(unsafe.Add(n.at(p, row), column.offset))
			if s.isWhole(slice, s.slot(row)) {
				s.lent[row] = false
			}
		}
	}
}

// copySlices copies a part of a column of slices of flat elements, which begins at the row first.
func (a *allocator) copySlices(n *node, r batch, s *slab, first int) {
	if s.cap == 0 {
		for i := range r.count {
			dst, src := r.slices(i)
			if dst.data != nil || src.data != nil {
				a.copyToBlock(n, dst, src)
			}
		}
		return
	}
	for i := range r.count {
		dst, src := r.slices(i)
		slot := s.slot(first + i)
		switch {
		case s.isWhole(dst, slot) && s.canHold(src, slot):
		case dst.data == nil && src.data == nil:
			continue
		default:
			hasSlot := a.reassignSlot(n, dst, src, s, first+i)
			if !hasSlot {
				a.copyToBlock(n, dst, src)
				continue
			}
		}
		dst.len = src.len
		size := uintptr(src.len) * n.stride
		a.memory += int64(size)
		copyShort(slot, src.data, size)
	}
	// Slots are memory that exists already, so it is early enough to check the limit now.
	a.mustEnter(n, 0)
	a.leave()
}

// reassignSlot is for a row that cannot go on in its slot as it is. It takes the slot back or hands it out, if it can, and
// reports whether the row now has the slot.
func (a *allocator) reassignSlot(n *node, dst, src *sliceHeader, s *slab, row int) bool {
	slot := s.slot(row)
	if s.isWhole(dst, slot) {
		// A slot that the source holds is never written again. Clearing the row saves looking for a block.
		s.lent[row] = s.liesIn(src, slot)
		*dst = sliceHeader{}
		return false
	}
	if s.lent[row] || !s.canHold(src, slot) {
		return false
	}
	// A slice that the game has grown keeps its capacity, or the game would grow it again after each rollback. A block
	// that the source holds too must not be released.
	if dst.cap > s.cap || dst.data == src.data {
		return false
	}
	a.release(n, unsafe.Pointer(dst))
	*dst = sliceHeader{slot, 0, s.cap}
	s.lent[row] = true
	return true
}

func (a *allocator) copyToBlock(n *node, dst, src *sliceHeader) {
	if !a.copyInPlace(n, dst, src) {
		a.copyReference(n, unsafe.Pointer(dst), unsafe.Pointer(src))
	}
}
