package plan

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// PageWatch finds writes to the closed pages of one value. It keeps a copy of each page, so it can name the element and undo
// the write. It goes on watching pages that the value has replaced, since that is where an old pointer leads. No page that it
// has seen is ever reused.
type PageWatch struct {
	fields  []watchedField
	only    *PageID        // nil to watch every page
	retired []*watchedPage // oldest first
	bytes   int            // in the watched pages
	updates int
}

// PageID is the position of a page in any value of one type.
type PageID struct{ field, index int }

type watchedField struct {
	path   string
	pages  *Pages
	groups []*pageGroup   // as of the last Update; the watch holds them, so that an equal pointer means an unchanged group
	live   []*watchedPage // by index
}

type watchedPage struct {
	id     PageID
	format *pageFormat
	memory unsafe.Pointer
	was    []byte // the memory of its elements when it was closed
	update int    // the call of Update that made the copy
}

func (p *watchedPage) now() []byte { return bytesAt(p.memory, len(p.was)) }

// WatchPages begins to watch the pages of v: all of them, or with only, those that lie at one position.
func (t *Plan[T]) WatchPages(v *T, only *PageID) *PageWatch {
	return t.watchPages(unsafe.Pointer(v), only)
}

func (p *untypedPlan) watchPages(v unsafe.Pointer, only *PageID) *PageWatch {
	w := &PageWatch{only: only}
	for _, f := range p.paged {
		w.fields = append(w.fields, watchedField{path: f.path, pages: f.in(v)})
	}
	w.Update()
	return w
}

// Bytes returns how much memory a call of Find compares.
func (w *PageWatch) Bytes() int { return w.bytes }

// Update adds the pages that have been closed since the last call, and returns how many bytes they hold.
func (w *PageWatch) Update() (added int) {
	w.updates++
	before := w.bytes
	for field := range w.fields {
		w.updateField(field)
	}
	return w.bytes - before
}

func (w *PageWatch) updateField(field int) {
	f := &w.fields[field]
	t := f.pages.table
	groupCount, pageCount := 0, 0
	if t != nil {
		groupCount, pageCount = len(t.groups), t.pageCount()
	}
	for index := pageCount; index < len(f.live); index++ {
		w.retire(f.live[index])
	}
	f.groups, f.live = resized(f.groups, groupCount), resized(f.live, pageCount)
	for at, seen := range f.groups {
		g := t.groups[at]
		if g == seen || t.openPages[at] != 0 {
			continue
		}
		g.holders.Add(1)
		t.drop(seen)
		f.groups[at] = g
		for index := at * fanOut; index < min((at+1)*fanOut, pageCount); index++ {
			w.updatePage(PageID{field, index})
		}
	}
}

func (w *PageWatch) updatePage(id PageID) {
	f := &w.fields[id.field]
	t := f.pages.table
	memory, count := t.page(id.index)
	seen := f.live[id.index]
	if seen != nil && seen.memory == memory {
		return
	}
	// Pages that are not watched are held too, so that a stray write to one cannot land in another.
	t.groups[id.index/fanOut].pageHolders[id.index%fanOut].Add(1)
	if w.only != nil && *w.only != id {
		return
	}
	w.retire(seen)
	was := bytes.Clone(bytesAt(memory, count*int(t.format.elem.size)))
	f.live[id.index] = &watchedPage{id: id, format: t.format, memory: memory, was: was, update: w.updates}
	w.bytes += len(was)
}

func (w *PageWatch) retire(page *watchedPage) {
	if page != nil {
		w.retired = append(w.retired, page)
	}
}

// all yields the watched pages, the value's own first.
func (w *PageWatch) all() iter.Seq[*watchedPage] {
	return func(yield func(*watchedPage) bool) {
		for _, f := range w.fields {
			for _, page := range f.live {
				if page != nil && !yield(page) {
					return
				}
			}
		}
		for _, page := range w.retired {
			if !yield(page) {
				return
			}
		}
	}
}

// PageWrite is a write to an element in a closed page.
type PageWrite struct {
	Path     string // of the element, such as Cells[123]
	Page     PageID
	Shapes   *shape.Graph // of an element
	Was, Now []byte       // the element's encodings
}

// Find returns the first write to a watched page, or nil. It undoes them all, since the pages may be shared with values that
// outlive this one. It then forgets all but the first and the last of the replaced pages.
func (w *PageWatch) Find() (first *PageWrite) {
	var written []*watchedPage
	for page := range w.all() {
		if bytes.Equal(page.now(), page.was) {
			continue
		}
		if first == nil {
			first = w.firstWrite(page)
		}
		if first == nil {
			copy(page.was, page.now()) // Only padding or a scratch field has changed.
		} else {
			written = append(written, page)
		}
	}
	// After a rollback or a CopyFrom one page has several copies, and the oldest is the true one.
	slices.SortFunc(written, func(a, b *watchedPage) int { return b.update - a.update })
	for _, page := range written {
		copy(page.now(), page.was)
	}
	w.forgetRetired()
	return first
}

func (w *PageWatch) firstWrite(page *watchedPage) *PageWrite {
	elem := page.format.elem
	size := int(elem.size)
	encode := func(memory []byte) []byte {
		// The copy of a page need not be aligned as an element is.
		aligned := make([]uint64, (size+7)/8)
		copy(bytesAt(unsafe.Pointer(&aligned[0]), size), memory)
		var e encoder
		e.encode(elem, unsafe.Pointer(&aligned[0]), 1)
		return e.buf
	}
	for i := range len(page.was) / size {
		was, now := encode(page.was[i*size:]), encode(bytesAt(elem.at(page.memory, i), size))
		if !bytes.Equal(was, now) {
			return &PageWrite{Path: w.elementPath(page, i), Page: page.id, Shapes: page.format.shapes(), Was: was, Now: now}
		}
	}
	return nil
}

func (w *PageWatch) elementPath(page *watchedPage, i int) string {
	return fmt.Sprintf("%s[%d]", w.fields[page.id.field].path, page.id.index<<page.format.shift+i)
}

// shapes returns the description of an element. The type has been compiled before, so nothing can fail.
func (f *pageFormat) shapes() *shape.Graph {
	nodes, _ := compileNodes(f.elem.typ, "Paged", false)
	graph, _ := shape.Build(shapesOf(nodes))
	return graph
}

// keptRetired is how many of the oldest replaced pages stay watched, and how many of the newest. A pointer that a game keeps
// is most often from Init or from the last tick.
const keptRetired = 512

func (w *PageWatch) forgetRetired() {
	if end := len(w.retired) - keptRetired; end > keptRetired {
		for _, page := range w.retired[keptRetired:end] {
			w.bytes -= len(page.was)
		}
		w.retired = slices.Delete(w.retired, keptRetired, end)
	}
}

// ElementAt looks for the first of some ascending addresses that lies in a watched page. It returns the index of that address
// and the path of the element there, or "" if there is none.
func (w *PageWatch) ElementAt(addresses []uintptr) (index int, path string) {
	for page := range w.all() {
		start := uintptr(page.memory)
		i, _ := slices.BinarySearch(addresses, start)
		if i < len(addresses) && addresses[i]-start < uintptr(len(page.was)) {
			return i, w.elementPath(page, int((addresses[i]-start)/page.format.elem.size))
		}
	}
	return 0, ""
}
