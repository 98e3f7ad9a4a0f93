package plan

import (
	"slices"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Gathering encodes an array of structs whose only variable parts are lists: strings, and slices of elements that can be
// packed. It measures a batch of rows, and then writes the batch one column at a time, each in a tight loop of its own.

const (
	maxShortCount = 127 // the largest count that takes one byte
	gatherRows    = 64  // the most rows in a batch
)

// gathering is the plan for encoding many values of one node.
type gathering struct{ lists []listColumn }

// listColumn is a string or a slice in each row.
type listColumn struct {
	offset   uintptr
	stride   int   // of an element in memory, or zero for a string, whose memory is not counted
	width    int   // of an element's encoding
	maxCount int   // a row with a longer list is encoded by itself
	padded   *node // the element, unless its memory is its encoding
}

// listHeader is the memory of a string, and how that of a slice begins.
type listHeader struct {
	data unsafe.Pointer
	len  int
}

// planGathering returns nil unless n can be gathered. All nodes must have been laid out.
func planGathering(n *node) *gathering {
	if n.fixed || n.minSize > directSize {
		return nil
	}
	g := new(gathering)
	for _, o := range n.encodes {
		list := listColumn{offset: o.offset, width: 1}
		switch {
		case o.code == opBytes:
			continue
		case o.code == opString:
		case o.code == opSlice && o.node.elem.moves != nil:
			list.stride = int(o.node.stride)
			list.width = o.node.elem.minSize
			if !o.node.elem.raw {
				list.padded = o.node.elem
			}
		default:
			return nil
		}
		list.maxCount = min(maxShortCount, directSize/list.width)
		g.lists = append(g.lists, list)
	}
	return g
}

// suitsGathering reports whether count values of n are gathered. At the limit of depth, encoding by row reports it.
func (e *encoder) suitsGathering(n *node, count int) bool {
	return count >= minRows && n.gathering != nil && e.depth < shape.MaxDepth
}

// gather writes count values of n.
func (e *encoder) gather(n *node, p unsafe.Pointer, count int) {
	var cursors [gatherRows]int
	for done := 0; done < count; {
		first := n.at(p, done)
		rows, size, memory := n.measure(first, cursors[:min(gatherRows, count-done)])
		if rows == 0 {
			e.encode(n, first, 1)
			done++
			continue
		}
		e.memory += memory
		e.mustEnter(n, 0)
		e.leave()
		e.checkSize(int64(size))
		from := len(e.buf)
		e.buf = slices.Grow(e.buf, size)[:from+size]
		n.writeColumns(unsafe.Pointer(&e.buf[from]), first, cursors[:rows])
		e.flushIfFull()
		done += rows
	}
}

// measure sets each cursor to where its row's encoding begins, up to the first row that has a long list. It returns the
// number of those rows, the size of their encoding, and the memory behind their slices.
func (n *node) measure(p unsafe.Pointer, cursors []int) (rows, size int, memory int64) {
	lists := n.gathering.lists
	for row := range cursors {
		rowSize, rowMemory := n.minSize, int64(0)
		for i := range lists {
			list := &lists[i]
			count := (*listHeader)(unsafe.Add(n.at(p, row), list.offset)).len
			if count > list.maxCount {
				return row, size, memory
			}
			rowSize += count * list.width
			rowMemory += int64(count) * int64(list.stride)
		}
		cursors[row] = size
		size += rowSize
		memory += rowMemory
	}
	return len(cursors), size, memory
}

// writeColumns encodes a row for each cursor. The next field of a row goes to dst, plus the row's cursor, plus the bytes
// so far that all rows have.
func (n *node) writeColumns(dst, src unsafe.Pointer, cursors []int) {
	lists := n.gathering.lists
	common := 0
	for i := range n.encodes {
		o := &n.encodes[i]
		to, from := unsafe.Add(dst, common), unsafe.Add(src, o.offset)
		if o.code != opBytes {
			lists[0].write(to, from, n.size, cursors)
			lists = lists[1:]
			common++
			continue
		}
		switch {
		case o.count >= chunkSize:
			writeRun[chunk](to, from, n.size, cursors, o.count)
		case o.count >= wordSize:
			writeRun[word](to, from, n.size, cursors, o.count)
		case o.count >= 4:
			writeRun[[4]byte](to, from, n.size, cursors, o.count)
		default:
			writeRun[byte](to, from, n.size, cursors, o.count)
		}
		common += o.count
	}
}

// writeRun writes so many bytes of each row, in pieces that take one instruction each. The last two may overlap. It is
// kept out of line so that it has all the registers to itself.
//
//go:noinline
func writeRun[Piece any](dst, src unsafe.Pointer, step uintptr, cursors []int, length int) {
	size := int(unsafe.Sizeof(*new(Piece)))
	for next := 0; next < length; next += size {
		offset := min(next, length-size)
		to, from := unsafe.Add(dst, offset), unsafe.Add(src, offset)
		for row, cursor := range cursors {
			*(*Piece)(unsafe.Add(to, cursor)) = *(*Piece)(unsafe.Add(from, uintptr(row)*step))
		}
	}
}

// write writes the count and the elements of each row's list, and moves the row's cursor by the size of the elements.
func (c *listColumn) write(dst, src unsafe.Pointer, step uintptr, cursors []int) {
	for row, cursor := range cursors {
		list := *(*listHeader)(unsafe.Add(src, uintptr(row)*step))
		*(*byte)(unsafe.Add(dst, cursor)) = byte(list.len)
		if list.len == 0 {
			continue // a pointer to its elements might lie past the end of the buffer
		}
		size := list.len * c.width
		cursors[row] = cursor + size
		elements := unsafe.Add(dst, cursor+1)
		if c.padded != nil {
			c.padded.packExactly(elements, list.data, list.len)
		} else {
			copyShort(elements, list.data, uintptr(size))
		}
	}
}

// packExactly is pack for a few values with nothing to spare after them.
func (n *node) packExactly(dst, src unsafe.Pointer, count int) {
	written := 0
	for i := range count {
		for j := range n.encodes {
			o := &n.encodes[j]
			to, from := unsafe.Add(dst, written), unsafe.Add(n.at(src, i), o.offset)
			switch o.count {
			case 1:
				*(*byte)(to) = *(*byte)(from)
			case 2:
				*(*[2]byte)(to) = *(*[2]byte)(from)
			case 4:
				*(*[4]byte)(to) = *(*[4]byte)(from)
			case wordSize:
				*(*word)(to) = *(*word)(from)
			default:
				copy(bytesAt(to, o.count), bytesAt(from, o.count))
			}
			written += o.count
		}
	}
}
