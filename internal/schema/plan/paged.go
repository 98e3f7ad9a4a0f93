package plan

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unsafe"
)

// pagedField is one kernel.Paged in a value.
type pagedField struct {
	path   string // from the root, such as Layers[2].Cells
	offset uintptr
}

// appendPagedFields appends each Paged in a value of n, which lies at a path and an offset.
func (n *node) appendPagedFields(found []pagedField, path string, offset uintptr) []pagedField {
	if !n.hasPages {
		return found
	}
	if n.pages != nil {
		return append(found, pagedField{strings.TrimPrefix(path, "."), offset})
	}
	for i := range n.length {
		found = n.elem.appendPagedFields(found, fmt.Sprintf("%s[%d]", path, i), offset+uintptr(i)*n.elem.size)
	}
	for _, f := range n.fields {
		if f.role == savedField {
			found = f.node.appendPagedFields(found, path+"."+f.name, offset+f.offset)
		}
	}
	return found
}

func (f pagedField) in(value unsafe.Pointer) *Pages { return (*Pages)(unsafe.Add(value, f.offset)) }

// HasPages reports whether T has a Paged field.
func (t *Plan[T]) HasPages() bool { return len(t.paged) > 0 }

// PagedPath returns the path of one of T's Paged fields, or "" if it has none.
func (t *Plan[T]) PagedPath() string {
	if len(t.paged) == 0 {
		return ""
	}
	return strings.TrimSuffix(t.name+"."+t.paged[0].path, ".")
}

// Seal closes the open pages of the value, so that copies of it share them and its hash costs nothing more for them.
func (p *Place) Seal() {
	for _, f := range p.plan.paged {
		f.in(p.at).Seal()
	}
}

// Seal is [Place.Seal].
func (t *Plan[T]) Seal(v *T) {
	place := t.Place(v)
	place.Seal()
}

// ReleasePages empties each Paged of a value that is about to be dropped.
func (p *Place) ReleasePages() {
	for _, f := range p.plan.paged {
		f.in(p.at).Clear()
	}
}

// PageUse says what the Paged fields of a value amount to.
type PageUse struct {
	Encoded int // bytes in the encodings of their elements
	Edited  int // bytes of memory that a copy made after the last seal does not share with one made before it
}

// PageUse measures the Paged fields of v.
func (t *Plan[T]) PageUse(v *T) PageUse { return t.pageUse(unsafe.Pointer(v)) }

func (p *untypedPlan) pageUse(v unsafe.Pointer) (use PageUse) {
	const perGroup = 18 // bytes of a table, on a 64-bit platform
	for _, f := range p.paged {
		if t := f.in(v).table; t != nil {
			use.Encoded += t.length * t.format.elem.minSize
			use.Edited += t.lastSeal*t.format.bytes + len(t.groups)*perGroup
		}
	}
	return use
}

// StaleWrite is a page that was written after its hash was taken.
type StaleWrite struct {
	Path        string // of the Paged
	First, Last int    // the elements in the page
}

func (w *StaleWrite) Error() string {
	where := fmt.Sprintf("one of %[1]s[%[2]d] to %[1]s[%[3]d]", w.Path, w.First, w.Last)
	if w.First == w.Last {
		where = fmt.Sprintf("%s[%d]", w.Path, w.First)
	}
	return where + " was written through a pointer from Peek, or one from an Edit that was no longer good, so hashes and " +
		"snapshots miss the write; call Edit again in each callback, and after each Mark or Resize"
}

// FindStaleWrite compares the cached hash of each page in v with a fresh one. It returns nil if all agree.
func (t *Plan[T]) FindStaleWrite(v *T) *StaleWrite { return t.findStaleWrite(unsafe.Pointer(v)) }

func (p *untypedPlan) findStaleWrite(v unsafe.Pointer) *StaleWrite {
	for _, f := range p.paged {
		t := f.in(v).table
		if t == nil {
			continue
		}
		if index, found := t.firstStale(); found {
			_, count := t.page(index)
			return &StaleWrite{Path: f.path, First: index << t.shift, Last: index<<t.shift + count - 1}
		}
	}
	return nil
}

// paged writes a kernel.Paged. Only a plain encoding has the elements themselves.
func (e *encoder) paged(n *node, p *Pages) {
	length := p.Len()
	if length == 0 {
		e.buf = append(e.buf, 0)
		return
	}
	e.mustEnter(n, length)
	e.count(length, n.elem.minSize)
	t, size := p.table, int64(length)*int64(n.elem.minSize)
	switch {
	case e.sizeOnly:
		e.skipped += size
	case e.digest != nil:
		e.buf = binary.LittleEndian.AppendUint64(e.buf, t.root())
		e.skipped += size - 8
	case e.frozen != nil:
		e.frozen.hold(len(e.buf), p)
		e.skipped += size
	default:
		e.grow(int(size))
		for index := range t.pageCount() {
			memory, count := t.page(index)
			e.encode(n.elem, memory, count)
		}
	}
	e.leave()
}

// paged reads a kernel.Paged. The elements may be left for later.
func (d *decoder) paged(n *node, p *Pages) {
	length := d.ElementCount(n.kind, n.elem.minSize)
	if !d.tryEnter(n, length) {
		return
	}
	job := fill{node: n, pages: p, length: length, rest: d.Take(length * n.elem.minSize)}
	d.leave()
	if d.Err() != nil {
		return
	}
	if d.filling != nil {
		d.filling.jobs = append(d.filling.jobs, job)
	} else if err := job.work(len(job.rest)); err != nil {
		d.Fail(err)
	}
}
