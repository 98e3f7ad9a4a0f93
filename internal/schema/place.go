package schema

import "unsafe"

// Place is a value that is copied to again and again. It remembers what was allocated for it.
type Place struct {
	plan   *plan
	at     unsafe.Pointer
	ledger *ledger
	filled []filled // the slices of a shallow value
	pass   uint64   // of the ledger, which left them so
}

// filled is a slice as the last pass left it, and so one of the ledger's own.
type filled struct {
	offset uintptr
	header sliceHeader
	memory []byte // of the elements
}

// Place returns the place of v.
func (t *Type[T]) Place(v *T) Place { return Place{plan: &t.plan, at: unsafe.Pointer(v)} }

// CopyFrom is Copy from a place of the same type.
func (p *Place) CopyFrom(src *Place) {
	if p.plan != src.plan {
		panic("schema: a copy between places of two types")
	}
	if len(p.filled) == 0 || p.pass != p.ledger.pass {
		p.copyAnew(src)
		return
	}
	for i := range p.filled {
		f := &p.filled[i]
		from := (*sliceHeader)(unsafe.Add(src.at, f.offset))
		if *(*sliceHeader)(unsafe.Add(p.at, f.offset)) != f.header || !f.takes(from) {
			p.copyAnew(src)
			return
		}
		copy(f.memory, bytesAt(from.data, len(f.memory)))
	}
	if rest := p.plan.shortcuts.rest; rest != nil {
		p.ledger.copy(rest, p.at, src.at, 1)
	}
}

// takes reports whether only the elements need copying: the two are alike in length and in being nil, and share no memory.
func (f *filled) takes(from *sliceHeader) bool {
	if len(f.memory) > 0 {
		return from.len == f.header.len && from.data != f.header.data
	}
	return from.len == f.header.len && (from.data == nil) == (f.header.data == nil) && (from.data != f.header.data || from.cap == 0)
}

func (p *Place) copyAnew(src *Place) {
	p.filled = p.filled[:0]
	if p.ledger = p.plan.copyRoot(p.ledger, p.at, src.at); p.ledger == nil || p.at == src.at {
		return
	}
	p.pass = p.ledger.pass
	for _, o := range p.plan.shortcuts.slices {
		header := *(*sliceHeader)(unsafe.Add(p.at, o.offset))
		p.filled = append(p.filled, filled{o.offset, header, bytesAt(header.data, header.len*int(o.node.stride))})
	}
}
