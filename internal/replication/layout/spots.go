package layout

import (
	"reflect"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/tags"
)

// findSpots notes a field that is tagged seat or pos. It may be secret.
func (b *builder) findSpots(typ reflect.Type, at place) error {
	r := b.record
	if b.table != nil && b.table.Kind != Entities {
		return nil
	}
	if at.tags.Seat {
		kind := plan.IntegerOf(typ)
		if kind == 0 || kind == plan.Bool || r.seat != nil {
			return b.errorf(at, "is tagged seat; that is for one integer field of an entity or event, such as a kernel.Seat")
		}
		r.seat = &Lane{Trait: Trait{Offset: at.offset}, Precision: Precision{Kind: kind}}
	}
	if at.tags.Pos {
		components := componentsOf(typ, at.offset)
		if len(components) < 2 || r.pos != nil {
			return b.errorf(at, "is tagged pos; that is for one vector of an entity, such as a fixed.Vec2")
		}
		r.pos = components[:2]
	}
	if at.tags.Secret && typ.Kind() == reflect.Struct && !isKernel(typ, "Table") && !schema.SavesItself(typ) {
		return b.walkFields(typ, at, b.findSpots)
	}
	return nil
}

// componentsOf returns the numbers that a struct or an array begins with.
func componentsOf(typ reflect.Type, offset uintptr) (components []Lane) {
	add := func(component reflect.Type, within uintptr) {
		if p, _ := precisionOf(component, tags.Set{}); p.Kind != 0 && p.Kind != plan.Bool {
			components = append(components, Lane{Trait: Trait{Offset: offset + within}, Precision: p})
		}
	}
	switch typ.Kind() {
	case reflect.Struct:
		for f := range typ.Fields() {
			add(f.Type, f.Offset)
		}
	case reflect.Array:
		for i := range min(typ.Len(), 2) {
			add(typ.Elem(), uintptr(i)*typ.Elem().Size())
		}
	default:
	}
	return components
}
