package schema

import (
	"reflect"

	"github.com/isotick/isotick/internal/schema/plan"
)

// CanRetain reports whether a value of S, scratch and const included, could keep a reference to a []E or to memory
// inside an E. It goes by types alone, so it errs toward true.
func CanRetain[S, E any]() bool {
	inputTypes := reachable(reflect.TypeFor[E]())
	for holder := range reachable(reflect.TypeFor[S]()) {
		if plan.Untyped(holder) {
			return true
		}
		for target := range inputTypes {
			if canReferTo(holder, target) {
				return true
			}
		}
	}
	return false
}

// canReferTo reports whether a value of holder could refer to a value of target, or to memory behind one.
func canReferTo(holder, target reflect.Type) bool {
	switch holder.Kind() {
	case reflect.Map:
		return plan.Untyped(target) || alike(target, holder)
	case reflect.Slice, reflect.Pointer:
		// A slice converts to a pointer to an array.
		elem := holder.Elem()
		for elem.Kind() == reflect.Array {
			elem = elem.Elem()
		}
		return plan.Untyped(target) || alike(target, elem)
	}
	return false
}

// alike reports whether a pointer to a may convert to a pointer to b.
func alike(a, b reflect.Type) bool { return a.Kind() == b.Kind() && a.ConvertibleTo(b) }

func reachable(root reflect.Type) map[reflect.Type]bool {
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		if seen[typ] {
			return
		}
		seen[typ] = true
		switch typ.Kind() {
		case reflect.Struct:
			for f := range typ.Fields() {
				if !plan.IsHook(f) {
					visit(f.Type)
				}
			}
		case reflect.Map:
			visit(typ.Key())
			visit(typ.Elem())
		case reflect.Array:
			if typ.Len() > 0 {
				visit(typ.Elem())
			}
		case reflect.Slice, reflect.Pointer:
			visit(typ.Elem())
		}
	}
	visit(root)
	return seen
}
