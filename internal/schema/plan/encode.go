package plan

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Append appends the encoding of v to buf. It panics on a value past the limits.
func (t *Plan[T]) Append(buf []byte, v *T) []byte {
	if t.raw {
		return append(buf, memoryOf(v)...)
	}
	return t.appendEncoded(buf, unsafe.Pointer(v))
}

func (p *untypedPlan) appendEncoded(buf []byte, v unsafe.Pointer) []byte {
	e := encoder{buf: buf, name: p.name, flushed: -int64(len(buf))}
	e.encode(p.root, v, 1)
	e.checkSize(0)
	return e.buf
}

const (
	window     = 8 << 10 // bytes gathered before they are hashed: few enough to stay in the L1 cache
	directSize = 512     // a run this long is hashed in place, without being gathered
)

// encoder writes an encoding to buf, and from there to digest if it has one.
type encoder struct {
	usage
	buf     []byte
	digest  *xxhash.Digest
	flushed int64 // how much of the encoding has left buf, less what buf held before it
	skipped int64 // how much of it has been counted and never written
	name    string
	check   *exportCheck // nil outside tests

	sizeOnly bool    // what has a known size is skipped
	frozen   *Frozen // takes the elements of each Paged, if it is not nil
}

// size returns the length of the encoding so far.
func (e *encoder) size() int64 { return e.flushed + e.skipped + int64(len(e.buf)) }

func (e *encoder) grow(size int) { e.buf = slices.Grow(e.buf, size+chunkSize) }

// checkSize panics if size more bytes would make the encoding too long to decode.
func (e *encoder) checkSize(size int64) {
	if e.size()+size > shape.MaxSize {
		panic(fmt.Errorf("%s %w; keep less in it", e.name, shape.ErrLarge))
	}
}

func (e *encoder) flush() {
	_, _ = e.digest.Write(e.buf)
	e.flushed += int64(len(e.buf))
	e.buf = e.buf[:0]
}

func (e *encoder) flushIfFull() {
	if len(e.buf) >= window && e.digest != nil {
		e.flush()
	}
}

func (e *encoder) write(b []byte) {
	if len(b) < directSize || e.digest == nil {
		e.buf = append(e.buf, b...)
		return
	}
	if e.sizeOnly {
		e.skipped += int64(len(b))
		return
	}
	e.flush()
	_, _ = e.digest.Write(b)
	e.flushed += int64(len(b))
}

func (e *encoder) count(count, minSize int) {
	e.checkSize(int64(count) * int64(max(minSize, 1)))
	e.buf = binary.AppendUvarint(e.buf, uint64(count))
}

// encode writes count values of n.
func (e *encoder) encode(n *node, p unsafe.Pointer, count int) {
	if n.raw || n.minSize == 0 {
		e.write(bytesAt(p, count*n.minSize))
		return
	}
	if e.sizeOnly && n.fixed && !n.hasReferences {
		e.skipped += int64(count) * int64(n.minSize)
		return
	}
	done := 0
	if count > 1 && n.moves != nil {
		done = e.pack(n, p, count)
	} else if e.suitsGathering(n, count) {
		e.gather(n, p, count)
		return
	}
	for i := done; i < count; i++ {
		for j := range n.encodes {
			o := &n.encodes[j]
			at := unsafe.Add(n.at(p, i), o.offset)
			switch o.code {
			case opBytes:
				e.write(bytesAt(at, o.count))
			case opInteger:
				e.integer(o.node, at)
			case opArray:
				e.encode(o.node, at, o.count)
			case opString:
				s := *(*string)(at)
				e.count(len(s), 1)
				e.write(unsafe.Slice(unsafe.StringData(s), len(s)))
			case opSlice:
				s := (*sliceHeader)(at)
				e.elements(o.node, s.data, s.len)
			case opPointer:
				if target := *(*unsafe.Pointer)(at); target != nil {
					e.elements(o.node, target, 1)
				} else {
					e.buf = append(e.buf, 0)
				}
			case opMap:
				e.entries(o.node, at)
			case opOpaque:
				e.opaque(o.node, at)
			case opPaged:
				e.paged(o.node, (*Pages)(at))
			}
		}
		e.flushIfFull()
	}
}

// pack writes all but the last few of count values, and returns how many it wrote.
func (e *encoder) pack(n *node, p unsafe.Pointer, count int) (done int) {
	end := count - n.packTail()
	for done < end {
		batch := end - done
		if e.digest != nil {
			batch = min(batch, window/n.minSize+1)
		}
		from := len(e.buf)
		e.buf = slices.Grow(e.buf, batch*n.minSize+chunkSize)[:from+batch*n.minSize]
		n.pack(unsafe.Pointer(&e.buf[from]), n.at(p, done), batch)
		done += batch
		e.flushIfFull()
	}
	return done
}

func (e *encoder) integer(n *node, p unsafe.Pointer) {
	switch {
	case n.size == 2:
		e.buf = binary.LittleEndian.AppendUint16(e.buf, *(*uint16)(p))
	case n.size == 8:
		e.buf = binary.LittleEndian.AppendUint64(e.buf, *(*uint64)(p))
	case n.kind == shape.Int64:
		e.buf = binary.LittleEndian.AppendUint64(e.buf, uint64(*(*int32)(p)))
	case n.kind == shape.Uint64:
		e.buf = binary.LittleEndian.AppendUint64(e.buf, uint64(*(*uint32)(p)))
	default:
		e.buf = binary.LittleEndian.AppendUint32(e.buf, *(*uint32)(p))
	}
}

// elements writes a slice, or a pointer, which is encoded as a slice of at most one.
func (e *encoder) elements(n *node, p unsafe.Pointer, count int) {
	if count == 0 {
		e.buf = append(e.buf, 0)
		return
	}
	e.mustEnter(n, count)
	e.count(count, n.elem.minSize)
	e.encode(n.elem, p, count)
	e.leave()
}

func (e *encoder) entries(n *node, p unsafe.Pointer) {
	m := valueAt(n.typ, p)
	e.count(m.Len(), n.key.minSize+n.elem.minSize)
	e.mustEnter(n, m.Len())
	defer e.leave()
	if m.Len() == 0 {
		return
	}
	en := n.getScratch()
	inner := encoder{usage: e.usage, buf: en.encoded[:0], flushed: e.size(), name: e.name, check: e.check}
	en.spans = en.spans[:0]
	en.iter.Reset(m)
	for en.next() {
		from := len(inner.buf)
		inner.encode(n.key, en.keyAt, 1)
		inner.encode(n.elem, en.valueAt, 1)
		en.spans = append(en.spans, span{from, len(inner.buf)})
	}
	e.usage = inner.usage
	en.encoded = inner.buf
	// No key's encoding begins with another's, so whole entries sort as their keys do.
	slices.SortFunc(en.spans, func(a, b span) int {
		return bytes.Compare(en.encoded[a.from:a.to], en.encoded[b.from:b.to])
	})
	for _, s := range en.spans {
		e.write(en.encoded[s.from:s.to])
		e.flushIfFull()
	}
	n.putScratch(en)
}

var savedBytes pool[[]byte]

func (e *encoder) opaque(n *node, p unsafe.Pointer) {
	if n.savedAs != nil {
		e.savedAs(n, p)
		return
	}
	saved := savedBytes.get()
	*saved = n.saver(p).AppendState((*saved)[:0])
	e.count(len(*saved), 1)
	e.write(*saved)
	savedBytes.put(saved)
}
