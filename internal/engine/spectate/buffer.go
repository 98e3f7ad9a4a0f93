package spectate

import (
	"time"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/engine/verify"
)

type batchEnd struct {
	end    int64
	chains uint32
	at     time.Duration
}

// Buffer holds back the ticks that have come, for a delay, and checks them once they have been run.
type Buffer struct {
	batches  deque.Deque[batchEnd]
	released int // how many of them are past the delay

	checked, allowed int64
	last             batchEnd
}

// NewBuffer returns a buffer that stands before a tick, with these folded chains.
func NewBuffer(tick int64, chains uint32) Buffer {
	return Buffer{checked: tick, allowed: tick, last: batchEnd{end: tick, chains: chains}}
}

// Add notes a batch.
func (b *Buffer) Add(end int64, chains uint32, now time.Duration) {
	if end > b.last.end {
		b.last = batchEnd{end, chains, now}
		*b.batches.Push() = b.last
	}
}

// End returns the first tick that has not come, and the folded chains before it.
func (b *Buffer) End() (tick int64, chains uint32) { return b.last.end, b.last.chains }

// Release returns the first tick that had not come by a time.
func (b *Buffer) Release(by time.Duration) int64 {
	for ; b.released < b.batches.Len() && b.batches.At(b.released).at <= by; b.released++ {
		b.allowed = b.batches.At(b.released).end
	}
	return b.allowed
}

// Checked returns how far the follower is known to agree with its source.
func (b *Buffer) Checked() int64 { return b.checked }

// Check compares the batches that the history has passed. If one differs, it returns its end.
func (b *Buffer) Check(h *verify.History) (end int64, differs bool) {
	for ; b.released > 0 && b.batches.At(0).end <= h.Confirmed(); b.released-- {
		a := b.batches.At(0)
		if h.At(a.end).Chains.Fold() != a.chains {
			return a.end, true
		}
		b.checked = a.end
		b.batches.DropFront(1)
	}
	return 0, false
}
