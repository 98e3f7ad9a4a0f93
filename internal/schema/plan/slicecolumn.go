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
	for i := 0; i < r.count; {
		i = a.copyToSlots(n, r, s, first, i)
		if i == r.count {
			break
		}
		dst, src := r.slices(i)
		prepared := a.prepareSlot(n, dst, src, s, first+i)
		if !prepared {
			a.copyToBlock(n, dst, src)
			i++
		}
	}
	// Slots are memory that exists already, so it is early enough to check the limit now.
	a.mustEnter(n, 0)
	a.leave()
}

// copyToSlots is the tight loop of copySlices. From the index i on, it copies the rows that hold their slots or are nil,
// and whose sources fit or are nil. It returns the index at which it stopped.
func (a *allocator) copyToSlots(n *node, r batch, s *slab, first, i int) int {
	lent := s.lent[first : first+r.count]
	var memory uintptr
	for ; i < len(lent); i++ {
		dst, src := r.slices(i)
		slot := s.slot(first + i)
		if !s.canHold(src, slot) {
			break
		}
		if !s.isWhole(dst, slot) {
			if dst.data != nil || lent[i] {
				break
			}
			if src.data == nil {
				continue
			}
			*dst = sliceHeader{slot, 0, s.cap}
			lent[i] = true
		}
		if src.data == nil {
			*dst = sliceHeader{}
			lent[i] = false
			continue
		}
		dst.len = src.len
		size := uintptr(src.len) * n.stride
		memory += size
		copyShort(slot, src.data, size)
	}
	a.memory += int64(memory)
	return i
}

// prepareSlot is for a row at which copyToSlots has stopped. It reports whether it has made the row able to take its
// slot. If not, the row needs a block.
func (a *allocator) prepareSlot(n *node, dst, src *sliceHeader, s *slab, row int) bool {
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
	if dst.data == src.data { // a block that the source holds too must not be released
		return false
	}
	a.release(n, unsafe.Pointer(dst))
	return true
}

func (a *allocator) copyToBlock(n *node, dst, src *sliceHeader) {
	if !a.copyInPlace(n, dst, src) {
		a.copyReference(n, unsafe.Pointer(dst), unsafe.Pointer(src))
	}
}
