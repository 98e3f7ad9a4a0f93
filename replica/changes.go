package replica

import (
	"fmt"

	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/kernel"
)

// ChangeKind says how an entity has come into a client's state, or gone from it. For one key, Entered and the others alternate.
type ChangeKind uint8

// The kinds.
const (
	Entered   = ChangeKind(scene.Entered)   // it has come into sight, or been made
	Left      = ChangeKind(scene.Left)      // it has gone out of sight, and may still exist
	Removed   = ChangeKind(scene.Removed)   // it was in sight when it was removed
	Withdrawn = ChangeKind(scene.Withdrawn) // it was a predicted spawn that the server never made
)

// String returns the kind in lower case.
func (k ChangeKind) String() string {
	if k < Entered || k > Withdrawn {
		return fmt.Sprintf("ChangeKind(%d)", uint8(k))
	}
	return [...]string{"entered", "left", "removed", "withdrawn"}[k-Entered]
}

// Change is one entity's coming or going.
type Change[T any] struct {
	Kind ChangeKind
	ID   kernel.Entity
	Key  uint64 // see [Key]
	// Value is the entity as it is first drawn, or was last drawn.
	Value T
}

// Changes returns what came into a table of [Client.State] and what went from it in the last Update. A view makes and frees its
// sprites by them. The slice is valid until the next Update.
func Changes[S, I, T any](c *Client[S, I], t *kernel.Table[T]) []Change[T] {
	table := c.picture.changes(plan.AddressOf(t))
	if table == nil || len(table.Changes) == 0 {
		return nil
	}
	list, ok := table.View.(*[]Change[T])
	if !ok {
		list = new([]Change[T])
		table.View = list
	}
	*list = (*list)[:0]
	for i, change := range table.Changes {
		*list = append(*list, Change[T]{Kind: ChangeKind(change.Kind), ID: change.ID, Key: change.Key, Value: scene.Last[T](table, i)})
	}
	return *list
}

// Key returns a number by which a view can know an entity of [Client.State], or 0 if the table has no such entity. No two
// entities of one client have the same. A predicted spawn changes its ID when the server's copy comes, and keeps its key.
func Key[S, I, T any](c *Client[S, I], t *kernel.Table[T], id kernel.Entity) uint64 {
	return c.picture.key(plan.AddressOf(t), id)
}
