package plan

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Copy makes dst a deep copy of src, down to which slices and maps are nil. It leaves dst's scratch alone and shares
// src's const data. It reuses dst's memory as the package comment describes, and panics on a value past the limits.
func (t *Plan[T]) Copy(dst, src *T) {
	if t.root.plain {
		*dst = *src
	} else {
		t.copyRoot(nil, unsafe.Pointer(dst), unsafe.Pointer(src))
	}
}

// copyRoot returns the destination's allocator, if it needs one. A caller that has the allocator passes it, and saves
// the lookup.
func (p *untypedPlan) copyRoot(a *allocator, dst, src unsafe.Pointer) *allocator {
	n := p.root
	switch {
	case dst == src:
	case !n.hasReferences || n.size == 0:
		new(allocator).copy(n, dst, src, 1)
	default:
		if a == nil {
			a = p.allocators.begin(dst)
		} else {
			a.restart()
		}
		a.copy(n, dst, src, 1)
		a.end()
	}
	return a
}

// copy copies count values of n.
func (a *allocator) copy(n *node, dst, src unsafe.Pointer, count int) {
	if n.flat {
		size := count * int(n.size)
		copy(bytesAt(dst, size), bytesAt(src, size))
		return
	}
	if a.suitsColumns(n, count) {
		a.copyColumns(n, dst, src, count)
		return
	}
	for i := range count {
		base := uintptr(i) * n.size
		for j := range n.copies {
			o := &n.copies[j]
			d, s := unsafe.Add(dst, base+o.offset), unsafe.Add(src, base+o.offset)
			switch o.code {
			case opBytes:
				copy(bytesAt(d, o.count), bytesAt(s, o.count))
			case opString:
				*(*string)(d) = *(*string)(s)
			case opArray:
				a.copy(o.node, d, s, o.count)
			case opConst:
				assign(o.typ, d, s)
			case opOpaque:
				a.copyOpaque(o.node, d, s)
			case opPaged:
				(*Pages)(d).CopyFrom((*Pages)(s))
			case opSlice:
				if !a.copyInPlace(o.node, (*sliceHeader)(d), (*sliceHeader)(s)) {
					a.copyReference(o.node, d, s)
				}
			default:
				a.copyReference(o.node, d, s)
			}
		}
	}
}

// assign copies a value of typ as Go's assignment does.
func assign(typ reflect.Type, dst, src unsafe.Pointer) {
	switch typ.Kind() {
	case reflect.Pointer, reflect.Map:
		*(*unsafe.Pointer)(dst) = *(*unsafe.Pointer)(src)
	case reflect.Slice:
		*(*sliceHeader)(dst) = *(*sliceHeader)(src)
	default:
		valueAt(typ, dst).Set(valueAt(typ, src))
	}
}

func (a *allocator) copyOpaque(n *node, dst, src unsafe.Pointer) {
	if n.savedAs != nil {
		a.copySavedAs(n, dst, src)
		return
	}
	a.saved = n.saver(src).AppendState(a.saved[:0])
	err := a.load(n, dst, func() error { return n.saver(dst).LoadState(a.saved) })
	if err != nil {
		panic(fmt.Errorf("%s: LoadState refused what AppendState wrote: %w", n.path, err))
	}
}

// copyInPlace is the fast path for a slice of flat elements that has the same length and block as on the last pass. It
// reports whether it applied.
func (a *allocator) copyInPlace(n *node, dst, src *sliceHeader) bool {
	if !n.elem.flat || dst.len != src.len {
		return false
	}
	if src.len == 0 || dst.data == src.data {
		return false
	}
	b := a.last.next
	if b == nil || b.at != dst.data || !a.mayUse(b, n) {
		return false
	}
	size := src.len * int(n.stride)
	a.memory += int64(size)
	if a.memory > maxMemory || a.depth >= shape.MaxDepth {
		return false // copyReference reports the limit
	}
	b.pass = a.pass
	b.cap = dst.cap
	a.last = b
	a.live += b.bytes()
	copy(bytesAt(dst.data, size), bytesAt(src.data, size))
	return true
}

// copyReference copies a slice, map or pointer. The first word of each is the address of its contents.
func (a *allocator) copyReference(n *node, dst, src unsafe.Pointer) {
	to, from := (*unsafe.Pointer)(dst), *(*unsafe.Pointer)(src)
	if from == nil {
		a.release(n, dst)
		return
	}
	if *to == from {
		n.zero(dst) // one is a shallow copy of the other, so dst needs memory of its own
	}
	switch n.kind {
	case shape.Slice:
		count := (*sliceHeader)(src).len
		a.mustEnter(n, count)
		a.resize(n, (*sliceHeader)(dst), count)
		a.copyElements(n.elem, (*sliceHeader)(dst), from)
	case shape.Pointer:
		a.mustEnter(n, 1)
		a.ensureTarget(n, to)
		a.copy(n.elem, *to, from, 1)
	default:
		source := valueAt(n.typ, src)
		a.mustEnter(n, source.Len())
		a.emptyMap(n, to, source.Len())
		a.copyEntries(n, valueAt(n.typ, dst), source)
	}
	a.leave()
}

// copyElements fills a slice of n. A slice that has been long enough for columns stays with them down to half that
// length, or one whose length wavers there would lose its slots again and again.
func (a *allocator) copyElements(n *node, dst *sliceHeader, src unsafe.Pointer) {
	if a.suitsColumns(n, min(dst.cap, 2*dst.len)) {
		a.copyColumns(n, dst.data, src, dst.len)
	} else {
		a.copy(n, dst.data, src, dst.len)
	}
}

func (a *allocator) copyEntries(n *node, dst, src reflect.Value) {
	e := n.getScratch()
	a.maps++
	e.iter.Reset(src)
	for e.next() {
		if n.elem.plain {
			dst.SetMapIndex(e.key, e.value)
			continue
		}
		n.elem.zero(e.builtAt)
		a.copy(n.elem, e.builtAt, e.valueAt, 1)
		dst.SetMapIndex(e.key, e.built)
	}
	a.maps--
	n.putScratch(e)
}
