package plan

import (
	"reflect"

	"github.com/isotick/isotick/internal/schema/tags"
)

// Loose is where the fields of an event type lie that are tagged loose, and so are no part of its identity.
type Loose[E comparable] struct{ fields []onceValue }

// LooseOf finds the loose fields of E, which need not be a type that can be saved.
func LooseOf[E comparable]() Loose[E] {
	return Loose[E]{appendLoose(nil, reflect.TypeFor[E](), 0)}
}

func appendLoose(fields []onceValue, typ reflect.Type, offset uintptr) []onceValue {
	switch typ.Kind() {
	case reflect.Array:
		before := len(fields)
		for i := range typ.Len() {
			fields = appendLoose(fields, typ.Elem(), offset+uintptr(i)*typ.Elem().Size())
			if len(fields) == before {
				break // The first element has none, so neither have the others.
			}
		}
	case reflect.Struct:
		for f := range typ.Fields() {
			// Emit has no error to return, so a tag that cannot be read counts as none.
			if set, _ := tags.Of(f.Tag); set.Loose {
				fields = append(fields, onceValue{offset + f.Offset, f.Type})
			} else {
				fields = appendLoose(fields, f.Type, offset+f.Offset)
			}
		}
	default:
	}
	return fields
}

// Any reports whether E has loose fields.
func (l *Loose[E]) Any() bool { return len(l.fields) > 0 }

// Clear makes the loose fields of an event zero.
func (l *Loose[E]) Clear(event *E) {
	for _, f := range l.fields {
		AddressOf(event).Add(f.offset).Value(f.typ).SetZero()
	}
}
