// Package verify keeps the hash chains of the confirmed ticks and compares them with those that other peers report.
package verify

import (
	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/hashchain"
)

// History holds a Point for each tick from Oldest to Confirmed.
type History struct {
	points            deque.Deque[hashchain.Point]
	oldest, confirmed int64
	last              hashchain.Point // kept beside the ring, since each tick and each packet needs it
}

// Reset makes p, the moment before tick t, the only point.
func (h *History) Reset(t int64, p hashchain.Point) {
	h.points.Truncate(0)
	h.oldest = t
	h.push(t, p)
}

// Replace makes p the moment before tick t, and forgets the later ones.
func (h *History) Replace(t int64, p hashchain.Point) {
	h.points.Truncate(int(t - h.oldest))
	h.push(t, p)
}

// Add confirms one tick, given the hash of the state after it and of its inputs.
func (h *History) Add(state, inputs uint64) {
	point := h.points.Push()
	chains := hashchain.Chains{
		State:  hashchain.Link(h.last.Chains.State, state),
		Inputs: hashchain.Link(h.last.Chains.Inputs, inputs),
	}
	point.Hash, point.Chains = state, chains
	h.last.Hash, h.last.Chains = state, chains
	h.confirmed++
}

func (h *History) push(t int64, p hashchain.Point) {
	*h.points.Push() = p
	h.confirmed, h.last = t, p
}

// Oldest returns the first tick that At knows.
func (h *History) Oldest() int64 { return h.oldest }

// Confirmed returns the last tick that At knows. The ticks before it are final.
func (h *History) Confirmed() int64 { return h.confirmed }

// At returns the point before tick t.
func (h *History) At(t int64) hashchain.Point { return *h.points.At(int(t - h.oldest)) }

// Last returns the point at Confirmed.
func (h *History) Last() hashchain.Point { return h.last }

// Trim forgets the points before t, which is at most Confirmed.
func (h *History) Trim(t int64) {
	if t > h.oldest {
		h.points.DropFront(int(t - h.oldest))
		h.oldest = t
	}
}
