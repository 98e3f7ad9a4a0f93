package kernel

import (
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
)

type handle = control.Handle

// Frame is what Step and Decide receive for one tick. The frame itself is valid only during the call.
type Frame[I any] struct {
	Tick Tick
	// Inputs is by seat, with the zero value for an absent seat. Step may change them, or keep them in the state.
	Inputs []I

	handle
}

// Present reports whether a player holds seat s on this tick.
func (f *Frame[I]) Present(s Seat) bool { return present(controlOf(&f.handle).Present, s) }

// Fresh reports whether this is the first tick on which the present owner of seat s plays it, so that the game can set the
// seat up, or clear what an earlier owner left. On tick 0 every seat that is present is fresh. A seat whose owner returns
// after a drop is not.
func (f *Frame[I]) Fresh(s Seat) bool {
	return f.Present(s) && (f.Tick == 0 || present(controlOf(&f.handle).Fresh, s))
}

// Mark names the code that follows, for desync reports. It is near free in play.
func (f *Frame[I]) Mark(system string) {
	if on := controlOf(&f.handle).OnMark; on != nil {
		on(system)
	}
}

// End makes this tick the last of the match, if the tick is confirmed.
func (f *Frame[I]) End() { controlOf(&f.handle).Ended = true }

// controlOf exists because generic code, which is compiled in the game's package, inlines only from packages that the game imports.
func controlOf(h *handle) *control.Control { return control.In(h) }

// present exists for the same reason as controlOf.
func present(set seats.Set, s Seat) bool { return set.Has(int(s)) }

// digestOf exists for the same reason as controlOf.
func digestOf(set seats.Set) uint64 { return set.Digest() }

// sameSeats exists for the same reason as controlOf.
func sameSeats(a, b seats.Set) bool { return a.Equal(b) }
