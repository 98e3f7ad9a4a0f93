package inspect

import (
	"fmt"
	"reflect"
	"slices"
)

// Shared is memory that a self-saving value has in common with another part of the state.
type Shared struct {
	With string // the path of the other part

	memory reflect.Value
	was    string
}

// Written reports whether the memory has changed since it was found.
func (s Shared) Written() bool { return contents(s.memory) != s.was }

// contents formats v for comparison. A pointer inside v is formatted as its address.
func contents(v reflect.Value) string { return fmt.Sprintf("%#v", v) }

// held is a block, and what it holds.
type held struct {
	Block
	memory reflect.Value
	inside bool // the block is inside a self-saving value, and has that value's path
}

// SharedBy returns the memory that the self-saving value that holds a field shares with the rest of a state.
func SharedBy[S any](state *S, field string) (found []Shared) {
	w := sharedWalk{seen: map[visit]bool{}}
	w.walk(reflect.ValueOf(state).Elem(), "", false)
	for _, own := range w.all {
		holdsField := own.Path == "" || Within(field, own.Path)
		if !own.inside || !holdsField {
			continue
		}
		overlaps := func(h held) bool { return h.Path != own.Path && h.Start < own.End && own.Start < h.End }
		if i := slices.IndexFunc(w.all, overlaps); i >= 0 {
			found = append(found, Shared{w.all[i].Path, own.memory, contents(own.memory)})
		}
	}
	return found
}

// sharedWalk lists blocks as a Layout does, but also enters self-saving values, which may hold cycles.
type sharedWalk struct {
	all  []held
	seen map[visit]bool
}

func (w *sharedWalk) walk(v reflect.Value, path string, inside bool) {
	inside = inside || SavesItself(v.Type())
	kind := v.Kind()
	if isReference(kind) {
		isNew := w.note(v, path, inside)
		if !isNew {
			return
		}
	}
	part := func(part reflect.Value, partPath func() string) {
		if inside {
			w.walk(part, path, true)
		} else {
			w.walk(part, partPath(), false)
		}
	}
	switch kind {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			w.walk(v.Elem(), path, inside)
		}
	case reflect.Struct:
		for _, f := range Fields(v.Type()) {
			if f.Saved {
				part(v.Field(f.Index), func() string { return join(path, f.Name) })
			}
		}
	case reflect.Map:
		for it := v.MapRange(); it.Next(); {
			part(it.Value(), func() string { return index(path, it.Key()) })
		}
	case reflect.Slice, reflect.Array:
		if v.Type().Elem().Kind() <= reflect.Complex128 {
			return // booleans and numbers refer to no memory
		}
		for i := range v.Len() {
			part(v.Index(i), func() string { return index(path, reflect.ValueOf(i)) })
		}
	default:
	}
}

// note lists the memory behind a slice, map or pointer. It returns false if v is nil or was already listed at this path.
func (w *sharedWalk) note(v reflect.Value, path string, inside bool) bool {
	at := visit{blockOf(v, path), v.Type()}
	if v.IsNil() || w.seen[at] {
		return false
	}
	if v.Kind() == reflect.Pointer {
		v = v.Elem()
	} else if v.Kind() == reflect.Slice {
		v = v.Slice(0, v.Len()) // keep these elements even if the field is reassigned
	}
	w.seen[at] = true
	w.all = append(w.all, held{at.block, v, inside})
	return true
}
