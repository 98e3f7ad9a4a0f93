package plan

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Pages is the contents of a kernel.Paged. The zero value is empty.
//
// The elements lie in pages, which copies share. A page is closed, and never written, unless this value has opened it: the
// first Edit after a Seal moves the page to memory of its own. It does so even if nothing shares the page, so that what a
// pointer from Peek shows does not depend on which snapshots a peer happens to hold.
type Pages struct{ table *pageTable }

// IndexError is what a Paged panics with, given an index that it does not have.
type IndexError struct {
	index int
	pages *Pages
}

func (e IndexError) Error() string {
	return fmt.Sprintf("kernel: index %d is out of range in a Paged of length %d", e.index, e.pages.Len())
}

// Len returns the number of elements.
func (p *Pages) Len() int {
	if p.table == nil {
		return 0
	}
	return p.table.length
}

// Element returns element i, which is read only. T must be the type that p was resized for.
func Element[T any](p *Pages, i int) *T {
	t := p.table
	if t == nil || uint(i) >= uint(t.length) {
		panic(IndexError{i, p})
	}
	// A multiplication and constant shifts are quicker than a shift by a variable.
	at := i * t.scale
	memory := t.groups[at>>(pageBits+fanOutBits)].memory[at>>pageBits&(fanOut-1)]
	return (*T)(unsafe.Add(memory, uintptr(i&t.mask)*unsafe.Sizeof(*(*T)(nil))))
}

// Edit opens the page of element i, and returns that element.
func (p *Pages) Edit(i int) Address {
	t := p.table
	if t == nil || uint(i) >= uint(t.length) {
		panic(IndexError{i, p})
	}
	if t.home != p {
		t = p.own()
	}
	return Address{t.format.elem.at(t.open(i*t.scale>>pageBits), i&t.mask)}
}

// Resize sets the number of elements, which have the given type. New ones are zero. It panics on a type or a length that
// cannot be saved.
func (p *Pages) Resize(elem reflect.Type, length int) {
	if length == p.Len() {
		return
	}
	if p.table == nil {
		format, err := pageFormatOf(elem)
		if err != nil {
			panic(fmt.Errorf("kernel: %w", err))
		}
		p.table = newPageTable(p, format)
	}
	if length < 0 {
		panic(fmt.Errorf("kernel: Resize of a Paged to the negative length %d", length))
	}
	if most := p.table.format.maxLength(); length > most {
		panic(fmt.Errorf("kernel: a Paged of %d elements %w, or too much memory; it can hold %d of this type", length, shape.ErrLarge, most))
	}
	p.own().resize(length)
}

// CopyFrom makes p equal to src, which has the same type of element and is not changed. They share the closed pages.
func (p *Pages) CopyFrom(src *Pages) {
	if p == src {
		return
	}
	from := src.table
	if p.table != nil && (p.table.home != p || p.table == from) {
		p.table = nil // The game has assigned one value from another, so this table is not only p's.
	}
	if from == nil {
		p.Clear()
		return
	}
	if p.table == nil {
		p.table = &pageTable{home: p, pool: from.pool}
	}
	p.table.copyFrom(from)
}

// Swap exchanges the contents of two values.
func (p *Pages) Swap(other *Pages) {
	mine, theirs := p.own(), other.own()
	p.table, other.table = theirs, mine
	if theirs != nil {
		theirs.home = p
	}
	if mine != nil {
		mine.home = other
	}
}

// Clear makes p empty. A value that is about to be dropped calls it, so that the copies can reuse the pages that they shared.
func (p *Pages) Clear() {
	if t := p.table; t != nil && t.home == p {
		t.resize(0)
		t.seal()
	} else {
		p.table = nil
	}
}

// Seal hashes and closes the open pages. No pointer from Edit may be written through afterwards.
func (p *Pages) Seal() {
	if t := p.own(); t != nil {
		t.seal()
	}
}

// own returns p's table. If the game has assigned p from another value, p first gets a table of its own. Otherwise a
// rollback would overwrite that other value too.
func (p *Pages) own() *pageTable {
	if t := p.table; t != nil && t.home != p {
		p.CopyFrom(&Pages{t})
	}
	return p.table
}
