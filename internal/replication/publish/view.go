package publish

import (
	"fmt"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// The weights. Package replica documents them.
const (
	Hidden = 0
	Normal = 16
	Exact  = 255
)

// View collects what one client may see in one round. Package replica documents its methods.
type View struct {
	publisher  *Publisher
	subscriber *Subscriber
	seat       int
	// allies holds the seats whose private fields the client gets, its own among them.
	allies seats.Bitmap
}

// look fills in the view of a subscriber.
func (p *Publisher) look(sub *Subscriber, mayPlay bool) {
	v := &p.view
	*v = View{publisher: p, subscriber: sub, seat: sub.seat}
	if !mayPlay {
		v.seat = layout.Nobody
	}
	v.Share(v.seat)
	for _, s := range p.shelves {
		s.sight.reset()
		if s.Predict && v.seat != layout.Nobody {
			for _, slot := range s.owned[v.seat] {
				s.sight.predict(int(slot))
			}
		}
	}
	if v.seat == sub.seat && p.game.See != nil {
		p.game.See(v)
	}
	p.shelves[0].sight.show(0, Exact)
	for _, s := range p.shelves {
		if s.Kind == layout.Rows {
			v.showRows(s)
		}
	}
}

func (v *View) showRows(s *shelf) {
	for slot := range s.generations {
		switch {
		case !s.inUse(slot):
		case slot == v.seat:
			s.sight.predict(slot)
		case !s.OwnerOnly || v.allies.Has(int(s.owners[slot])):
			s.sight.show(slot, Normal)
		}
	}
}

// Seat returns the client's seat, or layout.Nobody.
func (v *View) Seat() int { return v.seat }

// Share grants a seat's private fields.
func (v *View) Share(seat int) {
	if seat >= 0 && seat < v.publisher.game.Seats {
		v.allies.Add(seat)
	}
}

// shelfAt panics if the game names a table that is not replicated, which no packet can make it do.
func (v *View) shelfAt(table plan.Address) *shelf {
	for _, s := range v.publisher.shelves {
		if s.store.At == table && s.Kind == layout.Entities {
			return s
		}
	}
	panic("replica: the table is secret, or is not a field of the state that See was given; pass the field's address, and not that of a copy")
}

func (s *shelf) holds(id kernel.Entity) bool {
	slot := id.Index()
	return slot < len(s.generations) && id == layout.ID(slot, s.generations[slot]) && s.inUse(slot)
}

// Show shows one entity.
func (v *View) Show(table plan.Address, id kernel.Entity, weight uint8) {
	if s := v.shelfAt(table); s.holds(id) {
		s.sight.show(id.Index(), weight)
	}
}

// ShowAll shows a whole table.
func (v *View) ShowAll(table plan.Address, weight uint8) {
	s := v.shelfAt(table)
	for slot := range s.generations {
		if s.inUse(slot) {
			s.sight.show(slot, weight)
		}
	}
}

// ShowNear shows the entities within a radius. weigh may be nil.
func (v *View) ShowNear(table plan.Address, at fixed.Vec2, radius fixed.Q32, weigh func(kernel.Entity) uint8) {
	s := v.shelfAt(table)
	if !s.HasPos() {
		panic(fmt.Sprintf("replica: ShowNear needs to know where the entities of %s are; tag a vector `isotick:\"pos\"`", s.Name))
	}
	if radius < 0 {
		return
	}
	c := circle{x: float64(at.X), y: float64(at.Y), radius: float64(radius)}
	if weigh == nil {
		s.showCircle(c, &v.subscriber.books[s.Index].surroundings)
		return
	}
	ask := func(entries []located) {
		for _, e := range entries {
			if slot := int(e.slot); c.squaredDistance(e.x, e.y) <= c.limit() {
				s.sight.show(slot, weigh(layout.ID(slot, s.generations[slot])))
			}
		}
	}
	s.grid.moversNear(c, ask)
	s.grid.still.near(c, 0, ask)
}

// Predict has the client predict an entity, or with on false stops that.
func (v *View) Predict(table plan.Address, id kernel.Entity, on bool) {
	s := v.shelfAt(table)
	switch {
	case !s.holds(id):
	case !on:
		s.sight.predicted.Remove(id.Index())
	case v.seat == layout.Nobody:
		s.sight.show(id.Index(), Exact)
	default:
		s.sight.predict(id.Index())
	}
}

// Sees reports whether an entity has been shown in this round.
func (v *View) Sees(table plan.Address, id kernel.Entity) bool {
	s := v.shelfAt(table)
	return s.holds(id) && s.sight.shown.Has(id.Index())
}

// Saw reports whether an entity was shown in the round before.
func (v *View) Saw(table plan.Address, id kernel.Entity) bool {
	return v.subscriber.books[v.shelfAt(table).Index].has(id, v.subscriber.lastTick)
}
