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

// contents gives a pointer inside v as its address.
func contents(v reflect.Value) string { return fmt.Sprintf("%#v", v) }

// held is a block, and what it holds.
type held struct {
	Block
	memory reflect.Value
	inside bool // of a self-saving value, whose path it has
}

// SharedBy returns the memory that the self-saving value at a path shares with the rest of a state.
func SharedBy[S any](state *S, path string) (found []Shared) {
	w := sharedWalk{seen: map[visit]bool{}}
	w.walk(reflect.ValueOf(state).Elem(), "", false)
	for _, own := range w.all {
		if !own.inside || own.Path != path {
			continue
		}
		overlaps := func(h held) bool { return h.Path != path && h.Start < own.End && own.Start < h.End }
		if i := slices.IndexFunc(w.all, overlaps); i >= 0 {
			found = append(found, Shared{w.all[i].Path, own.memory, contents(own.memory)})
		}
	}
	return found
}

// sharedWalk goes where a Layout does not: into self-saving values, which may hold cycles.
type sharedWalk struct {
	all  []held
	seen map[visit]bool
}

func (w *sharedWalk) walk(v reflect.Value, path string, inside bool) {
	inside = inside || SavesItself(v.Type())
	kind := v.Kind()
	if (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && !w.note(v, path, inside) {
		return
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
		for i := 0; i < v.Len() && v.Type().Elem().Kind() > reflect.Complex128; i++ {
			part(v.Index(i), func() string { return index(path, reflect.ValueOf(i)) })
		}
	default:
	}
}

// note lists the memory behind a slice, map or pointer, unless it has none or the path has been there.
func (w *sharedWalk) note(v reflect.Value, path string, inside bool) bool {
	at := visit{blockOf(v, path), v.Type()}
	if v.IsNil() || w.seen[at] {
		return false
	}
	if v.Kind() == reflect.Pointer {
		v = v.Elem()
	} else if v.Kind() == reflect.Slice {
		v = v.Slice(0, v.Len()) // the same elements, whatever becomes of the field
	}
	w.seen[at], w.all = true, append(w.all, held{at.block, v, inside})
	return true
}
