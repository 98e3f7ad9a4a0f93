package kernel

import (
	"fmt"
	"iter"

	"github.com/isotick/isotick/internal/sim/control"
)

// Entity identifies an item of a [Table]. Once the item is removed the ID finds nothing, even after its slot is used
// again. It is safe to keep in the state and to take from an input. The zero Entity is none.
type Entity uint64

func entity(slot int, generation uint32) Entity { return Entity(generation)<<32 | Entity(slot) }

// Index returns the entity's place in [Table.Items], which also suits a parallel slice. It does not change.
func (e Entity) Index() int { return int(e & (1<<31 - 1)) }

// String returns the index and how often that slot has been used, such as "118v2".
func (e Entity) String() string {
	if e == 0 {
		return "none"
	}
	return fmt.Sprintf("%dv%d", uint32(e), (uint64(e)>>32+1)/2)
}

// Table holds entities in flat memory, so that a snapshot is a plain copy. The zero Table is empty and ready for use.
//
// A pointer from Get or All is good until the table grows, so call Get again after an Add, or [Table.Reserve] enough
// beforehand. Growth depends on the state alone: a write through an outdated pointer is lost on every peer alike.
//
// ExportState and ImportState copy a Table with [Copy]. AppendState has no way to save one: keep the table beside such a
// type in the state, and Entity values in it.
type Table[T any] struct {
	// Items is by [Entity.Index], with the zero value in unused slots. Do not reorder or reslice it.
	Items []T

	generations []uint32 // by slot, up to the highest ever used; odd while the slot is in use
	free        []uint32 // slots to use again, last first

	adds *control.Adds // nil except during a Step that replication watches
}

// Len returns the number of entities.
func (t *Table[T]) Len() int { return max(len(t.generations)-len(t.free), 0) }

// Reserve makes room for n entities in all. Until there are more, Add does not move the items.
// Unused slots are copied and hashed like the others.
func (t *Table[T]) Reserve(n int) {
	if n > len(t.Items) {
		// Never append: whether that moves the items depends on spare capacity, which differs between peers.
		items := make([]T, n)
		copy(items, t.Items)
		t.Items = items
	}
}

// Add stores item and returns its new ID.
func (t *Table[T]) Add(item T) Entity {
	slot := t.vacancy()
	if slot >= len(t.Items) {
		t.Reserve(slot + slot/8 + 8)
	}
	t.generations[slot]++
	t.Items[slot] = item
	if t.watched() {
		t.adds.Note(slot, &t.generations[slot])
	}
	return entity(slot, t.generations[slot])
}

func (t *Table[T]) watched() bool { return t.adds != nil && t.adds.Of == &t.generations }

// vacancy returns an unused slot. Like the other methods it trusts no field, since a table may be decoded from any bytes.
func (t *Table[T]) vacancy() int {
	reuses := !t.watched() || !t.adds.Provisional
	for n := len(t.free); n > 0 && reuses; n-- {
		slot := t.free[n-1]
		t.free = t.free[:n-1]
		if uint(slot) < uint(len(t.generations)) && t.generations[slot]&1 == 0 {
			return int(slot)
		}
	}
	t.generations = append(t.generations, 0)
	return len(t.generations) - 1
}

// Get returns the item with this ID, or nil if there is none.
func (t *Table[T]) Get(id Entity) *T {
	slot, generation := uint(uint32(id)), uint32(id>>32)
	if slot >= uint(len(t.generations)) || slot >= uint(len(t.Items)) {
		return nil
	}
	if generation&1 == 0 || t.generations[slot] != generation {
		return nil
	}
	return &t.Items[slot]
}

// Remove deletes the item with this ID, and reports whether there was one. No other item moves.
func (t *Table[T]) Remove(id Entity) bool {
	item := t.Get(id)
	if item == nil {
		return false
	}
	var zero T
	*item = zero
	t.generations[id.Index()]++
	t.free = append(t.free, uint32(id))
	return true
}

// All yields every entity in the order of [Entity.Index]. The loop may add and remove. An entity removed before its
// turn is skipped; one that is added is visited only if it reuses a slot that the loop has yet to reach.
func (t *Table[T]) All() iter.Seq2[Entity, *T] {
	return func(yield func(Entity, *T) bool) {
		end := len(t.generations)
		for slot := 0; slot < end && slot < len(t.generations) && slot < len(t.Items); slot++ {
			if g := t.generations[slot]; g&1 != 0 && !yield(entity(slot, g), &t.Items[slot]) {
				return
			}
		}
	}
}
