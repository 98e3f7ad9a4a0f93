package inspect

import (
	"reflect"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/schema/plan"
)

// The limits of an outline.
const (
	outlineElements = 4 // of the outermost array or slice; each level below it has half as many
	outlineDepth    = 6 // pointers, arrays and slices
)

// Outline calls visit with the numbers, flags and lengths that sum up a state: every field, but only the first elements
// of an array or slice, and the hash of a kernel.Paged. Its cost does not depend on the size of the state. A key stands for
// the same place in each call.
func Outline[S any](state *S, visit func(key, value uint64)) {
	outliner(visit).walk(reflect.ValueOf(state).Elem(), 0, outlineElements, outlineDepth)
}

type outliner func(key, value uint64)

func (visit outliner) walk(v reflect.Value, key uint64, elements, depth int) {
	switch v.Kind() {
	case reflect.Struct:
		if about(v.Type()).paged && v.CanAddr() {
			length, hash := plan.PagedDigest(v)
			visit(key, uint64(length))
			visit(hashchain.Link(key, 0), hash)
		}
		for _, f := range Fields(v.Type()) {
			if f.Saved {
				visit.walk(v.Field(f.Index), hashchain.Link(key, uint64(f.Index)), elements, depth)
			}
		}
	case reflect.Pointer:
		if !v.IsNil() && depth > 0 {
			visit.walk(v.Elem(), key, elements, depth-1)
		}
	case reflect.Map:
		visit(key, uint64(v.Len()))
	case reflect.Slice, reflect.Array:
		visit(key, uint64(v.Len()))
		if depth == 0 {
			return
		}
		for i := range min(v.Len(), elements) {
			visit.walk(v.Index(i), hashchain.Link(key, uint64(i)), max(elements/2, 1), depth-1)
		}
	default:
		visit(key, sum(0, v))
	}
}
