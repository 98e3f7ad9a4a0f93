package cli

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/kernel"
)

func (g GameOf[S, I]) stateType() reflect.Type { return reflect.TypeFor[S]() }

// goTypeOf returns the Go type of a file's state, or nil if no game of this tool has it.
func (t *tool) goTypeOf(head stateResult, state *schema.Description) reflect.Type {
	var found reflect.Type
	for _, g := range t.versionsOf(head.Game) {
		types, err := g.types()
		fits := err == nil && types.state.Equal(state.Graph)
		if fits && (found == nil || g.identity().version == head.Version) {
			found = g.stateType()
		}
	}
	return found
}

// valueText shows a leaf of a state whose Go type is given, or is nil. A file stores a kernel.Entity as any other uint64, so only
// the Go type tells the two apart.
func valueText(leaf schema.Leaf, state reflect.Type) string {
	if leaf.Kind != shape.Uint64 || typeAt(state, leaf.Path) != reflect.TypeFor[kernel.Entity]() {
		return leaf.Text
	}
	id, _ := strconv.ParseUint(leaf.Text, 10, 64) // The text of a uint64 always parses.
	return kernel.Entity(id).String()
}

// typeAt returns the type of what a path leads to, or nil.
func typeAt(t reflect.Type, path string) reflect.Type {
	t = savedType(t)
	for t != nil && path != "" {
		if path[0] == '[' {
			t, path = elementType(t), afterIndex(path)
		} else {
			path = strings.TrimPrefix(path, ".")
			end := strings.IndexAny(path+".", ".[")
			t, path = fieldType(t, path[:end]), path[end:]
		}
		t = savedType(t)
	}
	return t
}

// savedType follows what adds nothing to a path: pointers, and the plain data of a type that saves itself.
func savedType(t reflect.Type) reflect.Type {
	for steps := 0; t != nil && steps < shape.MaxDepth; steps++ { // A pointer may be its own target.
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
			continue
		}
		export, exports := reflect.PointerTo(t).MethodByName("ExportState")
		if !exports || export.Type.NumIn() != 2 || !hasSavedAs(t) {
			break
		}
		t = export.Type.In(1)
	}
	return t
}

// hasSavedAs reports whether a type has a kernel.SavedAs field of its own. Its methods alone may be those of an embedded type.
func hasSavedAs(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	kernelPath := reflect.TypeFor[kernel.Entity]().PkgPath()
	for field := range t.Fields() {
		if field.Type.PkgPath() == kernelPath && strings.HasPrefix(field.Type.Name(), "SavedAs[") {
			return true
		}
	}
	return false
}

func fieldType(t reflect.Type, name string) reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	field, _ := t.FieldByName(name)
	return field.Type
}

func elementType(t reflect.Type) reflect.Type {
	if kind := t.Kind(); kind == reflect.Array || kind == reflect.Slice || kind == reflect.Map {
		return t.Elem()
	}
	// The only other type with elements is kernel.Paged.
	at, found := reflect.PointerTo(t).MethodByName("At")
	if !found || at.Type.NumOut() != 1 {
		return nil
	}
	return at.Type.Out(0)
}

// afterIndex returns what follows the index or key with which a path begins. A key may have brackets inside its quotes.
func afterIndex(path string) string {
	for path != "" && path[0] != ']' {
		quoted, err := strconv.QuotedPrefix(path)
		if err != nil {
			quoted = path[:1]
		}
		path = path[len(quoted):]
	}
	return strings.TrimPrefix(path, "]")
}
