// Package inspect looks at what an encoding leaves out: where a state's memory lies, what its const data holds, and
// which events a step emitted. It is slow, and is for tests.
package inspect

import (
	"reflect"
	"strings"
	"sync"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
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
	paged       bool // it is a kernel.Paged
	refers      bool // its saved part holds a slice, map or pointer
}

var known sync.Map // reflect.Type to *facts

func about(t reflect.Type) *facts {
	if f, ok := known.Load(t); ok {
		return f.(*facts)
	}
	f := &facts{savesItself: schema.SavesItself(t), paged: plan.PagedElement(t) != nil}
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer:
		f.refers = true
	case reflect.Array:
		f.refers = about(t.Elem()).refers
	case reflect.Struct:
		for i := range t.NumField() {
			s := t.Field(i)
			if plan.IsHook(s) {
				continue
			}
			tag := s.Tag.Get("isotick")
			field := Field{Index: i, Name: s.Name, Saved: tag != "-" && tag != "const" && s.Name != "_", Const: tag == "const"}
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

// SavesItself reports whether t has AppendState or a kernel.SavedAs field.
func SavesItself(t reflect.Type) bool { return about(t).savesItself }

func isReference(kind reflect.Kind) bool {
	return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// Within reports whether a path is outer or a part of it.
func Within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	atBoundary := rest == "" || rest[0] == '.' || rest[0] == '['
	return ok && outer != "" && atBoundary
}
