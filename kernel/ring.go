package kernel

import "fmt"

// Ring keeps a simulation's most recent snapshots, to roll back to. It reuses their memory.
type Ring[S, I any] struct {
	sim      *Sim[S, I]
	capacity int
	slots    []*Sim[S, I] // grows to capacity; the saved ones start at first, in tick order, and wrap around
	first, n int
}

// NewRing returns an empty ring that keeps up to capacity snapshots of s, and at least one.
func NewRing[S, I any](s *Sim[S, I], capacity int) *Ring[S, I] {
	return &Ring[S, I]{sim: s, capacity: max(capacity, 1)}
}

// Save keeps the simulation as it is now, in place of the oldest snapshot if the ring is full. Snapshots of this tick
// and later ones are forgotten, since they belong to a timeline that has been left.
func (r *Ring[S, I]) Save() {
	var slot *Sim[S, I]
	for ; r.n > 0; r.n-- {
		newest := r.at(r.n - 1)
		if newest.tick < r.sim.tick {
			break
		}
		slot = newest
	}
	switch {
	case slot != nil: // a forgotten snapshot is reused
	case r.n < len(r.slots):
		slot = r.at(r.n)
	case r.n < r.capacity:
		r.slots = append(r.slots, r.sim.Clone())
		r.n++
		return
	default:
		slot = r.at(0)
		r.first = r.index(1)
		r.n--
	}
	slot.CopyFrom(r.sim)
	r.n++ // only now, since a copy may panic
}

// Restore takes the simulation back to when Tick() was t. The snapshot stays, so it can be restored again.
// If the ring does not hold that tick, the simulation is unchanged.
func (r *Ring[S, I]) Restore(t Tick) error {
	for i := r.n - 1; i >= 0; i-- {
		if saved := r.at(i); saved.tick == t {
			r.sim.CopyFrom(saved)
			return nil
		}
	}
	if r.n == 0 {
		return fmt.Errorf("kernel: cannot restore tick %d, because the ring is empty; call Save first", t)
	}
	return fmt.Errorf("kernel: cannot restore tick %d, because the ring holds %d snapshots from tick %d to %d; save every tick, or use a larger ring",
		t, r.n, r.at(0).tick, r.at(r.n-1).tick)
}

func (r *Ring[S, I]) at(i int) *Sim[S, I] { return r.slots[r.index(i)] }

func (r *Ring[S, I]) index(i int) int {
	i += r.first
	if i >= len(r.slots) {
		i -= len(r.slots)
	}
	return i
}
