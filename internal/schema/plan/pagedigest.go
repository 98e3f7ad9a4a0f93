package plan

import (
	"reflect"

	"github.com/isotick/isotick/internal/schema/shape"
)

// PagedDigest returns the length and the cached hash of a kernel.Paged, which must be addressable.
func PagedDigest(paged reflect.Value) (length int, hash uint64) {
	p := (*Pages)(paged.Addr().UnsafePointer())
	if p.Len() == 0 {
		return 0, 0
	}
	return p.Len(), p.table.root()
}

// AppendExcerpt appends the bytes that lie outside the pages, and then the first page's worth of each Paged.
func (f *Frozen) AppendExcerpt(b []byte) []byte {
	b = append(b, f.outside...)
	for _, h := range f.held {
		b = f.AppendRange(b, h.start, min(h.start+shape.PageSize, h.end))
	}
	return b
}
