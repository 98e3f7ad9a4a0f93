package plan

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Once is where the once values of an input type lie: its slices, strings, maps and pointers, and its fields tagged once,
// at any depth. A value that saves itself is one as a whole if it is tagged so, and otherwise is not looked into.
type Once[T any] struct {
	values []onceValue
	digest uint64
}

type onceValue struct {
	offset uintptr
	typ    reflect.Type
}

// Once finds the once values of T.
func (t *Plan[T]) Once() Once[T] {
	var finder onceFinder
	finder.walk(t.root, 0, false)
	return Once[T]{values: finder.values, digest: xxhash.Sum64(finder.positions)}
}

type onceFinder struct {
	values []onceValue
	// visited counts the parts so far. positions holds that count for each once value, which unlike its offset is the same
	// on every platform.
	visited   uint64
	positions []byte
}

func (f *onceFinder) walk(n *node, offset uintptr, tagged bool) {
	f.visited++
	varies := n.kind == shape.Slice || n.kind == shape.String || n.kind == shape.Map || n.kind == shape.Pointer
	switch {
	case tagged || varies:
		f.values = append(f.values, onceValue{offset, n.typ})
		f.positions = binary.AppendUvarint(f.positions, f.visited)
	case n.kind == shape.Array:
		before := len(f.values)
		for i := range n.length {
			f.walk(n.elem, offset+uintptr(i)*n.elem.size, false)
			if len(f.values) == before {
				return // The first element has none, so neither have the others.
			}
		}
	case n.kind == shape.Struct:
		for _, field := range n.fields {
			if field.role == savedField {
				f.walk(field.node, offset+field.offset, field.tags.Once)
			}
		}
	}
}

// Any reports whether T has once values.
func (o *Once[T]) Any() bool { return len(o.values) > 0 }

// Digest differs between types of one schema whose once values differ.
func (o *Once[T]) Digest() uint64 { return o.digest }

// Clear makes the once values of v zero. It does not write to the memory that they refer to, so v may be a shallow copy.
func (o *Once[T]) Clear(v *T) {
	for _, value := range o.values {
		reflect.NewAt(value.typ, unsafe.Add(unsafe.Pointer(v), value.offset)).Elem().SetZero()
	}
}
