package screen

import (
	"slices"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/kernel"
)

// table holds the records of one table that are in sight.
type table struct {
	*layout.Table
	scene.ChangeLog
	drawn layout.Store
	keys  *uint64 // the last that any table has given out

	figures []*figure // by slot; nil for one that is not in sight
	// moving lists the figures whose smooth lanes have changed between the last two looks.
	moving, spare []*figure

	between []int64 // scratch
}

// figure is one record that is in sight.
type figure struct {
	id        kernel.Entity
	key       uint64
	isPrivate bool
	// values is the record at the last look, and from its smooth lanes at the look before.
	values layout.Values
	from   []int64
}

func newTable(t *layout.Table, drawn plan.Address, keys *uint64) *table {
	return &table{Table: t, ChangeLog: scene.NewChangeLog(t), drawn: t.In(drawn), keys: keys, between: make([]int64, t.Smooth)}
}

func (t *table) draw(id kernel.Entity, values layout.Values, isPrivate bool) {
	if missing := id.Index() + 1 - len(t.figures); missing > 0 {
		t.figures = append(t.figures, make([]*figure, missing)...)
	}
	f := t.figures[id.Index()]
	enters := f == nil
	if enters {
		f = t.add(id)
	}
	// A private field that has been withheld until now must not slide in from zero, nor out to it.
	jumps := enters || f.isPrivate != isPrivate || t.Cuts(f.values, values)
	if !jumps && !slices.Equal(f.values.Words[:t.Smooth], values.Words[:t.Smooth]) {
		copy(f.from, f.values.Words)
		t.moving = append(t.moving, f)
	}
	at := t.drawn.Item(id.Index())
	f.isPrivate = isPrivate
	copy(f.values.Words, values.Words)
	t.ScatterWords(at, values.Words)
	t.ScatterBlobs(at, values.Blobs, f.values.Blobs)
	if enters {
		t.Note(scene.Change{Kind: scene.Entered, ID: id, Key: f.key}, at)
	}
}

func (t *table) add(id kernel.Entity) *figure {
	if len(t.spare) == 0 {
		t.spare = append(t.spare, &figure{values: t.NewValues(), from: make([]int64, t.Smooth)})
	}
	f := t.spare[len(t.spare)-1]
	t.spare = t.spare[:len(t.spare)-1]
	*t.keys++
	f.id, f.key = id, *t.keys
	t.figures[id.Index()] = f
	t.drawn.Put(id)
	return f
}

func (t *table) erase(id kernel.Entity, removed bool) {
	slot := id.Index()
	f := t.figures[slot]
	change := scene.Change{Kind: scene.Left, ID: id, Key: f.key}
	if removed {
		change.Kind = scene.Removed
	}
	t.Note(change, t.drawn.Item(slot))
	t.drawn.Vacate(slot)
	clear(f.values.Blobs)
	t.figures[slot] = nil
	t.spare = append(t.spare, f)
}

// move puts the moving figures a part of the way from one look to the next.
func (t *table) move(part float64) {
	for _, f := range t.moving {
		scene.Blend(&t.Record, f.from, f.values.Words, part, t.between)
		t.ScatterWords(t.drawn.Item(f.id.Index()), t.between)
	}
}

// arrive ends all movement, before a new look.
func (t *table) arrive() {
	t.move(1)
	t.moving = t.moving[:0]
}
