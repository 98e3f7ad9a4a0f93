package plan

import (
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// An array of structs that are not flat is copied as a table, one column at a time. Each column has a tight loop of its
// own, so nothing is decided again for each row.

const (
	minRows   = 16      // a shorter array does not repay the setting up
	batchSize = 4 << 10 // bytes of rows whose columns are copied together: few enough to stay in the L1 cache
)

// columns is the plan for copying many values of one node.
type columns struct {
	runs, strings []op
	slices        []op  // of flat elements
	rest          *node // what is still copied row by row, or nil
}

// planColumns returns nil if no part of n can be copied as a column. All nodes must have been laid out.
func planColumns(n *node) *columns {
	if n.flat || n.size == 0 {
		return nil
	}
	c := new(columns)
	var rest []op
	for _, o := range n.copies {
		switch {
		case o.code == opBytes:
			c.addRun(o, n.tagged || rest != nil)
		case o.code == opString:
			c.strings = append(c.strings, o)
		case o.code == opSlice && o.node.elem.flat:
			c.slices = append(c.slices, o)
		default:
			rest = append(rest, o)
		}
	}
	if len(rest) == len(n.copies) {
		return nil
	}
	if rest != nil {
		c.rest = &node{size: n.size, copies: rest}
	}
	return c
}

// addRun adds a run of bytes, and joins it to the one before if only padding parts them. A gap that is too small for a
// pointer is padding, unless a scratch field or a small value that saves itself may lie there.
func (c *columns) addRun(o op, mayHideField bool) {
	if len(c.runs) > 0 && !mayHideField {
		last := &c.runs[len(c.runs)-1]
		gap := o.offset - last.offset - uintptr(last.count)
		if gap < unsafe.Sizeof(uintptr(0)) {
			last.count += int(gap) + o.count
			return
		}
	}
	c.runs = append(c.runs, o)
}

// batch is a number of values in a destination and in a source, or one field of each.
type batch struct {
	dst, src unsafe.Pointer
	size     uintptr // from one row to the next
	count    int
}

// field returns the same rows, from an offset within each.
func (r batch) field(offset uintptr) batch {
	return batch{unsafe.Add(r.dst, offset), unsafe.Add(r.src, offset), r.size, r.count}
}

// slices returns the slices that one row begins with.
func (r batch) slices(i int) (dst, src *sliceHeader) {
	offset := uintptr(i) * r.size
	return (*sliceHeader)(unsafe.Add(r.dst, offset)), (*sliceHeader)(unsafe.Add(r.src, offset))
}

// suitsColumns reports whether count values of n are copied by column. At the limit of depth, copying by row reports it.
func (a *allocator) suitsColumns(n *node, count int) bool {
	return count >= minRows && n.columns != nil && a.depth < shape.MaxDepth
}

// copyColumns copies count values of n.
func (a *allocator) copyColumns(n *node, dst, src unsafe.Pointer, count int) {
	c := n.columns
	slabs := a.slabsFor(n, batch{dst, src, n.size, count})
	perBatch := max(batchSize/int(n.size), minRows)
	for done := 0; done < count; done += perBatch {
		r := batch{n.at(dst, done), n.at(src, done), n.size, min(perBatch, count-done)}
		for i := range c.runs {
			r.field(c.runs[i].offset).copyRun(uintptr(c.runs[i].count))
		}
		for i := range c.strings {
			copyEach[string](r.field(c.strings[i].offset))
		}
		for i := range c.slices {
			a.copySlices(c.slices[i].node, r.field(c.slices[i].offset), &slabs[i], done)
		}
		if c.rest != nil {
			a.copy(c.rest, r.dst, r.src, r.count)
		}
	}
}

// copyRun copies so many bytes of each row, in pieces that take one instruction each. The last two pieces may overlap.
func (r batch) copyRun(length uintptr) {
	switch {
	case length > 8*chunkSize:
		for i := range uintptr(r.count) {
			copy(bytesAt(unsafe.Add(r.dst, i*r.size), int(length)), bytesAt(unsafe.Add(r.src, i*r.size), int(length)))
		}
	case length >= chunkSize:
		copyPieces[chunk](r, length)
	case length >= wordSize:
		copyPieces[word](r, length)
	case length >= 4:
		copyPieces[[4]byte](r, length)
	default:
		copyPieces[byte](r, length)
	}
}

func copyPieces[Piece any](r batch, length uintptr) {
	size := unsafe.Sizeof(*new(Piece))
	for offset := uintptr(0); offset < length; offset += size {
		copyEach[Piece](r.field(min(offset, length-size)))
	}
}

// copyEach copies the T that each row begins with.
func copyEach[T any](r batch) {
	end := uintptr(r.count) * r.size
	for offset := uintptr(0); offset < end; offset += r.size {
		*(*T)(unsafe.Add(r.dst, offset)) = *(*T)(unsafe.Add(r.src, offset))
	}
}
