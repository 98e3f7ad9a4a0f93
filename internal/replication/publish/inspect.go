package publish

import (
	"iter"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/kernel"
)

// Sighting is how a view shows one entity. It is for simtest, which records views and plays them back.
type Sighting struct {
	ID        kernel.Entity
	Weight    uint8
	Predicted bool
}

// Sightings yields what has been shown so far of a table of entities, by its index in the layout.
func (v *View) Sightings(table int) iter.Seq[Sighting] {
	return func(yield func(Sighting) bool) {
		s := v.publisher.shelves[table]
		for slot := range s.sight.shown.All() {
			seen := Sighting{ID: layout.ID(slot, s.generations[slot]), Weight: s.weight(slot), Predicted: s.sight.predicted.Has(slot)}
			if !yield(seen) {
				return
			}
		}
	}
}

// Shares reports whether the client gets a seat's private fields.
func (v *View) Shares(seat int) bool { return v.allies.Has(seat) }

// PastFirstCore reports whether the client's first core has been sent, and is not on its way in pieces.
func (v *View) PastFirstCore() bool {
	s := v.subscriber
	return s.round > 1 && (s.download == nil || !s.download.isFirst())
}
