package layout

import (
	"cmp"
	"reflect"

	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/tags"
)

func (b *builder) addBlob(typ reflect.Type, at place) error {
	at.tags.Step, at.tags.Angle = 0, 0
	b.describe(at)
	if err := b.checkBeneath(typ, at); err != nil {
		return err
	}
	part, err := plan.CompilePart(typ, b.name+at.path)
	if err != nil {
		return err
	}
	b.record.Blobs = append(b.record.Blobs, Blob{Trait: b.trait(at), part: part, typ: typ})
	return nil
}

// checkBeneath refuses what a blob would leak, or cannot carry.
func (b *builder) checkBeneath(typ reflect.Type, blob place) error {
	open := map[reflect.Type]bool{} // the types that the walk is inside, since one may hold itself
	var check func(typ reflect.Type, at place) error
	check = func(typ reflect.Type, at place) error {
		switch {
		case at.tags.Secret:
			b.describe(at)
			return nil
		case isKernel(typ, "Table"), at.tags.Seats, at.tags.Predict, at.tags.Owner && !blob.tags.Owner:
			return b.errorf(at, "is a table, or is tagged seats, predict or owner, beneath a slice, map, pointer or long array, which is sent "+
				"as a whole; move it up into the state, a row or an entity")
		case open[typ]:
			return nil
		}
		open[typ] = true
		defer delete(open, typ)
		if err := b.checkSendable(typ, at); err != nil {
			return err
		}
		switch typ.Kind() {
		case reflect.Struct:
			return b.walkFields(typ, at, check)
		case reflect.Map:
			return cmp.Or(check(typ.Key(), at.element(0)), check(typ.Elem(), at.element(0)))
		case reflect.Array, reflect.Slice, reflect.Pointer:
			return check(typ.Elem(), at.element(0))
		default:
			return nil
		}
	}
	return check(typ, blob)
}

// unrolls reports whether an array is written out element by element.
func unrolls(array reflect.Type) bool { return hasOwnPath(array) || countValues(array) <= maxUnrolled }

// hasOwnPath reports whether a value holds something that is named by its index, if the value is an array's element.
func hasOwnPath(typ reflect.Type) bool { return holdsTable(typ) || holdsPaged(typ) }

// countValues returns how many lanes and blobs a type is written out as, or some number past maxUnrolled.
func countValues(typ reflect.Type) int {
	switch typ.Kind() {
	case reflect.Array:
		return min(typ.Len(), maxUnrolled+1) * min(countValues(typ.Elem()), maxUnrolled+1)
	case reflect.Struct:
		count := 0
		for f := range typ.Fields() {
			if own, _ := tags.Of(f.Tag); !own.Secret && !own.Const && !own.Scratch {
				count += countValues(f.Type)
			}
		}
		return max(count, 1)
	default:
		return 1
	}
}

func isArrayOfTables(typ reflect.Type) bool {
	return typ.Kind() == reflect.Array && (isKernel(typ.Elem(), "Table") || isArrayOfTables(typ.Elem()))
}

func holdsTable(typ reflect.Type) bool {
	switch typ.Kind() {
	case reflect.Array:
		return holdsTable(typ.Elem())
	case reflect.Struct:
		for f := range typ.Fields() {
			if own, _ := tags.Of(f.Tag); own.Seats || holdsTable(f.Type) {
				return true
			}
		}
		return isKernel(typ, "Table")
	default:
		return false
	}
}
