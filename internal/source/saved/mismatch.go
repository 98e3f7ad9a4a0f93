package saved

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/shape"
)

// Mismatch returns the path of the first part in which t differs from a recorded type, and whether there is one.
func Mismatch(t types.Type, recorded *schema.Description) (path string, differs bool) {
	m := matcher{recorded, map[pair]bool{}}
	path, differs = m.compare(t, recorded.Root())
	return strings.TrimPrefix(path, "."), differs
}

type pair struct {
	typ   types.Type
	shape *shape.Shape
}

type matcher struct {
	*schema.Description
	seen map[pair]bool
}

func (m matcher) compare(t types.Type, s *shape.Shape) (path string, differs bool) {
	if m.seen[pair{t, s}] {
		return "", false
	}
	m.seen[pair{t, s}] = true
	if form := PlainForm(t); form != nil {
		return m.compare(form, s)
	}
	elem := PagedElement(t)
	if elem != nil {
		t = types.NewSlice(elem)
	}
	if kindOf(t) != s.Kind || s.Paged != (elem != nil) {
		return "", true
	}
	if s.Kind.IsScalar() {
		return "", false
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		return m.compareFields(t, s)
	case *types.Pointer:
		return m.compare(t.Elem(), m.Elem(s))
	case *types.Array:
		if t.Len() != int64(s.Length) {
			return "", true
		}
	case *types.Map:
		if _, differs := m.compare(t.Key(), m.Key(s)); differs {
			return "[key]", true
		}
	}
	path, differs = m.compare(t.Underlying().(interface{ Elem() types.Type }).Elem(), m.Elem(s))
	return "[]" + path, differs
}

func (m matcher) compareFields(t *types.Struct, s *shape.Shape) (path string, differs bool) {
	next := 0
	for i := range t.NumFields() {
		field := t.Field(i)
		if field.Name() == "_" || IsHook(field) || RoleOf(t.Tag(i)) != Saved {
			continue
		}
		if !slices.Contains(s.Names, field.Name()) {
			return "." + field.Name(), true
		}
		if next == len(s.Names) || s.Names[next] != field.Name() {
			break
		}
		if path, differs := m.compare(field.Type(), m.Part(s, next)); differs {
			return "." + field.Name() + path, true
		}
		next++
	}
	if next < len(s.Names) {
		return "." + s.Names[next], true
	}
	return "", false
}

var basicKinds = map[types.BasicKind]shape.Kind{
	types.Bool: shape.Bool, types.String: shape.String,
	types.Int8: shape.Int8, types.Int16: shape.Int16, types.Int32: shape.Int32, types.Int64: shape.Int64, types.Int: shape.Int64,
	types.Uint8: shape.Uint8, types.Uint16: shape.Uint16, types.Uint32: shape.Uint32, types.Uint64: shape.Uint64,
	types.Uint: shape.Uint64,
}

var fixedKinds = map[string]shape.Kind{Module + "/fixed.Q32": shape.Q32, Module + "/fixed.Q16": shape.Q16}

// kindOf returns 0 for a type that cannot be saved.
func kindOf(t types.Type) shape.Kind {
	if SavesItself(t) {
		return shape.Opaque
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return cmp.Or(fixedKinds[types.Unalias(t).String()], basicKinds[u.Kind()])
	case *types.Struct:
		return shape.Struct
	case *types.Array:
		return shape.Array
	case *types.Slice:
		return shape.Slice
	case *types.Pointer:
		return shape.Pointer
	case *types.Map:
		return shape.Map
	}
	return 0
}
