// Package layout reads a state type's tags, and says which of its values go to whom.
//
// It sees a state as tables of records. The fields outside all tables are the one record of the root table, each slice or array
// tagged seats is a table of rows, and each kernel.Table is one of entities. A record is a list of lanes, each an integer, and
// of blobs, each the encoding of a string, slice, map, pointer or long array. Secret fields are in neither.
//
// A kernel.Paged is in no record. It is an array of units, each some numbers of one element.
package layout

import (
	"reflect"

	"github.com/isotick/isotick/internal/schema/plan"
)

// Layout is the tables of one state type.
type Layout struct {
	Tables []*Table // the root first
	Paged  []*Paged
	state  reflect.Type
	lines  []line
	once   []onceField
}

// Kind says what a table holds.
type Kind uint8

// The kinds.
const (
	Root Kind = iota
	Rows
	Entities
)

// Table is one place in the state that holds records.
type Table struct {
	Index int
	Name  string // its path in the state, or "" for the root
	Kind  Kind
	Record
	// Predict says that a seat's own entities are predicted, and OwnerOnly that a row goes to its seat alone.
	Predict, OwnerOnly bool
	// MaxSlots is how many of its slots are replicated.
	MaxSlots int

	offset uintptr
	typ    reflect.Type // of the field
	parts  tableParts
}

// Record is the layout of one entity, row or event, or of the root.
type Record struct {
	// Lanes begins with the Smooth ones, which are rounded and interpolated.
	Lanes  []Lane
	Smooth int
	Blobs  []Blob
	// Fields names what the lanes and blobs are parts of.
	Fields []string
	// HasPrivate says that some lane or blob is for the owner alone.
	HasPrivate bool

	Type reflect.Type
	Size uintptr
	seat *Lane
	pos  []Lane
}

// Trait is what the tags say of a lane or a blob.
type Trait struct {
	Offset       uintptr
	Field        int
	Private, Cut bool
}

// Lane is one integer of a record.
type Lane struct {
	Trait
	Precision
	// Rows is set if the lane is the length of that table's slice.
	Rows *Table
}

// Blob is a value whose size may vary. The empty string stands for one that is withheld.
type Blob struct {
	Trait
	part *plan.Part
	typ  reflect.Type
}

// Check returns an error unless some bytes are a value of the blob.
func (b *Blob) Check(encoded []byte) error {
	if len(encoded) == 0 {
		return nil
	}
	return b.part.Check(encoded)
}

// HasPos reports whether a field is tagged pos.
func (r *Record) HasPos() bool { return len(r.pos) > 0 }

// Pos returns the first two components of the field tagged pos, as values of fixed.Q32.
func (r *Record) Pos(at plan.Address) (x, y int64) {
	first, second := &r.pos[0], &r.pos[1]
	return at.Add(first.Offset).Load(first.Kind) << (32 - first.fraction), at.Add(second.Offset).Load(second.Kind) << (32 - second.fraction)
}

// Nobody is the owner of a record that has none.
const Nobody = -1

// Owner returns the seat that a record's own field names, in a match of so many seats.
func (r *Record) Owner(at plan.Address, seatCount int) int {
	if r.seat == nil {
		return Nobody
	}
	seat := at.Add(r.seat.Offset).Load(r.seat.Kind)
	if seat < 0 || seat >= int64(seatCount) {
		return Nobody
	}
	return int(seat)
}
