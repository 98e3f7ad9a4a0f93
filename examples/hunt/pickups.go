package hunt

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	// MostRockets is how many a hunter can carry.
	MostRockets = 6

	medkitHealth  = 50
	rocketsInABox = 2
	pickupReach   = BodyRadius + fixed.One*2/5
	restockTicks  = 5 * TickRate
)

func (s *State) mostPickups() int { return len(s.Arena.Walls) / 3 }

func (s *State) dropPickup() {
	s.Pickups.Add(Pickup{Pos: s.Arena.streetPoint(&s.Rand), Kind: PickupKind(s.Rand.IntN(int(pickupKinds)))})
}

// restock replaces the pickups that have been taken, in new places.
func (s *State) restock(t kernel.Tick) {
	if t%restockTicks != 0 {
		return
	}
	for s.Pickups.Len() < s.mostPickups() {
		s.dropPickup()
	}
}

func (s *State) takePickups(f *kernel.Frame[Input]) {
	for id, p := range s.Pickups.All() {
		// Most hunters are far away, and a box is quicker to test than a distance.
		near := around(p.Pos, p.Pos, pickupReach)
		for _, h := range s.Hunters.All() {
			if near.Contains(h.Pos) && h.Needs(p.Kind) {
				h.take(p.Kind)
				kernel.Emit(f, Took{Seat: h.Seat, Kind: p.Kind})
				s.Pickups.Remove(id)
				break
			}
		}
	}
}

// Needs reports whether the hunter would take a pickup.
func (h *Hunter) Needs(kind PickupKind) bool {
	switch {
	case h.Down:
		return false
	case kind == Medkit:
		return h.Health < FullHealth
	}
	return h.Rockets < MostRockets
}

func (h *Hunter) take(kind PickupKind) {
	if kind == Medkit {
		h.Health = min(h.Health+medkitHealth, FullHealth)
		return
	}
	h.Rockets = min(h.Rockets+rocketsInABox, MostRockets)
}
