package plan

import (
	"encoding/binary"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Most states are shallow: their only references are slices of flat elements. For a small state, the general code for
// copying or hashing doubles the cost of the bytes themselves, so shallow states have shortcuts.

// maxStreamed is the most pieces that are quicker to hash one by one than to gather first.
const maxStreamed = 8

// shortcuts says which shortcuts apply to a root. The zero value has none.
type shortcuts struct {
	slices   []op  // the slices that a Place copies directly
	rest     *node // what else there is to copy, or nil
	streamed bool  // the value can be hashed in place
}

// inMemory reports whether the bytes that o encodes lie in memory just as they are encoded, but for a slice's count.
func (o op) inMemory() bool { return o.code == opBytes || o.code == opSlice && o.node.elem.raw }

// needsAllocator reports whether copying with o may allocate or reuse memory.
func (o op) needsAllocator() bool {
	switch o.code {
	case opBytes, opString, opConst:
		return false
	case opArray:
		return o.node.hasReferences
	}
	return true
}

func planShortcuts(n *node) (s shortcuts) {
	s.streamed = len(n.encodes) <= maxStreamed
	for _, o := range n.encodes {
		s.streamed = s.streamed && o.inMemory()
	}
	var rest []op
	for _, o := range n.copies {
		switch {
		case o.code == opSlice && o.node.elem.flat:
			s.slices = append(s.slices, o)
		case !o.needsAllocator():
			rest = append(rest, o)
		default:
			return shortcuts{streamed: s.streamed}
		}
	}
	if rest != nil {
		s.rest = &node{size: n.size, copies: rest}
	}
	return s
}

// stream hashes a value piece by piece in place. It gives up on a value that is too large, which hash then reports.
func (n *node) stream(p unsafe.Pointer) (sum uint64, ok bool) {
	var digest xxhash.Digest
	digest.Reset()
	var size int64
	for i := range n.encodes {
		o := &n.encodes[i]
		at, length := unsafe.Add(p, o.offset), o.count
		if o.code == opSlice {
			var room [binary.MaxVarintLen64]byte
			s := (*sliceHeader)(at)
			if s.len > shape.MaxSize {
				return 0, false
			}
			count := binary.AppendUvarint(room[:0], uint64(s.len))
			_, _ = digest.Write(count)
			size += int64(len(count))
			at = s.data
			length = s.len * o.node.elem.minSize
		}
		size += int64(length)
		if size > shape.MaxSize {
			return 0, false
		}
		_, _ = digest.Write(bytesAt(at, length))
	}
	return digest.Sum64(), true
}
