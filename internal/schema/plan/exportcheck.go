package plan

import (
	"bytes"
	"reflect"
	"strings"
	"unsafe"
)

// exportRepeats misses a two-entry map, which keeps its order seven times in eight, once in 5,000 tries.
const exportRepeats = 64

// CheckExports returns how an ExportState in v breaks its rules, or nil. It costs about three encodings if v's type
// holds one that is saved as plain data, and otherwise nothing.
func (t *Plan[T]) CheckExports(v *T) *Breach {
	if !t.exports {
		return nil
	}
	p := unsafe.Pointer(v)
	fresh, breach := t.encodeAfresh(p)
	if breach != nil {
		return breach
	}
	reused := t.appendEncoded(nil, p)
	if bytes.Equal(fresh, reused) {
		return nil
	}
	for range exportRepeats {
		if again, _ := t.encodeAfresh(p); !bytes.Equal(fresh, again) {
			return &Breach{Rule: exportVaries, Want: fresh, Got: again}
		}
	}
	return &Breach{Rule: exportSkips, Want: fresh, Got: reused}
}

// exportCheck makes an encoder give each ExportState new memory, and records the first that shares its own.
type exportCheck struct{ shared string }

// encodeAfresh returns the encoding of the value at v, made without the plain data that earlier calls have used.
func (p *untypedPlan) encodeAfresh(v unsafe.Pointer) ([]byte, *Breach) {
	e := encoder{name: p.name, check: new(exportCheck)}
	e.encode(p.root, v, 1)
	if e.check.shared == "" {
		return e.buf, nil
	}
	path := strings.TrimPrefix(strings.TrimPrefix(e.check.shared, p.name), ".")
	return e.buf, &Breach{Rule: exportShares, Path: path}
}

// exportAfresh encodes the value at p. Memory that two separate exports have in common is not theirs.
func (e *encoder) exportAfresh(n *node, p unsafe.Pointer) {
	s := n.savedAs
	first, second := s.newPlain(), s.newPlain()
	s.exportState(p, first)
	e.encode(s.plain, first, 1) // refuses a cycle, which the search below would follow for ever
	s.exportState(p, second)
	if part, found := commonMemory(valueAt(s.plain.typ, first), valueAt(s.plain.typ, second)); found && e.check.shared == "" {
		e.check.shared = n.path + part
	}
}

// commonMemory returns the path of a slice, map or pointer that has the same target in a and b. It does not look inside
// a value that saves itself, which may hold anything.
func commonMemory(a, b reflect.Value) (path string, found bool) {
	if !hasPointers(a.Type()) || SavesItself(a.Type()) {
		return "", false
	}
	if holdsMemory(a) && a.UnsafePointer() == b.UnsafePointer() {
		return "", true
	}
	switch a.Kind() {
	case reflect.Struct:
		for i := range a.NumField() {
			if IsHook(a.Type().Field(i)) {
				continue
			}
			if path, found := commonMemory(a.Field(i), b.Field(i)); found {
				return "." + a.Type().Field(i).Name + path, true
			}
		}
	case reflect.Pointer:
		if !a.IsNil() && !b.IsNil() {
			return commonMemory(a.Elem(), b.Elem())
		}
	case reflect.Map, reflect.Array, reflect.Slice:
		if hasPointers(a.Type().Elem()) {
			path, found = commonMemoryInElements(a, b)
			return "[]" + path, found
		}
	}
	return "", false
}

func commonMemoryInElements(a, b reflect.Value) (path string, found bool) {
	if a.Kind() != reflect.Map {
		for i := 0; i < min(a.Len(), b.Len()) && !found; i++ {
			path, found = commonMemory(a.Index(i), b.Index(i))
		}
		return path, found
	}
	for it := a.MapRange(); !found && it.Next(); {
		if other := b.MapIndex(it.Key()); other.IsValid() {
			path, found = commonMemory(it.Value(), other)
		}
	}
	return path, found
}

// holdsMemory reports whether v is a slice, map or pointer with a target that can be written.
func holdsMemory(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Map:
		return !v.IsNil()
	case reflect.Pointer:
		return !v.IsNil() && v.Type().Elem().Size() > 0
	case reflect.Slice:
		return v.Cap() > 0 && v.Type().Elem().Size() > 0
	}
	return false
}
