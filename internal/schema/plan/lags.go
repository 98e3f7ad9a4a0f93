package plan

import (
	"fmt"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Lags is where the fields of type kernel.Lag lie in an input type.
type Lags[T any] struct{ offsets []uintptr }

// Lags finds the lags of T. It refuses one inside a once value, since filling that in would make every input a command,
// and one in the plain data of a type that saves itself, which has no fixed place.
func (t *Plan[T]) Lags() (Lags[T], error) {
	finder := lagFinder{seen: map[*node]bool{}}
	finder.walk(t.root, t.name, 0, false)
	return Lags[T]{finder.offsets}, finder.err
}

type lagFinder struct {
	offsets []uintptr
	seen    map[*node]bool // inside once values
	err     error
}

func (f *lagFinder) walk(n *node, path string, offset uintptr, once bool) {
	if n == nil || once && f.seen[n] {
		return
	}
	f.seen[n] = f.seen[n] || once
	isLag := n.typ.PkgPath() == kernelPackage && n.typ.Name() == "Lag"
	switch {
	case isLag && once:
		f.err = fmt.Errorf("%s is a kernel.Lag inside a slice, map, pointer, once field or type that saves itself, "+
			"where it cannot be filled in; "+
			"make it a plain field of the input, which a command carries along", path)
	case isLag:
		f.offsets = append(f.offsets, offset)
	case n.kind == shape.Struct:
		for _, field := range n.fields {
			f.walk(field.node, path+"."+field.name, offset+field.offset, once || field.tags.Once)
		}
	case n.kind == shape.Array:
		before := len(f.offsets)
		for i := range n.length {
			f.walk(n.elem, path+"[]", offset+uintptr(i)*n.elem.size, once)
			if len(f.offsets) == before {
				return
			}
		}
	case n.savedAs != nil:
		f.walk(n.savedAs.plain, path, 0, true)
	default:
		f.walk(n.key, path+"[key]", 0, true)
		f.walk(n.elem, path+"[]", 0, true)
	}
}

// Len returns how many lags T has.
func (l *Lags[T]) Len() int { return len(l.offsets) }

// At returns the ith lag of an input.
func (l *Lags[T]) At(input *T, i int) *uint16 {
	return (*uint16)(unsafe.Add(unsafe.Pointer(input), l.offsets[i]))
}
