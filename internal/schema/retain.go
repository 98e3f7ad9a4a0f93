package schema

import "reflect"

// CanRetain reports whether a value of S, scratch and const included, could keep a reference to a []E or to memory
// inside an E. It goes by types alone, so it errs toward true.
func CanRetain[S, E any]() bool {
	lent, held := reachable(reflect.TypeFor[E]()), reachable(reflect.TypeFor[S]())
	for holder := range held {
		if untyped(holder) {
			return true
		}
		kind := holder.Kind()
		if kind != reflect.Slice && kind != reflect.Pointer && kind != reflect.Map {
			continue
		}
		// A slice converts to a pointer to an array.
		elem := holder.Elem()
		for elem.Kind() == reflect.Array {
			elem = elem.Elem()
		}
		for part := range lent {
			if untyped(part) || kind == reflect.Map && alike(part, holder) || kind != reflect.Map && alike(part, elem) {
				return true
			}
		}
	}
	return false
}

// untyped reports whether a value of typ may lead to anything at all.
func untyped(typ reflect.Type) bool {
	kind := typ.Kind()
	return kind == reflect.Interface || kind == reflect.Func || kind == reflect.UnsafePointer || kind == reflect.Chan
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
				visit(f.Type)
			}
		case reflect.Map:
			visit(typ.Key())
			visit(typ.Elem())
		case reflect.Array, reflect.Slice, reflect.Pointer:
			visit(typ.Elem())
		}
	}
	visit(root)
	return seen
}
