package plan

import (
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// resize gives s count elements that are safe to overwrite. A nil allocator always allocates, here and below.
func (a *allocator) resize(n *node, s *sliceHeader, count int) {
	needsNoMemory := n.stride == 0 || count == 0 && s.cap == 0
	if a == nil || needsNoMemory {
		*s = sliceHeader{n.allocate(count), count, count}
		return
	}
	b := a.claim(n, s.data)
	kept := 0
	if b != nil && s.cap >= count {
		b.cap = s.cap
		kept = min(s.len, count)
		a.releaseAll(n.elem, s.data, count, s.len)
	} else {
		want := max(count, s.cap)
		if b != nil {
			a.releaseAll(n.elem, s.data, 0, s.len)
			want = max(count, 2*s.cap)
		}
		// Keep the capacity that the game grew, or the game would grow the slice again after each rollback. The slack
		// bounds this, because thousands of slices may each have the capacity of one large table.
		if extra := int64(want-2*count) * int64(n.stride); extra > a.slack {
			want = max(2*count, 1)
		} else if extra > 0 {
			a.slack -= extra
		}
		b = a.acquire(n, want)
	}
	a.use(b)
	*s = sliceHeader{b.at, count, b.cap}
	if n.elem.hasReferences {
		// What lies past the old length is left over from removals, and may share memory with anything.
		for i := kept; i < count; i++ {
			n.elem.zero(n.elem.at(b.at, i))
		}
	}
}

// ensureTarget gives the pointer at p a target that is safe to overwrite.
func (a *allocator) ensureTarget(n *node, p *unsafe.Pointer) {
	if a == nil || n.stride == 0 {
		*p = n.allocate(1)
		return
	}
	b := a.claim(n, *p)
	if b == nil {
		b = a.acquire(n, 1)
		n.elem.zero(b.at)
		*p = b.at
	}
	a.use(b)
}

// emptyMap makes the map at p empty and safe to fill.
func (a *allocator) emptyMap(n *node, p *unsafe.Pointer, count int) {
	if a == nil {
		*p = n.allocate(count)
		return
	}
	b := a.claim(n, *p)
	if b != nil {
		a.drain(n, p)
	} else {
		b = a.acquire(n, count)
		*p = b.at
	}
	b.cap = max(b.cap, count)
	a.use(b)
}

// drain releases what the entries of the map at p hold, and clears the map.
func (a *allocator) drain(n *node, p *unsafe.Pointer) {
	m := valueAt(n.typ, unsafe.Pointer(p))
	if n.elem.hasReferences {
		e := n.getScratch()
		e.iter.Reset(m)
		for e.next() {
			a.releaseAll(n.elem, e.valueAt, 0, 1)
		}
		n.putScratch(e)
	}
	m.Clear()
}

// release sets the slice, map or pointer at p to nil, and puts the allocator's blocks in it on the free lists.
func (a *allocator) release(n *node, p unsafe.Pointer) {
	first := (*unsafe.Pointer)(p)
	if *first == nil {
		return
	}
	if a != nil && a.depth < shape.MaxDepth {
		b := a.claim(n, *first)
		if b != nil {
			a.depth++
			switch n.kind {
			case shape.Slice:
				b.cap = (*sliceHeader)(p).cap
				a.releaseAll(n.elem, b.at, 0, (*sliceHeader)(p).len)
			case shape.Pointer:
				a.releaseAll(n.elem, b.at, 0, 1)
			default:
				a.drain(n, first)
			}
			a.depth--
			b.free = true
			a.freeLists[n] = append(a.freeLists[n], b)
		}
	}
	if n.kind == shape.Slice {
		*(*sliceHeader)(p) = sliceHeader{}
	} else {
		*first = nil
	}
}

// releaseAll releases what the elements from one index up to another hold.
func (a *allocator) releaseAll(n *node, array unsafe.Pointer, from, to int) {
	if !n.hasReferences {
		return
	}
	a.releaseSlots(n, array, from, to)
	for i := from; i < to; i++ {
		for j := range n.copies {
			o := &n.copies[j]
			p := unsafe.Add(n.at(array, i), o.offset)
			switch o.code {
			case opSlice, opMap, opPointer:
				a.release(o.node, p)
			case opArray:
				a.releaseAll(o.node, p, 0, o.count)
			}
		}
	}
}

// zero clears every slice, map, pointer and self-saving value in the value at p, without looking at what they hold.
func (n *node) zero(p unsafe.Pointer) {
	if !n.hasReferences {
		return
	}
	for i := range n.copies {
		o := &n.copies[i]
		at := unsafe.Add(p, o.offset)
		switch o.code {
		case opSlice:
			*(*sliceHeader)(at) = sliceHeader{}
		case opMap, opPointer:
			*(*unsafe.Pointer)(at) = nil
		case opOpaque, opPaged:
			valueAt(o.node.typ, at).SetZero()
		case opArray:
			for j := range o.count {
				o.node.zero(o.node.at(at, j))
			}
		}
	}
}
