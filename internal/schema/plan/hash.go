package plan

import (
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// Hash returns the hash of v that package shape defines. It panics on a value past the limits.
func (t *Plan[T]) Hash(v *T) uint64 {
	if t.raw {
		return xxhash.Sum64(memoryOf(v))
	}
	if t.shortcuts.streamed {
		if sum, ok := t.root.stream(unsafe.Pointer(v)); ok {
			return sum
		}
	}
	sum, _ := t.root.hash(t.name, unsafe.Pointer(v), false)
	return sum
}

// Size returns the length of v's encoding. It reads no elements of a fixed size, and panics on a value past the limits.
func (t *Plan[T]) Size(v *T) int {
	if t.root.fixed {
		return t.root.minSize
	}
	_, size := t.root.hash(t.name, unsafe.Pointer(v), true)
	return size
}

type hasher struct {
	digest xxhash.Digest
	buf    []byte
}

var hashers pool[hasher]

// hash returns the hash and the size of a value. With sizeOnly the hash means nothing.
func (n *node) hash(name string, p unsafe.Pointer, sizeOnly bool) (sum uint64, size int) {
	h := hashers.get()
	h.digest.Reset()
	e := encoder{buf: h.buf[:0], name: name, digest: &h.digest, sizeOnly: sizeOnly}
	e.encode(n, p, 1)
	e.checkSize(0)
	size = int(e.size())
	if e.flushed == 0 {
		sum = xxhash.Sum64(e.buf)
	} else {
		e.flush()
		sum = h.digest.Sum64()
	}
	h.buf = e.buf
	hashers.put(h)
	return sum, size
}
