package kernel_test

import (
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Mask is a set of optional components. Every entity also has health.
type Mask uint8

const (
	HasPos Mask = 1 << iota
	HasVel
)

// Archetype is the table of the entities that have one set of components. Each slice is a column.
type Archetype struct {
	Mask     Mask
	IDs      []uint32
	Health   []int32
	Pos, Vel []fixed.Vec2 // empty unless the mask has the component
}

// World is a small archetype ECS. Its pointers share their targets, so it could not be saved field by field.
type World struct {
	_ kernel.SavedAs[WorldData]

	tables []*Archetype // in order of creation, which is the order of every query
	free   []uint32     // IDs to use again, last first

	// These follow from the fields above, so they are not exported.
	byMask map[Mask]*Archetype
	places []Place // by ID
}

// Place is where an entity's components are. A free ID has no table.
type Place struct {
	table *Archetype
	row   int
}

// WorldData is all of a World that can affect a later tick.
type WorldData struct {
	Tables []Archetype // every table, even an empty one, in the world's order
	Free   []uint32    // in the world's order
}

// Spawn adds an entity and returns its ID.
func (w *World) Spawn(mask Mask, health int32) uint32 {
	id := uint32(len(w.places))
	if last := len(w.free) - 1; last >= 0 {
		id, w.free = w.free[last], w.free[:last]
	} else {
		w.places = append(w.places, Place{})
	}
	t := w.byMask[mask]
	if t == nil {
		t = w.addTable(mask)
	}
	w.places[id] = Place{t, len(t.IDs)}
	t.IDs = append(t.IDs, id)
	t.Health = append(t.Health, health)
	if mask&HasPos != 0 {
		t.Pos = append(t.Pos, fixed.Vec2{})
	}
	if mask&HasVel != 0 {
		t.Vel = append(t.Vel, fixed.Vec2{X: fixed.One})
	}
	return id
}

// addTable appends an empty table. It reuses one that a rollback removed, if there is one.
func (w *World) addTable(mask Mask) *Archetype {
	n := len(w.tables)
	w.tables = slices.Grow(w.tables, 1)[:n+1]
	if w.tables[n] == nil {
		w.tables[n] = new(Archetype)
	}
	t := w.tables[n]
	t.copyFrom(&Archetype{Mask: mask})
	if w.byMask == nil {
		w.byMask = map[Mask]*Archetype{}
	}
	w.byMask[mask] = t
	return t
}

// Despawn removes a living entity. The last row of its table takes its place.
func (w *World) Despawn(id uint32) {
	t, row := w.places[id].table, w.places[id].row
	w.places[t.IDs[len(t.IDs)-1]].row = row
	w.places[id] = Place{}
	w.free = append(w.free, id)
	t.IDs, t.Health = swapRemove(t.IDs, row), swapRemove(t.Health, row)
	t.Pos, t.Vel = swapRemove(t.Pos, row), swapRemove(t.Vel, row)
}

func swapRemove[T any](column []T, row int) []T {
	if len(column) == 0 {
		return column
	}
	column[row] = column[len(column)-1]
	return column[:len(column)-1]
}

// copyFrom reuses the memory of t, and shares none.
func (t *Archetype) copyFrom(from *Archetype) {
	t.Mask = from.Mask
	t.IDs = append(t.IDs[:0], from.IDs...)
	t.Health = append(t.Health[:0], from.Health...)
	t.Pos = append(t.Pos[:0], from.Pos...)
	t.Vel = append(t.Vel[:0], from.Vel...)
}

// ExportState overwrites all of to.
func (w *World) ExportState(to *WorldData) {
	to.Tables = slices.Grow(to.Tables[:0], len(w.tables))[:len(w.tables)]
	for i, t := range w.tables {
		to.Tables[i].copyFrom(t)
	}
	to.Free = append(to.Free[:0], w.free...)
}

// ImportState replaces the world, and rebuilds its indexes. The data may come from a file or a peer.
func (w *World) ImportState(from *WorldData) error {
	if err := w.importTables(from.Tables); err != nil {
		return err
	}
	w.free = append(w.free[:0], from.Free...)
	return w.findPlaces()
}

func (w *World) importTables(tables []Archetype) error {
	w.tables = w.tables[:0] // also drops the tables that a mispredicted tick made
	clear(w.byMask)
	for i := range tables {
		t := &tables[i]
		if w.byMask[t.Mask] != nil {
			return fmt.Errorf("two tables have the mask %b", t.Mask)
		}
		if len(t.Health) != len(t.IDs) || len(t.Pos) != t.rowsWith(HasPos) || len(t.Vel) != t.rowsWith(HasVel) {
			return fmt.Errorf("the columns of table %d differ in length", i)
		}
		w.addTable(t.Mask).copyFrom(t)
	}
	return nil
}

func (t *Archetype) rowsWith(component Mask) int {
	if t.Mask&component == 0 {
		return 0
	}
	return len(t.IDs)
}

// findPlaces rebuilds w.places. Each ID must be in one table or in the free list, once.
func (w *World) findPlaces() error {
	count := len(w.free)
	for _, t := range w.tables {
		count += len(t.IDs)
	}
	w.places = slices.Grow(w.places[:0], count)[:count]
	unclaimed := Place{row: -1}
	for id := range w.places {
		w.places[id] = unclaimed
	}
	claim := func(t *Archetype, ids []uint32) error {
		for row, id := range ids {
			if id >= uint32(count) || w.places[id] != unclaimed {
				return fmt.Errorf("the ID %d is repeated or out of range", id)
			}
			w.places[id] = Place{t, row}
		}
		return nil
	}
	err := claim(nil, w.free)
	for _, t := range w.tables {
		err = errors.Join(err, claim(t, t.IDs))
	}
	return err
}

// Order is a seat's input.
type Order struct {
	Spawn bool
	Mask  Mask
}

// runSystems is one tick. The order of the tables and of their rows decides who gets which random number.
func runSystems(w *World, r *kernel.Rand, f *kernel.Frame[Order]) {
	f.Mark("spawn")
	for _, order := range f.Inputs {
		if order.Spawn {
			w.Spawn(order.Mask&(HasPos|HasVel), 20)
		}
	}
	f.Mark("move")
	for _, t := range w.tables {
		for row := range min(len(t.Pos), len(t.Vel)) {
			t.Pos[row] = t.Pos[row].Add(t.Vel[row])
		}
	}
	f.Mark("decay")
	for _, t := range w.tables {
		for row := len(t.IDs) - 1; row >= 0; row-- {
			t.Health[row] -= int32(r.Range(1, 6))
			if t.Health[row] <= 0 {
				w.Despawn(t.IDs[row])
			}
		}
	}
}

// Swarm is the state of the game.
type Swarm struct {
	Rand  kernel.Rand
	World World
}

var SwarmGame = kernel.Game[Swarm, Order]{
	Name: "swarm", Version: "1", TickRate: 60,
	Init: func(s *Swarm, m kernel.Match) error {
		s.Rand = kernel.NewRand(m.Seed)
		return nil
	},
	Step: func(s *Swarm, f *kernel.Frame[Order]) { runSystems(&s.World, &s.Rand, f) },
}

// An archetype ECS rolls back, with its free list, the order of its tables and its empty tables.
func ExampleSavedAs() {
	sim, err := kernel.New(SwarmGame, kernel.Match{Seats: 1, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	show := func(when string) {
		var data WorldData
		sim.State().World.ExportState(&data)
		fmt.Print(when, ": free ", data.Free)
		for _, t := range data.Tables {
			fmt.Printf(", table %02b %v", t.Mask, t.IDs)
		}
		fmt.Println()
	}
	sim.Step([]Order{{Spawn: true, Mask: HasPos | HasVel}})
	sim.Step([]Order{{Spawn: true, Mask: HasPos}})
	sim.State().World.Despawn(0)
	show("saved")

	ring := kernel.NewRing(sim, 8)
	ring.Save()
	tick, hash := sim.Tick(), sim.Hash()
	sim.Step([]Order{{Spawn: true, Mask: HasVel}})
	show("mispredicted")

	if err := ring.Restore(tick); err != nil {
		log.Fatal(err)
	}
	show("restored")
	fmt.Println(sim.Hash() == hash)
	// Output:
	// saved: free [0], table 11 [], table 01 [1]
	// mispredicted: free [], table 11 [], table 01 [1], table 10 [0]
	// restored: free [0], table 11 [], table 01 [1]
	// true
}
