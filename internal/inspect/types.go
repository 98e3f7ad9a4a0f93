// Package inspect looks at what an encoding leaves out: where a state's memory lies, what its const data holds, and
// which events a step emitted. It is slow, and is for tests.
package inspect

import (
	"reflect"
	"sync"
)

// Field is a field of a struct. One that is neither saved nor const is scratch or blank.
type Field struct {
	Index        int
	Name         string
	Saved, Const bool
}

type facts struct {
	fields      []Field
	savesItself bool
	refers      bool // its saved part holds a slice, map or pointer
}

var known sync.Map // reflect.Type to *facts

func about(t reflect.Type) *facts {
	if f, ok := known.Load(t); ok {
		return f.(*facts)
	}
	f := &facts{savesItself: reflect.PointerTo(t).Implements(reflect.TypeFor[interface{ AppendState([]byte) []byte }]())}
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer:
		f.refers = true
	case reflect.Array:
		f.refers = about(t.Elem()).refers
	case reflect.Struct:
		for i := range t.NumField() {
			s := t.Field(i)
			tag := s.Tag.Get("isotick")
			field := Field{Index: i, Name: s.Name, Saved: tag == "" && s.Name != "_", Const: tag == "const"}
			f.fields = append(f.fields, field)
			f.refers = f.refers || field.Saved && about(s.Type).refers
		}
	default:
	}
	f.refers = f.refers && !f.savesItself
	known.Store(t, f)
	return f
}

// Fields returns the fields of a struct type.
func Fields(t reflect.Type) []Field { return about(t).fields }

// SavesItself reports whether t has AppendState.
func SavesItself(t reflect.Type) bool { return about(t).savesItself }

// HasScratch reports whether a state of type t has a scratch field.
func HasScratch(t reflect.Type) bool {
	if t.Kind() == reflect.Array {
		return HasScratch(t.Elem())
	}
	for _, f := range Fields(t) {
		if f.Saved && HasScratch(t.Field(f.Index).Type) || !f.Saved && !f.Const && f.Name != "_" {
			return true
		}
	}
	return false
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
