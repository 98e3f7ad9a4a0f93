package layout

import (
	"reflect"
	"strings"

	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/tags"
)

// maxNumbers is the most numbers that an element of a Paged may send.
const maxNumbers = 1 << 20

func (b *builder) addPaged(elem reflect.Type, at place) error {
	if b.table == nil || b.table.Kind != Root {
		return b.errorf(at, "is a kernel.Paged in a row, which is sent as a whole; move it into an array of the state that is not "+
			"tagged seats, or tag it `isotick:\"secret\"`")
	}
	if err := b.checkPagedTags(at); err != nil {
		return err
	}
	b.describePaged(at)
	b.metSecret = false
	numbers, err := b.numbersOf(elem, place{path: at.path + "[]", field: at.field + "[]"})
	if err != nil {
		return err
	}
	if len(numbers) == 0 {
		return b.errorf(at, "is a kernel.Paged whose elements are wholly secret; tag the Paged itself `isotick:\"secret\"`")
	}
	b.layout.Paged = append(b.layout.Paged, &Paged{
		Index:      len(b.layout.Paged),
		Name:       strings.TrimPrefix(at.path, "."),
		Field:      b.trait(at).Field,
		MaxLength:  plan.MaxPagedLength(elem),
		Element:    elem,
		HasSecrets: b.metSecret,
		offset:     at.offset,
		size:       elem.Size(),
		units:      unitsOf(numbers),
	})
	return nil
}

// checkPagedTags refuses, on a Paged or in its element, the tags that would give the clients different contents.
func (b *builder) checkPagedTags(at place) error {
	if t := at.tags; t.Owner || t.Seat || t.Seats || t.Predict || t.Pos {
		return b.errorf(at, "is tagged owner, seat, seats, predict or pos, on or in a kernel.Paged, which goes to everyone alike; "+
			"remove the tag, tag it `isotick:\"secret\"`, or keep the data in a row or an entity")
	}
	return nil
}

// numbersOf lists the numbers that are sent of an element, or of a part of one.
func (b *builder) numbersOf(typ reflect.Type, at place) (numbers []number, err error) {
	if at.tags.Secret || isSecretByType(typ) {
		at.tags.Secret, b.metSecret = true, true
		b.describe(at)
		return nil, nil
	}
	if err := b.checkPagedTags(at); err != nil {
		return nil, err
	}
	if err := b.checkSendable(typ, at); err != nil {
		return nil, err
	}
	switch typ.Kind() {
	case reflect.Struct:
		err = b.walkFields(typ, at, func(field reflect.Type, inner place) error {
			more, err := b.numbersOf(field, inner)
			numbers = append(numbers, more...)
			return err
		})
		return numbers, err
	case reflect.Array:
		return b.numbersOfArray(typ, at)
	default:
		b.describePaged(at)
		return []number{{offset: at.offset, kind: plan.IntegerOf(typ), bits: wireBits(typ)}}, nil
	}
}

func (b *builder) numbersOfArray(typ reflect.Type, at place) (numbers []number, err error) {
	first, err := b.numbersOf(typ.Elem(), at.element(0))
	if err != nil || len(first) == 0 {
		return nil, err
	}
	if typ.Len() > maxNumbers/len(first) {
		return nil, b.errorf(at, "has more than %d numbers, in one element of a kernel.Paged; make the elements smaller", maxNumbers)
	}
	for i := range typ.Len() {
		for _, n := range first {
			n.offset += uintptr(i) * typ.Elem().Size()
			numbers = append(numbers, n)
		}
	}
	return numbers, nil
}

// wireBits returns the width of a number on the wire, which is the same on every platform.
func wireBits(typ reflect.Type) uint8 {
	switch typ.Kind() {
	case reflect.Bool:
		return 1
	case reflect.Int, reflect.Uint:
		return 64
	default:
		return uint8(typ.Bits())
	}
}

// holdsPaged reports whether a type is or has a Paged that is sent.
func holdsPaged(typ reflect.Type) bool {
	switch {
	case plan.PagedElement(typ) != nil:
		return true
	case typ.Kind() == reflect.Array:
		return holdsPaged(typ.Elem())
	case typ.Kind() == reflect.Struct:
		for f := range typ.Fields() {
			if own, _ := tags.Of(f.Tag); !own.Secret && !own.Scratch && holdsPaged(f.Type) {
				return true
			}
		}
	}
	return false
}
