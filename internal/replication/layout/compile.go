package layout

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/tags"
	"github.com/isotick/isotick/kernel"
)

// maxUnrolled is the most lanes that an array is written out as. A longer one is a blob.
const maxUnrolled = 64

// Of returns the layout of a state type. The error names the field that cannot be replicated, and the remedy.
func Of[S any]() (*Layout, error) {
	if _, err := schema.For[S](); err != nil {
		return nil, err
	}
	l := &Layout{state: reflect.TypeFor[S]()}
	root := &Table{Kind: Root, MaxSlots: 1, typ: l.state}
	l.Tables = []*Table{root}
	b := builder{layout: l, table: root, record: &root.Record, lines: &l.lines, name: nameOf(l.state)}
	return l, b.build(l.state, place{})
}

// Event is the layout of an event type.
type Event struct {
	Record
	lines  []line
	schema uint64
}

// OfEvent returns the layout of an event type.
func OfEvent[E comparable]() (*Event, error) {
	eventType, err := schema.For[E]()
	if err != nil {
		return nil, err
	}
	e, typ := &Event{schema: eventType.Description().Hash()}, reflect.TypeFor[E]()
	b := builder{record: &e.Record, lines: &e.lines, name: nameOf(typ)}
	return e, b.build(typ, place{})
}

func nameOf(typ reflect.Type) string {
	name, _, _ := strings.Cut(typ.Name(), "[")
	return cmp.Or(name, typ.Kind().String())
}

func isKernel(typ reflect.Type, name string) bool {
	return typ.PkgPath() == reflect.TypeFor[kernel.Rand]().PkgPath() && nameOf(typ) == name
}

// isSecretByType reports whether a type is a kernel.SecretRand, or an unnamed array, slice or pointer of those.
func isSecretByType(typ reflect.Type) bool {
	kind := typ.Kind()
	if holdsOthers := kind == reflect.Array || kind == reflect.Slice || kind == reflect.Pointer; holdsOthers && typ.Name() == "" {
		return isSecretByType(typ.Elem())
	}
	return isKernel(typ, "SecretRand")
}

// builder makes one record.
type builder struct {
	layout *Layout // nil for an event
	table  *Table  // nil for an event
	record *Record
	lines  *[]line
	name   string // of the outermost type
	// metSecret says that the element of the present Paged has a secret.
	metSecret bool
}

// place is where a value stands in a record, and the tags that apply to it there.
type place struct {
	path   string
	offset uintptr
	tags   tags.Set
	// field is the path of the field that the value is, or is a component of.
	field string
}

// enter returns the place of a struct's field, which inherits what the tags above it say.
func (p place) enter(f reflect.StructField, own tags.Set) place {
	inner := place{path: p.path + "." + f.Name, offset: p.offset + f.Offset, tags: own}
	inner.tags.Secret = own.Secret || p.tags.Secret || !own.Seats && isSecretByType(f.Type)
	inner.tags.Owner = own.Owner || p.tags.Owner
	inner.tags.Cut = own.Cut || p.tags.Cut
	if own.Step == 0 && own.Angle == 0 {
		inner.tags.Step, inner.tags.Angle = p.tags.Step, p.tags.Angle
	}
	inner.field = inner.path
	return inner
}

// element returns the place of an array's element.
func (p place) element(offset uintptr) place {
	p.path += "[]"
	p.offset += offset
	p.field = p.path
	p.tags.Pos, p.tags.Seat = false, false
	return p
}

func (b *builder) errorf(at place, format string, args ...any) error {
	return fmt.Errorf("%s%s %s", b.name, at.path, fmt.Sprintf(format, args...))
}

func (b *builder) build(typ reflect.Type, at place) error {
	r := b.record
	r.Type, r.Size = typ, typ.Size()
	at.field = at.path
	if err := b.walk(typ, at); err != nil {
		return err
	}
	slices.SortStableFunc(r.Lanes, func(x, y Lane) int { return cmp.Compare(rank(x), rank(y)) })
	hasSeat := r.seat != nil || b.table != nil && b.table.Kind == Rows
	switch {
	case r.HasPrivate && !hasSeat:
		return b.errorf(at, "has a field tagged owner and none that names the owner; tag an integer field `isotick:\"seat\"`")
	case b.table != nil && b.table.Predict && !hasSeat:
		return b.errorf(at, "is in a table tagged predict and has no field that names its owner; tag an integer field `isotick:\"seat\"`")
	}
	return nil
}

func rank(lane Lane) int {
	if lane.isSmooth() {
		return 0
	}
	return 1
}

func (b *builder) walk(typ reflect.Type, at place) error {
	if err := b.findSpots(typ, at); err != nil {
		return err
	}
	isTable := isKernel(typ, "Table")
	inRoot := b.table != nil && b.table.Kind == Root
	switch {
	case at.tags.Secret:
		b.describe(at)
		return nil
	case plan.PagedElement(typ) != nil:
		return b.addPaged(plan.PagedElement(typ), at)
	case (isTable || at.tags.Seats) && !inRoot:
		return b.errorf(at, "is a table, or is tagged seats, inside an entity, a row or an event; move it up into the state")
	case at.tags.Seats:
		return b.addRows(typ, at)
	case at.tags.Owner && inRoot:
		return b.errorf(at, "is tagged owner and belongs to no seat; make it a slice tagged `isotick:\"seats,owner\"`, or a field of an entity")
	case isTable:
		return b.addEntities(typ, at)
	case at.tags.Predict && !isArrayOfTables(typ):
		return b.errorf(at, "is tagged predict and is no kernel.Table; tag the table that holds the entities")
	}
	if err := b.checkSendable(typ, at); err != nil {
		return err
	}
	switch {
	case plan.IntegerOf(typ) != 0:
		return b.addLane(typ, at)
	case typ.Kind() == reflect.Struct:
		return b.walkFields(typ, at, b.walk)
	case typ.Kind() == reflect.Array && unrolls(typ):
		for i := range typ.Len() {
			element := at.element(uintptr(i) * typ.Elem().Size())
			if hasOwnPath(typ.Elem()) {
				element.path = fmt.Sprintf("%s[%d]", at.path, i)
			}
			if err := b.walk(typ.Elem(), element); err != nil {
				return err
			}
		}
		return nil
	}
	return b.addBlob(typ, at)
}

// walkFields visits the saved fields of a struct. The components of a vector count as one field.
func (b *builder) walkFields(typ reflect.Type, at place, visit func(reflect.Type, place) error) error {
	for f := range typ.Fields() {
		own, _ := tags.Of(f.Tag) // The schema has checked it.
		if f.Name == "_" || own.Scratch || own.Const {
			continue
		}
		inner := at.enter(f, own)
		if isFixed(typ) || isKernel(typ, "Rand") || isKernel(typ, "History") {
			inner.field = at.field
		}
		if err := b.checkPlacement(typ, f, own, inner); err != nil {
			return err
		}
		if err := visit(f.Type, inner); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) checkSendable(typ reflect.Type, at place) error {
	switch {
	case schema.SavesItself(typ):
		return b.errorf(at, "saves itself, so its contents cannot be filtered; tag it `isotick:\"secret\"`, and keep what clients need in plain fields")
	case isKernel(typ, "Rand") && !at.tags.Owner:
		return b.errorf(at, "is a kernel.Rand, from which a client could foresee every draw; tag it `isotick:\"secret\"` or `isotick:\"owner\"`, "+
			"and seed it from a kernel.SecretRand")
	}
	return nil
}

func (b *builder) trait(at place) Trait {
	r := b.record
	name := strings.TrimPrefix(at.field, ".")
	if b.table != nil && b.table.Kind != Root {
		name = strings.TrimPrefix(strings.TrimPrefix(name, b.table.Name+"[]"), ".")
	}
	name = cmp.Or(name, "value")
	field := slices.Index(r.Fields, name)
	if field < 0 {
		field = len(r.Fields)
		r.Fields = append(r.Fields, name)
	}
	r.HasPrivate = r.HasPrivate || at.tags.Owner
	return Trait{Offset: at.offset, Field: field, Private: at.tags.Owner, Cut: at.tags.Cut}
}

func (b *builder) addLane(typ reflect.Type, at place) error {
	precision, err := precisionOf(typ, at.tags)
	if err != nil {
		return b.errorf(at, "%v", err)
	}
	if precision.isSmooth() {
		b.record.Smooth++
	}
	b.record.Lanes = append(b.record.Lanes, Lane{Trait: b.trait(at), Precision: precision})
	b.describe(at)
	return nil
}

func (b *builder) addRows(typ reflect.Type, at place) error {
	t := &Table{Kind: Rows, OwnerOnly: at.tags.Owner, MaxSlots: kernel.SeatLimit}
	switch typ.Kind() {
	case reflect.Slice:
		length := place{field: at.path + " (length)"}
		b.record.Lanes = append(b.record.Lanes, Lane{Trait: b.trait(length), Rows: t})
	case reflect.Array:
		t.MaxSlots = min(typ.Len(), kernel.SeatLimit)
	default:
		return b.errorf(at, "is tagged seats and is neither a slice nor an array; give each seat one element")
	}
	return b.addTable(t, typ, typ.Elem(), at)
}

func (b *builder) addEntities(typ reflect.Type, at place) error {
	parts := partsOf(typ)
	item := parts.items.Type.Elem()
	// The limit bounds what a server can make a client allocate.
	most := int64(kernel.MaxStateSize) / max(int64(item.Size()), 1)
	t := &Table{Kind: Entities, Predict: at.tags.Predict, MaxSlots: int(min(most, maxEntities)), parts: parts}
	return b.addTable(t, typ, item, at)
}

// maxEntities is the most slots in one table that are replicated.
const maxEntities = 1 << 22

func (b *builder) addTable(t *Table, typ, item reflect.Type, at place) error {
	t.Index, t.Name = len(b.layout.Tables), strings.TrimPrefix(at.path, ".")
	t.offset, t.typ = at.offset, typ
	b.layout.Tables = append(b.layout.Tables, t)
	inner := builder{layout: b.layout, table: t, record: &t.Record, lines: b.lines, name: b.name}
	inherited := tags.Set{Owner: at.tags.Owner, Cut: at.tags.Cut, Step: at.tags.Step, Angle: at.tags.Angle}
	return inner.build(item, place{path: at.path + "[]", tags: inherited})
}
