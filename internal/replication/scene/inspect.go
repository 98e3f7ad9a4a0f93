package scene

import (
	"iter"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/kernel"
)

// Holding is all that a client holds of one record. It is for simtest, which compares it with what the server had.
type Holding struct {
	// ID is the server's, unless the record is a predicted spawn.
	ID kernel.Entity
	// Samples begins with the one that the record is drawn from.
	Samples          []Sample
	Drawn, Predicted bool
	// Offset is what has been added to the smooth lanes that are drawn, to hide a correction.
	Offset []float64
}

// Sample is a record's values on a tick, or its going.
type Sample struct {
	layout.Values
	Tick int64
	Gone bool
}

// Table returns a table by its index in the layout.
func (s *Scene) Table(index int) *Table { return s.tables[index] }

// PagesTick returns the tick of the newest packet that has changed a Paged.
func (s *Scene) PagesTick() int64 { return s.pagesTick }

// Holdings yields every record that the table knows of. Each is valid until the next is yielded.
func (t *Table) Holdings() iter.Seq[*Holding] {
	return func(yield func(*Holding) bool) {
		var h Holding
		for _, f := range t.figures {
			h = Holding{ID: f.id, Samples: h.Samples[:0], Drawn: f.drawnID != 0, Predicted: f.predicted(), Offset: f.offset}
			for i := range f.keyframes.Len() {
				k := f.keyframes.At(i)
				h.Samples = append(h.Samples, Sample{Values: k.Values, Tick: k.tick, Gone: k.exit != 0})
			}
			if !yield(&h) {
				return
			}
		}
	}
}
