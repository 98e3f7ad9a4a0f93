package plan

import (
	"sort"
	"unsafe"
)

// Frozen is the encoding that a value had at one moment, to be read in pieces while the value goes on changing. It shares
// the value's pages, so making it costs only what lies outside them. The zero value is empty.
type Frozen struct {
	outside []byte // the encoding without the elements of the Paged fields
	held    []heldPages
	paged   int // bytes in those elements
	scratch []byte
}

// heldPages is the elements of one Paged.
type heldPages struct {
	pages      *Pages
	start, end int // in the whole encoding
	after      int // the offset of what follows them, in Frozen.outside
}

// Freeze makes f hold a prefix and then the encoding of v. It reuses f's memory, and panics on a value past the limits.
func (t *Plan[T]) Freeze(f *Frozen, prefix []byte, v *T) { t.freeze(f, prefix, unsafe.Pointer(v)) }

func (p *untypedPlan) freeze(f *Frozen, prefix []byte, v unsafe.Pointer) {
	f.Release()
	e := encoder{buf: append(f.outside, prefix...), name: p.name, flushed: -int64(len(prefix)), frozen: f}
	e.encode(p.root, v, 1)
	e.checkSize(0)
	f.outside = e.buf
}

// hold adds the elements of a Paged, which follow so many bytes from outside the pages.
func (f *Frozen) hold(offset int, p *Pages) {
	h := heldPages{pages: new(Pages), start: offset + f.paged, after: offset}
	h.pages.CopyFrom(p)
	f.paged += p.table.length * p.table.format.elem.minSize
	h.end = offset + f.paged
	f.held = append(f.held, h)
}

// Release makes f empty, so that the value can reuse the pages that f shared.
func (f *Frozen) Release() {
	for _, h := range f.held {
		h.pages.Clear()
	}
	f.outside, f.held, f.paged = f.outside[:0], nil, 0
}

// Len returns the number of bytes.
func (f *Frozen) Len() int { return len(f.outside) + f.paged }

// AppendRange appends the bytes from one offset up to another.
func (f *Frozen) AppendRange(b []byte, from, end int) []byte {
	next := sort.Search(len(f.held), func(i int) bool { return f.held[i].end > from })
	for _, h := range f.held[next:] {
		if from < h.start {
			stop := min(end, h.start)
			paged := h.start - h.after
			b = append(b, f.outside[from-paged:stop-paged]...)
			from = stop
		}
		if from == end {
			return b
		}
		stop := min(end, h.end)
		b = f.appendElements(b, h.pages.table, from-h.start, stop-h.start)
		from = stop
		if from == end {
			return b
		}
	}
	return append(b, f.outside[from-f.paged:end-f.paged]...)
}

func (f *Frozen) appendElements(b []byte, t *pageTable, from, end int) []byte {
	pageSize := t.format.elem.minSize << t.shift
	for from < end {
		rest := t.encoding(from/pageSize, &f.scratch)[from%pageSize:]
		rest = rest[:min(len(rest), end-from)]
		b = append(b, rest...)
		from += len(rest)
	}
	return b
}
