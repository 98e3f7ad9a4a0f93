package plan

import (
	"reflect"
	"unsafe"
)

// Place is a value that is copied to again and again. It remembers the value's allocator and slices, so that a copy of
// a shallow value needs no lookup.
type Place struct {
	plan      *untypedPlan
	at        unsafe.Pointer
	allocator *allocator
	slices    []ownedSlice // of a shallow value
	pass      uint64       // the allocator's pass when slices was recorded
}

// ownedSlice is a slice as the last pass left it. While its header is unchanged, its memory is the allocator's.
type ownedSlice struct {
	offset uintptr
	header sliceHeader
	memory []byte // of the elements
}

// Place returns the place of v.
func (t *Plan[T]) Place(v *T) Place { return Place{plan: &t.untypedPlan, at: unsafe.Pointer(v)} }

// ShareConstAndPages copies those parts of another place that a copy shares, which costs next to nothing.
func (p *Place) ShareConstAndPages(src *Place) {
	var shared []reflect.Value
	p.plan.root.eachTagged(src.at, constField, func(v reflect.Value) { shared = append(shared, v) })
	p.plan.root.eachTagged(p.at, constField, func(v reflect.Value) {
		v.Set(shared[0])
		shared = shared[1:]
	})
	for _, f := range p.plan.paged {
		f.in(p.at).CopyFrom(f.in(src.at))
	}
}

// CopyFrom is Copy from a place of the same type.
func (p *Place) CopyFrom(src *Place) {
	if p.plan != src.plan {
		panic("schema: a copy between places of two types")
	}
	if len(p.slices) == 0 || p.pass != p.allocator.pass {
		p.copyAndRecord(src)
		return
	}
	for i := range p.slices {
		f := &p.slices[i]
		from := (*sliceHeader)(unsafe.Add(src.at, f.offset))
		if *(*sliceHeader)(unsafe.Add(p.at, f.offset)) != f.header || !f.canCopyElements(from) {
			p.copyAndRecord(src)
			return
		}
		copy(f.memory, bytesAt(from.data, len(f.memory)))
	}
	if rest := p.plan.shortcuts.rest; rest != nil {
		p.allocator.copy(rest, p.at, src.at, 1)
	}
}

// canCopyElements reports whether copying the elements is enough: the slices agree in length and in being nil, and share
// no memory.
func (f *ownedSlice) canCopyElements(from *sliceHeader) bool {
	if from.len != f.header.len {
		return false
	}
	separate := from.data != f.header.data
	if len(f.memory) > 0 {
		return separate
	}
	sameNilness := (from.data == nil) == (f.header.data == nil)
	return sameNilness && (separate || from.cap == 0)
}

// copyAndRecord copies in the general way, and records the slices that this leaves.
func (p *Place) copyAndRecord(src *Place) {
	p.slices = p.slices[:0]
	p.allocator = p.plan.copyRoot(p.allocator, p.at, src.at)
	if p.allocator == nil || p.at == src.at {
		return
	}
	p.pass = p.allocator.pass
	for _, o := range p.plan.shortcuts.slices {
		header := *(*sliceHeader)(unsafe.Add(p.at, o.offset))
		memory := bytesAt(header.data, header.len*int(o.node.stride))
		p.slices = append(p.slices, ownedSlice{o.offset, header, memory})
	}
}
