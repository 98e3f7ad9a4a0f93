package kernel

import "github.com/isotick/isotick/internal/step"

type handle = step.Handle

// Frame is what Step receives for one tick. The frame itself is valid only during the call.
type Frame[I any] struct {
	Tick Tick
	// Inputs is by seat, with the zero value for an absent seat. Step may change them, or keep them in the state.
	Inputs []I

	handle
}

// Present reports whether a player holds seat s on this tick.
func (f *Frame[I]) Present(s Seat) bool { return present(control(&f.handle).Present, s) }

// Mark names the code that follows, for desync reports. It is near free in play.
func (f *Frame[I]) Mark(system string) {
	if on := control(&f.handle).OnMark; on != nil {
		on(system)
	}
}

// End makes this tick the last of the match, if the tick is confirmed.
func (f *Frame[I]) End() { control(&f.handle).Ended = true }

// control exists because generic code, which is compiled in the game's package, inlines only from packages that the game imports.
func control(h *handle) *step.Control { return step.In(h) }

// A negative seat becomes a huge shift, which gives zero.
func present(mask uint64, s Seat) bool { return mask>>uint(s)&1 != 0 }
