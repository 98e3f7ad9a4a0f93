package plan

import (
	"bytes"
	"reflect"
	"unsafe"
)

// MaxPagedLength returns the most elements that a Paged of a type can hold. The schema must have accepted the type.
func MaxPagedLength(elem reflect.Type) int {
	format, _ := pageFormatOf(elem)
	return format.maxLength()
}

// Run returns element i, which is read only, and how many elements its page has from there on.
func (p *Pages) Run(i int) (first Address, count int) {
	t := p.table
	if t == nil || uint(i) >= uint(t.length) {
		panic(IndexError{i, p})
	}
	memory, inPage := t.page(i >> t.shift)
	return Address{t.format.elem.at(memory, i&t.mask)}, inPage - i&t.mask
}

// EditRun is Run for elements that are to be changed.
func (p *Pages) EditRun(i int) (first Address, count int) {
	p.Edit(i)
	return p.Run(i)
}

// Compare calls visit, in rising order, with ranges that cover the elements which both values have and whose memory differs.
// It reads no page that the two share, and reports whether they share all.
func (p *Pages) Compare(other *Pages, visit func(first, end int)) (sharesAll bool) {
	sharesAll = p.Len() == other.Len()
	length := min(p.Len(), other.Len())
	if length == 0 {
		return sharesAll
	}
	t := p.table
	pages := t.format.pagesFor(length)
	theirGroups := other.table.groups[:(pages+fanOut-1)/fanOut]
	for at, theirs := range theirGroups {
		mine := t.groups[at]
		if mine == theirs {
			continue
		}
		sharesAll = false
		for slot := range min(pages-at*fanOut, fanOut) {
			if mine.memory[slot] != theirs.memory[slot] {
				first := (at*fanOut + slot) << t.shift
				t.format.comparePage(mine.memory[slot], theirs.memory[slot], first, min(first+t.mask+1, length), visit)
			}
		}
	}
	return sharesAll
}

// comparedBytes is about how much memory comparePage tells apart.
const comparedBytes = 64

// comparePage is Compare for two pages that hold the elements from first up to end.
func (f *pageFormat) comparePage(a, b unsafe.Pointer, first, end int, visit func(first, end int)) {
	size := int(f.elem.size)
	mine, theirs := bytesAt(a, (end-first)*size), bytesAt(b, (end-first)*size)
	step := max(comparedBytes/size, 1)
	differs := func(i int) bool {
		from, to := (i-first)*size, (min(i+step, end)-first)*size
		return !bytes.Equal(mine[from:to], theirs[from:to])
	}
	for i := first; i < end; i += step {
		start := i
		for i < end && differs(i) {
			i += step
		}
		if i > start {
			visit(start, min(i, end))
		}
	}
}

// ResizeSparse is Resize for a length that may come from the network. The new elements share one group of zero pages, so
// they take neither time nor memory until they are edited. It seals p.
func (p *Pages) ResizeSparse(elem reflect.Type, length int) {
	format, _ := pageFormatOf(elem)
	perGroup := fanOut << format.shift
	firstNew, whole := (p.Len()+perGroup-1)/perGroup, length/perGroup
	if whole > firstNew+1 {
		p.Resize(elem, (firstNew+1)*perGroup)
		p.Seal()
		p.table.repeatLastGroup(whole)
	}
	p.Resize(elem, length)
	p.Seal()
}

// repeatLastGroup grows a sealed table, whose last group is full, to so many groups.
func (t *pageTable) repeatLastGroup(count int) {
	last := len(t.groups) - 1
	t.setGroupCount(count)
	added := make([]int, 0, count-last)
	for at := last + 1; at < count; at++ {
		t.groups[at] = t.groups[last]
		t.tree.levels[0][at] = t.tree.levels[0][last]
		added = append(added, at)
	}
	t.groups[last].holders.Add(int32(len(added)))
	t.length = count * fanOut << t.shift
	t.tree.update(added)
}
