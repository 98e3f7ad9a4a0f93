package plan

import (
	"math/bits"
	"slices"
	"unsafe"
)

// pageTable is one value's view of the pages. A copy costs one comparison for each group, which is a thousandth of the data.
type pageTable struct {
	// What a read needs comes first.
	length int
	scale  int // an index times this, shifted by pageBits, is its page
	mask   int
	groups []*pageGroup

	format *pageFormat
	shift  uint
	pool   *pagePool
	home   *Pages // the value that the table belongs to

	// A group with an open page is held by this table alone, and so is that page.
	openPages  []uint16     // by group, a bit for each page
	openGroups []int        // those with an open page
	replaced   []*pageGroup // by the open ones; they are held until the seal, so that a pointer from Peek stays readable

	tree      hashTree
	lastSeal  int    // how many pages the last seal closed
	encodings []byte // scratch for one page
}

func newPageTable(home *Pages, format *pageFormat) *pageTable {
	t := &pageTable{home: home, pool: new(pagePool)}
	t.setFormat(format)
	return t
}

func (t *pageTable) setFormat(format *pageFormat) {
	t.format, t.shift = format, format.shift
	t.scale, t.mask = 1<<(pageBits-format.shift), 1<<format.shift-1
}

func (t *pageTable) pageCount() int { return t.format.pagesFor(t.length) }

// page returns a page's memory, and how many elements it has.
func (t *pageTable) page(index int) (memory unsafe.Pointer, count int) {
	return t.groups[index/fanOut].memory[index%fanOut], min(t.length-index<<t.shift, t.mask+1)
}

// encoding returns the encoding of a page. It is the page's own memory if it can be, and otherwise that of scratch.
func (t *pageTable) encoding(index int, scratch *[]byte) []byte {
	memory, count := t.page(index)
	elem := t.format.elem
	if elem.raw {
		return bytesAt(memory, count*elem.minSize)
	}
	e := encoder{buf: (*scratch)[:0]}
	e.encode(elem, memory, count)
	*scratch = e.buf
	return e.buf
}

func (t *pageTable) isOpen(index int) bool { return t.openPages[index/fanOut]&(1<<(index%fanOut)) != 0 }

// open returns the memory of a page, which may then be written. A page that the table lacks begins as zeros.
func (t *pageTable) open(index int) unsafe.Pointer {
	at, slot := index>>fanOutBits, index&(fanOut-1)
	if t.openPages[at]&(1<<slot) != 0 {
		return t.groups[at].memory[slot]
	}
	if t.openPages[at] == 0 {
		t.openGroup(at)
	}
	t.openPages[at] |= 1 << slot
	return t.movePage(t.groups[at], slot)
}

func (t *pageTable) openGroup(at int) {
	t.openGroups = append(t.openGroups, at)
	closed := t.groups[at]
	if closed == nil {
		t.groups[at] = t.pool.newGroup()
		return
	}
	t.replaced = append(t.replaced, closed)
	t.groups[at] = t.pool.copyGroup(closed)
}

// movePage gives an open group a copy of one of its pages.
func (t *pageTable) movePage(g *pageGroup, slot int) unsafe.Pointer {
	size := t.format.bytes
	page := t.pool.newPage(size)
	if from := g.memory[slot]; from != nil {
		copy(bytesAt(page.memory, size), bytesAt(from, size))
	} else {
		clear(bytesAt(page.memory, size))
	}
	t.pool.setPage(g, slot, page)
	return page.memory
}

// seal hashes and closes the open pages.
func (t *pageTable) seal() {
	if len(t.openGroups)+len(t.replaced) == 0 {
		return
	}
	t.rehash()
	t.lastSeal = 0
	for _, at := range t.openGroups {
		t.lastSeal += bits.OnesCount16(t.openPages[at])
	}
	t.forgetOpen()
	t.pool.countSeal()
}

func (t *pageTable) forgetOpen() {
	for _, at := range t.openGroups {
		t.openPages[at] = 0
	}
	t.openGroups = t.openGroups[:0]
	for _, g := range t.replaced {
		t.pool.dropGroup(g)
	}
	clear(t.replaced)
	t.replaced = t.replaced[:0]
}

// resize keeps the memory past the last element zero, so that growing need not clear it.
func (t *pageTable) resize(length int) {
	if length == t.length {
		return
	}
	before, after := t.pageCount(), t.format.pagesFor(length)
	t.setGroupCount((after + fanOut - 1) / fanOut)
	// The last page that stays is opened in any case, since the hashes above it change.
	for index := max(min(before, after)-1, 0); index < after; index++ {
		t.open(index)
	}
	shrinks := length < t.length
	t.length = length
	if shrinks && length > 0 {
		t.clearAfter(after - 1)
	}
}

// clearAfter removes all that lies past the last element, which is in an open page.
func (t *pageTable) clearAfter(last int) {
	memory, count := t.page(last)
	clear(bytesAt(memory, t.format.bytes)[count*int(t.format.elem.size):])
	at := last / fanOut
	for slot := last%fanOut + 1; slot < fanOut; slot++ {
		t.pool.setPage(t.groups[at], slot, sparePage{})
		t.openPages[at] &^= 1 << slot
	}
}

// setGroupCount drops groups from the end, or adds nil ones.
func (t *pageTable) setGroupCount(count int) {
	if count == len(t.groups) {
		return
	}
	if count < len(t.groups) {
		for _, g := range t.groups[count:] {
			t.pool.dropGroup(g)
		}
		t.openGroups = slices.DeleteFunc(t.openGroups, func(at int) bool { return at >= count })
	}
	t.groups = resized(t.groups, count)
	t.openPages = resized(t.openPages, count)
	t.tree.resize(count)
}

// resized returns s with another length. What lies past its length is zero, before and after.
func resized[T any](s []T, length int) []T {
	if length <= len(s) {
		clear(s[length:])
		return s[:length]
	}
	return slices.Grow(s, length-len(s))[:length]
}

// copyFrom shares the closed groups of another table, and copies its open pages, which may still be written.
func (t *pageTable) copyFrom(src *pageTable) {
	t.forgetOpen()
	t.setGroupCount(len(src.groups))
	own := t.groups[:len(src.groups)]
	for at, g := range src.groups {
		if old := own[at]; old != g && src.openPages[at] == 0 {
			g.holders.Add(1)
			own[at] = g
			t.drop(old)
		}
	}
	t.length, t.lastSeal = src.length, src.lastSeal
	t.setFormat(src.format)
	t.tree.copyFrom(&src.tree)
	for _, at := range src.openGroups {
		t.drop(own[at])
		own[at] = t.pool.copyGroup(src.groups[at])
		for open := src.openPages[at]; open != 0; open &= open - 1 {
			t.movePage(own[at], bits.TrailingZeros16(open))
		}
		t.openPages[at] = src.openPages[at]
	}
	t.openGroups = append(t.openGroups, src.openGroups...)
	// One pool serves all that share pages. Otherwise the one that edits would allocate, and the others collect spares.
	t.pool = src.pool
}

func (t *pageTable) drop(g *pageGroup) {
	if g != nil {
		t.pool.dropGroup(g)
	}
}
