package publish

import (
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// spawns numbers the entities that Step adds to a table for each seat. A client numbers those that it predicts alike, and so
// knows which real entity each has become.
type spawns struct {
	adds   control.Adds
	counts []int64 // by seat
	bySlot []spawn
}

type spawn struct {
	id     kernel.Entity
	seat   int
	number int64
}

// BeforeStep begins to watch the tables that are predicted. It must be followed by AfterStep, before Decide.
func (p *Publisher) BeforeStep() {
	for _, s := range p.shelves {
		if s.Predict {
			s.spawns.adds.IDs = s.spawns.adds.IDs[:0]
			s.store.Watch(&s.spawns.adds)
		}
	}
}

// AfterStep numbers the entities that Step has added.
func (p *Publisher) AfterStep() {
	for _, s := range p.shelves {
		if s.Predict {
			s.store.Watch(nil)
			s.numberSpawns(p.game.Seats)
		}
	}
}

func (s *shelf) numberSpawns(seatCount int) {
	for _, added := range s.spawns.adds.IDs {
		id := kernel.Entity(added)
		if !s.store.Holds(id) {
			continue
		}
		seat := s.Owner(s.store.Item(id.Index()), seatCount)
		if seat == layout.Nobody {
			continue
		}
		s.spawns.counts[seat]++
		s.spawns.bySlot = grown(s.spawns.bySlot, id.Index()+1)
		s.spawns.bySlot[id.Index()] = spawn{id: id, seat: seat, number: s.spawns.counts[seat]}
	}
}

// count returns how many entities Step has added for a seat.
func (s *spawns) count(seat int) int64 {
	if seat == layout.Nobody || s.counts == nil {
		return 0
	}
	return s.counts[seat]
}

// numberOf returns which of a seat's spawns an entity is, counted from 1, or 0 if it is none of them.
func (s *spawns) numberOf(id kernel.Entity, seat int) int64 {
	if id.Index() >= len(s.bySlot) {
		return 0
	}
	if known := s.bySlot[id.Index()]; known.id == id && known.seat == seat {
		return known.number
	}
	return 0
}
