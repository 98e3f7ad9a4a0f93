package layout

import (
	"reflect"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/tags"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// tableParts is where the fields of a kernel.Table lie in it.
type tableParts struct {
	items                   reflect.StructField
	generations, free, adds uintptr
}

func partsOf(table reflect.Type) tableParts {
	field := func(name string) reflect.StructField {
		f, _ := table.FieldByName(name)
		return f
	}
	return tableParts{field("Items"), field("generations").Offset, field("free").Offset, field("adds").Offset}
}

// ID returns the kernel.Entity of a slot. The root and each row have generation 1.
func ID(slot int, generation uint32) kernel.Entity {
	return kernel.Entity(generation)<<32 | kernel.Entity(slot)
}

// Generation returns the other half of what ID is given.
func Generation(id kernel.Entity) uint32 { return uint32(id >> 32) }

// Store is one table of one state.
type Store struct {
	table *Table
	// At is the address of the table's field.
	At plan.Address
}

// In returns the table as the state at an address holds it.
func (t *Table) In(state plan.Address) Store { return Store{t, state.Add(t.offset)} }

// Items returns the first record, and how many slots may be in use.
func (s Store) Items() (first plan.Address, slots int) {
	switch t := s.table; {
	case t.Kind == Entities:
		first, slots = s.At.Add(t.parts.items.Offset).Slice()
		return first, min(slots, len(*s.generations()))
	case t.Kind == Root || t.typ.Kind() == reflect.Array:
		return s.At, t.MaxSlots
	default:
		first, slots = s.At.Slice()
		return first, min(slots, t.MaxSlots)
	}
}

// Slots returns how many slots may be in use.
func (s Store) Slots() int {
	_, slots := s.Items()
	return slots
}

// Item returns the record in a slot that the store has memory for.
func (s Store) Item(slot int) plan.Address {
	first, _ := s.Items()
	return first.Add(uintptr(slot) * s.table.Size)
}

// Generations returns those of a table of entities, by slot. One is odd while its slot is in use.
func (s Store) Generations() []uint32 { return (*s.generations())[:s.Slots()] }

func (s Store) generations() *[]uint32 { return plan.As[[]uint32](s.At.Add(s.table.parts.generations)) }

func (s Store) free() *[]uint32 { return plan.As[[]uint32](s.At.Add(s.table.parts.free)) }

// Holds reports whether the store has a record with this ID.
func (s Store) Holds(id kernel.Entity) bool {
	if id.Index() >= s.Slots() {
		return false
	}
	return s.table.Kind != Entities || (*s.generations())[id.Index()] == Generation(id)
}

// Watch has a table of entities tell adds of each Add, or with nil stops that.
func (s Store) Watch(adds *control.Adds) {
	if adds != nil {
		adds.Of = s.generations()
	}
	*plan.As[*control.Adds](s.At.Add(s.table.parts.adds)) = adds
}

const (
	// spareSlots is the room that a client's table keeps, so that a predicted Add seldom moves the items.
	spareSlots = 64
	// noSlot fills a client's list of free slots. Only its length counts, which gives Table.Len.
	noSlot = 1<<32 - 1
)

// Put makes a vacant slot of a client's state hold a zero record with an ID, and returns the record.
func (s Store) Put(id kernel.Entity) plan.Address {
	t, slot := s.table, id.Index()
	switch {
	case t.Kind == Entities:
		s.extend(slot + 1)
		(*s.generations())[slot] = Generation(id)
		*s.free() = (*s.free())[:len(*s.free())-1]
	case t.Kind == Rows && t.typ.Kind() == reflect.Slice:
		// The root says how long the slice is, and may do so later.
		rows := s.At.Value(t.typ)
		rows.Grow(max(slot+1-rows.Len(), 0))
	}
	return s.Item(slot)
}

// extend gives a client's table of entities at least so many slots.
func (s Store) extend(slots int) {
	generations := s.generations()
	if slots <= len(*generations) {
		return
	}
	items := s.At.Add(s.table.parts.items.Offset).Value(s.table.parts.items.Type)
	items.Grow(slots + spareSlots - items.Len())
	items.SetLen(slots + spareSlots)
	for len(*generations) < slots {
		*generations = append(*generations, 0)
		*s.free() = append(*s.free(), noSlot)
	}
}

// Vacate undoes Put.
func (s Store) Vacate(slot int) {
	s.wipe(slot)
	if s.table.Kind == Entities {
		(*s.generations())[slot] = 0
		*s.free() = append(*s.free(), noSlot)
	}
}

// wipe makes the saved fields of a row or an entity zero. The root is always overwritten whole.
func (s Store) wipe(slot int) {
	switch t := s.table; {
	case t.Kind == Root:
	case t.Kind == Rows && t.typ.Kind() == reflect.Array:
		clearSaved(s.Item(slot), t.Type)
	default:
		s.Item(slot).Value(t.Type).SetZero()
	}
}

func (s Store) resize(length int) {
	rows := s.At.Value(s.table.typ)
	rows.Grow(max(length-rows.Len(), 0))
	rows.SetLen(length)
}

// Clear makes the saved fields of a state zero. Const data and scratch stay, and so does a value that saves itself, which
// may not work without what Init has built.
func (l *Layout) Clear(state plan.Address) { clearSaved(state, l.state) }

func clearSaved(at plan.Address, typ reflect.Type) {
	switch {
	case schema.SavesItself(typ):
	case plan.PagedElement(typ) != nil:
		at.Value(typ).SetZero()
	case typ.Kind() == reflect.Struct:
		for f := range typ.Fields() {
			if set, _ := tags.Of(f.Tag); !set.Const && !set.Scratch {
				clearSaved(at.Add(f.Offset), f.Type)
			}
		}
	case typ.Kind() == reflect.Array && plan.IntegerOf(typ.Elem()) == 0:
		for i := range typ.Len() {
			clearSaved(at.Add(uintptr(i)*typ.Elem().Size()), typ.Elem())
		}
	default:
		at.Value(typ).SetZero()
	}
}
