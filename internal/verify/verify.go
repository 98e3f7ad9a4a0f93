// Package verify chains the hashes of confirmed ticks and compares the chains with those that other peers report.
package verify

import (
	"math/bits"

	"github.com/isotick/isotick/internal/deque"
)

// Chains sums up a match so far. A difference on one tick stays in the chain for good. Inputs have a chain of their
// own, which tells a fault of the protocol from a fault of the game.
type Chains struct{ State, Inputs uint64 }

// Fold returns the 32 bits that packets carry.
func (c Chains) Fold() uint32 { return uint32(Link(c.State, c.Inputs) >> 32) }

// Link adds a value to a chain. It is one-to-one in each argument, so chains that differ cannot meet again on equal
// values.
func Link(chain, value uint64) uint64 {
	x := (bits.RotateLeft64(chain, 27) ^ value) * 0x9e3779b97f4a7c15
	return (x ^ x>>31) * 0xbf58476d1ce4e5b9
}

// Point is what is kept of the moment before a tick.
type Point struct {
	Hash   uint64 // of the state alone
	Chains Chains
}

// History holds a Point for each tick from Oldest to Confirmed.
type History struct {
	points            deque.Deque[Point]
	oldest, confirmed int64
	last              Point // kept beside the ring, since each tick and each packet needs it
}

// Reset makes p, the moment before tick t, the only point.
func (h *History) Reset(t int64, p Point) {
	h.points.Truncate(0)
	*h.points.Push(), h.oldest, h.confirmed, h.last = p, t, t, p
}

// Replace makes p the moment before tick t, and forgets the later ones.
func (h *History) Replace(t int64, p Point) {
	h.points.Truncate(int(t - h.oldest))
	*h.points.Push(), h.confirmed, h.last = p, t, p
}

// Add confirms one tick, given the hash of the state after it and of its inputs.
func (h *History) Add(state, inputs uint64) {
	p := Point{state, Chains{Link(h.last.Chains.State, state), Link(h.last.Chains.Inputs, inputs)}}
	h.confirmed, h.last = h.confirmed+1, p
	*h.points.Push() = p
}

// Oldest returns the first tick that At knows.
func (h *History) Oldest() int64 { return h.oldest }

// Confirmed returns the last tick that At knows. The ticks before it are final.
func (h *History) Confirmed() int64 { return h.confirmed }

// At returns the point before tick t.
func (h *History) At(t int64) Point { return *h.points.At(int(t - h.oldest)) }

// Last returns the point at Confirmed.
func (h *History) Last() Point { return h.last }

// Trim forgets the points before t, which is at most Confirmed.
func (h *History) Trim(t int64) {
	if t > h.oldest {
		h.points.DropFront(int(t - h.oldest))
		h.oldest = t
	}
}
