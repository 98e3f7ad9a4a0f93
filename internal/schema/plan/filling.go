package plan

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Filling is what remains of a decoding whose work is spread out: the elements of the Paged fields.
type Filling struct{ jobs []fill }

// BeginDecode is DecodeInto, but leaves the Paged fields to the result. Until that is done, data must not change and v
// must not be used.
func (t *Plan[T]) BeginDecode(data []byte, v *T) (*Filling, error) {
	if len(t.paged) == 0 {
		return new(Filling), t.DecodeInto(data, v)
	}
	return t.beginDecode(data, unsafe.Pointer(v))
}

func (p *untypedPlan) beginDecode(data []byte, v unsafe.Pointer) (*Filling, error) {
	d := decoder{Cursor: shape.NewCursor(data), allocator: p.allocators.begin(v), filling: new(Filling)}
	defer d.allocator.end()
	return d.filling, d.run(p.root, v)
}

// Left returns how many bytes have yet to be decoded.
func (f *Filling) Left() (size int) {
	for i := range f.jobs {
		size += len(f.jobs[i].rest)
	}
	return size
}

// Work decodes about so many more bytes, and reports whether that was all.
func (f *Filling) Work(size int) (done bool, err error) {
	for len(f.jobs) > 0 && size > 0 {
		job := &f.jobs[0]
		before := len(job.rest)
		if err := job.work(size); err != nil {
			return false, fmt.Errorf("%s cannot be decoded: %w", job.node.path, err)
		}
		size -= before - len(job.rest)
		if len(job.rest) == 0 {
			f.jobs = f.jobs[1:]
		}
	}
	return len(f.jobs) == 0, nil
}

// fill is the decoding of one Paged. A page that already has the right contents stays, and so stays shared.
type fill struct {
	node   *node
	pages  *Pages
	length int
	next   int    // the page
	rest   []byte // the encoding from there on
}

func (f *fill) work(size int) error {
	format := f.node.pages
	t := f.pages.own()
	if t == nil && f.length == 0 {
		return nil
	}
	if t == nil {
		t = newPageTable(f.pages, format)
		f.pages.table = t
	}
	defer t.seal()
	pageSize := format.elem.minSize << format.shift
	end := min(f.next+size/pageSize+1, format.pagesFor(f.length))
	t.resize(min(max(t.length, end<<format.shift), f.length))
	for ; f.next < end; f.next++ {
		encoded := f.rest[:min(pageSize, len(f.rest))]
		f.rest = f.rest[len(encoded):]
		if t.holds(f.next, encoded) {
			continue
		}
		d := decoder{Cursor: shape.NewCursor(encoded)}
		d.decode(format.elem, t.open(f.next), len(encoded)/format.elem.minSize)
		if err := d.Finish(); err != nil {
			return err
		}
	}
	return nil
}

// holds reports whether a page is closed and has an encoding. The hash counts too, so that loading mends a stale write.
func (t *pageTable) holds(index int, encoded []byte) bool {
	return !t.isOpen(index) && t.cachedSum(index) == xxhash.Sum64(encoded) && bytes.Equal(t.encoding(index, &t.encodings), encoded)
}
