package kernel

import "github.com/isotick/isotick/fixed"

// Lag is how old a seat's view of the others was when it gave an input, in sixteenths of a tick. Make it a field of the
// input: under package replica the library fills it in, and in the other modes it is zero.
type Lag uint16

// The unit and the limit of a Lag.
const (
	LagPerTick Lag = 16
	MaxLag     Lag = (historyTicks - 1) * LagPerTick // 31 ticks
)

const historyTicks = 32

// History holds a value of each of the last 32 ticks, so that Decide can test a shot against what the shooter saw. The zero
// value is empty. Values are stored by assignment, so T should hold no slice, map or pointer.
type History[T any] struct {
	values [historyTicks]T // by tick, modulo their number
	newest Tick
	count  uint8
}

// Record stores the value after tick t. Recording that tick again replaces the value. Any tick other than that or the next
// begins the history anew.
func (h *History[T]) Record(t Tick, v T) {
	switch {
	case h.count > 0 && t == h.newest:
	case h.count > 0 && t == h.newest+1:
		h.count = min(h.count, historyTicks-1) + 1
	default:
		*h = History[T]{count: 1}
	}
	h.newest = t
	*h.at(t) = v
}

// At returns the values on either side of the moment that lies lag before tick now, and how far that moment is from a
// towards b. If either was not recorded, or is too old, ok is false.
func (h *History[T]) At(now Tick, lag Lag) (a, b T, part fixed.Q32, ok bool) {
	after := now - Tick(lag/LagPerTick)
	before := after
	if rest := lag % LagPerTick; rest != 0 {
		before--
		part = fixed.Q32(LagPerTick-rest) * (fixed.One / fixed.Q32(LagPerTick))
	}
	if !h.holds(before) || !h.holds(after) {
		return a, b, 0, false
	}
	return *h.at(before), *h.at(after), part, true
}

// holds reports whether tick t is recorded. It trusts no field, since a history may be decoded from any bytes.
func (h *History[T]) holds(t Tick) bool {
	return t <= h.newest && uint64(h.newest-t) < uint64(min(h.count, historyTicks))
}

// Clear forgets all values. Call it after a teleport, so that nobody is hit where they never were.
func (h *History[T]) Clear() { *h = History[T]{} }

func (h *History[T]) at(t Tick) *T { return &h.values[uint64(t)%historyTicks] }
