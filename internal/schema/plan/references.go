package plan

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// reference is a slice, map or pointer that lies directly in a self-saving value. Assigning the value shares the
// memory behind the reference.
type reference struct {
	id     int // among the references of a plan
	offset uintptr
	node   *node // only its type, kind and stride
}

var referenceKinds = map[reflect.Kind]shape.Kind{reflect.Slice: shape.Slice, reflect.Map: shape.Map, reflect.Pointer: shape.Pointer}

// referenceLists keeps one list for each type, wherever it stands, so that a value may change places with another.
type referenceLists struct {
	lists map[reflect.Type][]reference
	// nodes belongs to the list that is being built. Lists share no nodes, because one type may write to memory that
	// another only points at.
	nodes map[reflect.Type]*node
	count int
}

func newReferenceLists() referenceLists {
	return referenceLists{lists: map[reflect.Type][]reference{}, nodes: map[reflect.Type]*node{}}
}

// of returns the references of a self-saving type, or none if they cannot be moved.
func (ls *referenceLists) of(typ reflect.Type) []reference {
	if ls.lists[typ] == nil && movable(typ, nil) {
		clear(ls.nodes)
		ls.lists[typ] = ls.extend(nil, typ, 0)
	}
	return ls.lists[typ]
}

func (ls *referenceLists) extend(references []reference, typ reflect.Type, offset uintptr) []reference {
	kind, refers := referenceKinds[typ.Kind()]
	switch {
	case refers:
		if ls.nodes[typ] == nil {
			ls.nodes[typ] = &node{typ: typ, kind: kind, stride: typ.Elem().Size()}
		}
		references = append(references, reference{ls.count, offset, ls.nodes[typ]})
		ls.count++
	case typ.Kind() == reflect.Array && hasPointers(typ):
		for i := range typ.Len() {
			references = ls.extend(references, typ.Elem(), offset+uintptr(i)*typ.Elem().Size())
		}
	case typ.Kind() == reflect.Struct:
		for f := range typ.Fields() {
			if !isShared(f) {
				references = ls.extend(references, f.Type, offset+f.Offset)
			}
		}
	}
	return references
}

// isShared reports whether a field refers to memory that is not the value's own.
func isShared(f reflect.StructField) bool { return f.Tag.Get("isotick") == "const" || IsHook(f) }

// movable reports whether a copy of the memory behind a typ can stand in for it. It cannot if a function or an interface
// may hide a reference to that memory, or in a graph, where pointers may be compared. outer lists the references above.
func movable(typ reflect.Type, outer []reflect.Type) bool {
	switch typ.Kind() {
	case reflect.Array:
		return typ.Len() == 0 || movable(typ.Elem(), outer)
	case reflect.Struct:
		for f := range typ.Fields() {
			if !isShared(f) && !movable(f.Type, outer) {
				return false
			}
		}
		return true
	case reflect.Pointer:
		return len(outer) == 0 && movable(typ.Elem(), []reflect.Type{typ})
	case reflect.Slice, reflect.Map:
		if slices.Contains(outer, typ) {
			return false
		}
		inner := append(slices.Clip(outer), typ)
		if typ.Kind() == reflect.Map && !movable(typ.Key(), inner) {
			return false
		}
		return movable(typ.Elem(), inner)
	}
	return !Untyped(typ) && typ.Kind() != reflect.Uintptr
}

// address returns where the reference in the value at p points, or nil if there is no memory there to share.
func (r *reference) address(p unsafe.Pointer) unsafe.Pointer {
	p = unsafe.Add(p, r.offset)
	sizeless := r.node.kind != shape.Map && r.node.stride == 0
	noCapacity := r.node.kind == shape.Slice && (*sliceHeader)(p).cap == 0
	if sizeless || noCapacity {
		return nil
	}
	return *(*unsafe.Pointer)(p)
}

// capacity returns how many elements the reference in the value at p holds memory for.
func (r *reference) capacity(p unsafe.Pointer) int {
	p = unsafe.Add(p, r.offset)
	switch r.node.kind {
	case shape.Slice:
		return (*sliceHeader)(p).cap
	case shape.Map:
		return valueAt(r.node.typ, p).Len()
	}
	return 1
}

// eachReference calls visit with each slice, map and pointer that lies in v, which has an address, and is not nil.
func eachReference(v reflect.Value, visit func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer:
		if !v.IsNil() {
			visit(v)
		}
	case reflect.Array:
		eachElementsReference(v, visit)
	case reflect.Struct:
		for f, field := range v.Fields() {
			if !isShared(f) {
				eachReference(valueAt(f.Type, field.Addr().UnsafePointer()), visit)
			}
		}
	}
}

func eachElementsReference(v reflect.Value, visit func(reflect.Value)) {
	if hasPointers(v.Type().Elem()) {
		for i := range v.Len() {
			eachReference(v.Index(i), visit)
		}
	}
}

// relocate points a reference of a movable type at a deep copy of what it holds. Spare capacity is copied too, since
// LoadState may slice into it.
func relocate(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(addressable(v.Elem()).Addr())
		eachReference(v.Elem(), relocate)
	case reflect.Slice:
		all := reflect.MakeSlice(v.Type(), v.Cap(), v.Cap())
		reflect.Copy(all, v.Slice(0, v.Cap()))
		eachElementsReference(all, relocate)
		v.Set(all.Slice(0, v.Len()))
	default:
		m := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			value = addressable(value)
			eachReference(value, relocate)
			m.SetMapIndex(key, value)
		}
		v.Set(m)
	}
}

// extent is a range of addresses.
type extent struct{ from, to uintptr }

func extentOf(p unsafe.Pointer, size uintptr) extent { return extent{uintptr(p), uintptr(p) + size} }

func (e extent) contains(p unsafe.Pointer) bool { return e.from <= uintptr(p) && uintptr(p) < e.to }

// aliased reports whether a value of a movable type reaches some memory in two ways. Moving the value's references would
// turn that memory into two copies.
func aliased(v reflect.Value) bool {
	all := []extent{extentOf(v.Addr().UnsafePointer(), v.Type().Size())}
	var visit func(reflect.Value)
	visit = func(v reflect.Value) {
		size := v.Type().Elem().Size()
		switch v.Kind() {
		case reflect.Pointer:
			eachReference(v.Elem(), visit)
		case reflect.Slice:
			size *= uintptr(v.Cap())
			eachElementsReference(v, visit)
		default:
			size = 1 // only a map's address is known
			if hasPointers(v.Type().Elem()) {
				for _, value := range v.Seq2() {
					eachReference(addressable(value), visit)
				}
			}
		}
		if size > 0 {
			all = append(all, extentOf(v.UnsafePointer(), size))
		}
	}
	eachReference(v, visit)
	slices.SortFunc(all, func(a, b extent) int { return cmp.Compare(a.from, b.from) })
	for i := 1; i < len(all); i++ {
		if all[i].from < all[i-1].to {
			return true
		}
	}
	return false
}
