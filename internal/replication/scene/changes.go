package scene

import (
	"reflect"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/kernel"
)

// ChangeKind says how an entity has come into the drawn state, or gone from it. Package replica documents the kinds.
type ChangeKind uint8

// The kinds.
const (
	Entered ChangeKind = iota + 1
	Left
	Removed
	Withdrawn
)

// Change is one entity's coming or going.
type Change struct {
	Kind ChangeKind
	ID   kernel.Entity
	Key  uint64
}

// ChangeLog holds what has come into one table of a drawn state in the last frame, and what has gone from it.
type ChangeLog struct {
	Changes []Change
	// View is the reader's to use, for a buffer that lasts as long as the log.
	View any

	table *layout.Table
	// lastValues is a slice that holds, for each of the changes, the item as it was last drawn.
	lastValues reflect.Value
}

// NewChangeLog returns an empty log.
func NewChangeLog(t *layout.Table) ChangeLog {
	return ChangeLog{table: t, lastValues: reflect.New(reflect.SliceOf(t.Type)).Elem()}
}

// Note adds a change, with a copy of its item. Only a table of entities keeps any.
func (l *ChangeLog) Note(c Change, item plan.Address) {
	if l.table.Kind != layout.Entities {
		return
	}
	count := len(l.Changes)
	l.Changes = append(l.Changes, c)
	l.lastValues.Grow(1)
	l.lastValues.SetLen(count + 1)
	l.lastValues.Index(count).Set(item.Value(l.table.Type))
}

// ForgetChanges empties the log.
func (l *ChangeLog) ForgetChanges() {
	l.Changes = l.Changes[:0]
	l.lastValues.Clear()
	l.lastValues.SetLen(0)
}

// Last returns the item of one of the changes, as it was last drawn.
func Last[T any](l *ChangeLog, change int) T {
	return *l.lastValues.Index(change).Addr().Interface().(*T)
}
