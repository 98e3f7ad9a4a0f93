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
	points deque.Deque[Point]
	oldest int64
}

// Reset makes p, the moment before tick t, the only point.
func (h *History) Reset(t int64, p Point) {
	h.points.Truncate(0)
	*h.points.Push(), h.oldest = p, t
}

// Replace makes p the moment before tick t, and forgets the later ones.
func (h *History) Replace(t int64, p Point) {
	h.points.Truncate(int(t - h.oldest))
	*h.points.Push() = p
}

// Add confirms one tick, given the hash of the state after it and of its inputs.
func (h *History) Add(state, inputs uint64) {
	last := h.points.Back().Chains
	*h.points.Push() = Point{state, Chains{Link(last.State, state), Link(last.Inputs, inputs)}}
}

// Oldest returns the first tick that At knows.
func (h *History) Oldest() int64 { return h.oldest }

// Confirmed returns the last tick that At knows. The ticks before it are final.
func (h *History) Confirmed() int64 { return h.oldest + int64(h.points.Len()) - 1 }

// At returns the point before tick t.
func (h *History) At(t int64) Point { return *h.points.At(int(t - h.oldest)) }

// Last returns the point at Confirmed.
func (h *History) Last() Point { return *h.points.Back() }

// Trim forgets the points before t, which is at most Confirmed.
func (h *History) Trim(t int64) {
	if t > h.oldest {
		h.points.DropFront(int(t - h.oldest))
		h.oldest = t
	}
}

type claim struct {
	tick int64
	fold uint32
}

// maxClaims bounds the reports that wait for this peer to confirm their tick. The chain makes the newest stand for
// any that are left out.
const maxClaims = 32

// Witness compares one peer's reports with the history.
type Witness struct {
	claims    deque.Deque[claim]
	confirmed int64
	verified  int64
}

// NewWitness returns a witness that agrees up to tick t.
func NewWitness(t int64) Witness { return Witness{confirmed: t, verified: t} }

// Confirmed returns how far the peer says that it has confirmed.
func (w *Witness) Confirmed() int64 { return w.confirmed }

// Verified returns how far the peer is known to agree.
func (w *Witness) Verified() int64 { return w.verified }

// Claim takes a report: the peer's folded chains before tick t.
func (w *Witness) Claim(t int64, fold uint32) {
	if t <= w.confirmed {
		return
	}
	w.confirmed = t
	if w.claims.Len() < maxClaims {
		w.claims.Push()
	}
	*w.claims.Back() = claim{t, fold}
}

// Forget discards the reports that wait.
func (w *Witness) Forget() { w.claims.Truncate(0) }

// Check compares the reports that the history has reached. If one differs, it returns that report's tick: the fault
// lies between Verified and it.
func (w *Witness) Check(h *History) (tick int64, differs bool) {
	n := w.claims.Len()
	for n > 0 && w.claims.At(n-1).tick > h.Confirmed() {
		n--
	}
	// The newest stands for the others, unless it differs.
	for i := n - 1; i >= 0 && w.claims.At(i).tick >= h.oldest; i-- {
		c := w.claims.At(i)
		if h.At(c.tick).Chains.Fold() == c.fold {
			w.verified = c.tick
			break
		}
		tick, differs = c.tick, true
	}
	if !differs {
		w.claims.DropFront(n)
	}
	return tick, differs
}
