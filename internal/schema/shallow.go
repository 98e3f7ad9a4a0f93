package schema

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// Most states are shallow: their only references are slices of flat elements. The general way of copying or hashing one
// costs as much again as the bytes of a small one, so they have shortcuts.

// maxStreamed is the most pieces that are quicker to hash one by one than to gather first.
const maxStreamed = 8

// shortcuts is the plan of a root for these. The zero value has none.
type shortcuts struct {
	slices   []op
	rest     *node // what else there is to copy, or nil
	streamed bool
}

func planShortcuts(n *node) (s shortcuts) {
	s.streamed = len(n.encodes) <= maxStreamed && !slices.ContainsFunc(n.encodes, func(o op) bool {
		return o.code != opBytes && (o.code != opSlice || !o.node.elem.raw)
	})
	var rest []op
	for _, o := range n.copies {
		switch {
		case o.code == opSlice && o.node.elem.flat:
			s.slices = append(s.slices, o)
		case o.code == opBytes || o.code == opString || o.code == opConst || o.code == opArray && !o.node.holds:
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

// stream hashes a value piece by piece where it lies. It leaves one that is too large for the general way to report.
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
			count := binary.AppendUvarint(room[:0], uint64(s.len))
			_, _ = digest.Write(count)
			if at, length, size = s.data, s.len*o.node.elem.least, size+int64(len(count)); s.len > MaxSize {
				return 0, false
			}
		}
		if size += int64(length); size > MaxSize {
			return 0, false
		}
		_, _ = digest.Write(bytesAt(at, length))
	}
	return digest.Sum64(), true
}
