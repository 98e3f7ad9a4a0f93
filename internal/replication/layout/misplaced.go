package layout

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/tags"
)

// onceField is a field of a state that is tagged once.
type onceField struct {
	holder reflect.Type // the struct that declares it
	path   string
}

// checkPlacement refuses a field's own tags if they could have no effect, wherever the struct that declares the field stood. A tag
// that is idle only here is accepted, since the same struct may also be an entity, an event or a part of the input.
func (b *builder) checkPlacement(holder reflect.Type, f reflect.StructField, own tags.Set, at place) error {
	inState := b.layout != nil
	if inState && own.Once {
		b.layout.once = append(b.layout.once, onceField{holder: holder, path: b.name + at.path})
	}
	ofTheStateItself := inState && holder == b.layout.state
	switch {
	case (own.Step != 0 || own.Angle != 0) && !canRound(f.Type, own.Seats, holder.PkgPath()):
		return b.errorf(at, "is tagged step or angle and has no number that can be rounded: a slice, map, pointer, long array, "+
			"kernel.Paged or another package's private data is sent exact; remove the tag, or copy the numbers to entities and tag them there")
	case ofTheStateItself && own.Loose:
		return b.errorf(at, "is tagged loose, which is for a field of an event; remove the tag")
	case ofTheStateItself && (own.Seat || own.Pos):
		return b.errorf(at, "is tagged seat or pos, which are for a field of an entity; remove the tag, or move the field into a kernel.Table")
	}
	return nil
}

// canRound reports whether a type has a number that a step or an angle would apply to. The private fields of a package other than
// the tag's do not count, since the game cannot know what rounding does to them.
func canRound(typ reflect.Type, isRows bool, tagPackage string) bool {
	switch kind := typ.Kind(); {
	case isKernel(typ, "Table"):
		return canRound(partsOf(typ).items.Type.Elem(), false, tagPackage)
	case kind == reflect.Slice && isRows, kind == reflect.Array && (isRows || unrolls(typ)):
		return canRound(typ.Elem(), false, tagPackage)
	case kind == reflect.Struct:
		for f := range typ.Fields() {
			own, _ := tags.Of(f.Tag) // The schema has checked it.
			isSent := f.Name != "_" && !own.Secret && !own.Const && !own.Scratch
			isKnown := f.IsExported() || f.PkgPath == tagPackage || isFixed(typ)
			if isSent && isKnown && canRound(f.Type, own.Seats, tagPackage) {
				return true
			}
		}
		return false
	}
	number := plan.IntegerOf(typ)
	return number != 0 && number != plan.Bool
}

// CheckOnce refuses a field of the state that is tagged once, unless the input type holds its struct too. With a nil input type
// it refuses only the state's own fields.
func (l *Layout) CheckOnce(input reflect.Type) error {
	var ofInput []reflect.Type
	if input != nil {
		ofInput = appendParts(nil, input)
	}
	for _, field := range l.once {
		isKnown := input != nil || field.holder == l.state
		if isKnown && !slices.Contains(ofInput, field.holder) {
			return fmt.Errorf("%s is tagged once, which is for a field of the input; remove the tag, and emit an event for what must show once", field.path)
		}
	}
	return nil
}

// appendParts appends a type and all the types that it is made of, unless they are in the list.
func appendParts(list []reflect.Type, typ reflect.Type) []reflect.Type {
	if slices.Contains(list, typ) {
		return list
	}
	list = append(list, typ)
	switch typ.Kind() {
	case reflect.Struct:
		for f := range typ.Fields() {
			list = appendParts(list, f.Type)
		}
	case reflect.Map:
		list = appendParts(appendParts(list, typ.Key()), typ.Elem())
	case reflect.Array, reflect.Slice, reflect.Pointer:
		list = appendParts(list, typ.Elem())
	default:
	}
	return list
}
