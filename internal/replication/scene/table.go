package scene

import (
	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/mirror"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// Table holds the figures of one table.
type Table struct {
	*layout.Table
	ChangeLog

	base, predicted, drawn layout.Store

	figures   []*figure
	byID      map[kernel.Entity]*figure // none is provisional
	bySpawn   map[int64]*figure         // all are provisional
	occupants map[int]*figure           // of the drawn state's slots
	// own lists the figures that are predicted.
	own []*figure
	// lingering is how many figures of the last frame had gone on the server, and waited for the drawing clock.
	lingering int

	// coreSpawns is how many entities Step had added for the seat by the core's tick, and spawns by the prediction's.
	coreSpawns, spawns int64
	adds               control.Adds

	// Scratch.
	was, is []int64
	passing []*figure
	values  layout.Values
	encoded []byte
}

func newTable(t *layout.Table, states States) *Table {
	return &Table{
		Table:     t,
		base:      t.In(states.Base),
		predicted: t.In(states.Predicted),
		drawn:     t.In(states.Drawn),
		byID:      map[kernel.Entity]*figure{},
		bySpawn:   map[int64]*figure{},
		occupants: map[int]*figure{},
		adds:      control.Adds{Provisional: true},
		ChangeLog: NewChangeLog(t),
		values:    t.NewValues(),
		was:       make([]int64, t.Smooth),
		is:        make([]int64, t.Smooth),
	}
}

// Key returns the key of an entity of the drawn state, or 0.
func (t *Table) Key(id kernel.Entity) uint64 {
	if f := t.occupants[id.Index()]; f != nil && f.drawnID == id {
		return f.key
	}
	return 0
}

func (t *Table) newFigure(key uint64) *figure {
	f := &figure{
		key:        key,
		baseBlobs:  make([]string, len(t.Blobs)),
		drawnBlobs: make([]string, len(t.Blobs)),
		shown:      make([]int64, t.Smooth),
		offset:     make([]float64, t.Smooth),
	}
	t.figures = append(t.figures, f)
	return f
}

// find returns the figure that a change is of. A real entity takes over the figure of the spawn that predicted it.
func (s *Scene) find(t *Table, c *mirror.Change) *figure {
	if f := t.byID[c.ID]; f != nil {
		return f
	}
	f := t.bySpawn[c.Spawn]
	if f == nil {
		f = t.newFigure(s.newKey())
	}
	delete(t.bySpawn, c.Spawn)
	f.id, f.provisional = c.ID, false
	t.byID[c.ID] = f
	return f
}

func (s *Scene) update(t *Table, c *mirror.Change) {
	f := s.find(t, c)
	timing := s.timing()
	// A figure that has been drawn past its newest keyframe was drawn on a guess.
	guessed := f.drawnID != 0 && !f.drawnPredicted && f.exists() && float64(f.newest().tick) < timing.now
	if guessed {
		f.reach(timing.now)
		f.locate(&t.Record, timing, t.was)
	}
	mode := c.Mode
	if !s.predicts() {
		mode &^= delta.Predicted
	}
	f.add(&t.Record, c.Sample, mode, timing.interval)
	if guessed && !f.newest().cut {
		f.reach(timing.now)
		f.locate(&t.Record, timing, t.is)
		f.hide(&t.Record, t.was, t.is)
	}
	if f.predicted() {
		t.list(f)
	}
	if s.predicts() {
		t.putInBase(f)
	}
}

func (t *Table) putInBase(f *figure) {
	if !f.inBase {
		t.base.Put(f.id)
		f.inBase = true
	}
	at, k := t.base.Item(f.id.Index()), f.newest()
	t.ScatterWords(at, k.Words)
	t.ScatterBlobs(at, k.Blobs, f.baseBlobs)
}

// maxLingering is how many figures may wait for the drawing clock to reach their going. Past that they go early.
const maxLingering = 1 << 14

// leave notes that a figure goes on a tick. One that is predicted is drawn ahead of the others, so it has gone already.
func (t *Table) leave(f *figure, tick int64, exit ChangeKind) {
	if f.predicted() || t.lingering > maxLingering {
		f.keyframes.Truncate(0)
		tick = 0
	}
	f.push(tick).exit = exit
	f.mode, f.alive = 0, false
	if f.inBase {
		t.base.Vacate(f.id.Index())
		f.inBase = false
		clear(f.baseBlobs)
	}
}
