// Package mail carries a game's own messages between two peers: each once and in order, even when the link is re-made.
package mail

import (
	"bytes"
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
)

// The limits, in bytes.
const (
	MaxLetter = 16 << 10
	MaxQueued = 256 << 10 // for one peer, until it acknowledges
	postage   = 64        // counted for each letter, so that empty ones are bounded too
)

// Box holds the letters to one peer and counts those from it. The zero value is empty.
//
//	letter:    uvarint number, then the data
//	receipt:   uvarint number of the first letter that has not come
type Box struct {
	letters  [][]byte
	acked    int64
	size     int
	received int64
	owed     bool
}

// Fits reports whether there is room for a letter.
func (b *Box) Fits(size int) bool { return b.size+size+postage <= MaxQueued }

// Post queues a copy of data.
func (b *Box) Post(data []byte) {
	b.letters, b.size = append(b.letters, bytes.Clone(data)), b.size+len(data)+postage
}

// Pending returns the numbers of the letters that are not acknowledged.
func (b *Box) Pending() (from, end int64) { return b.acked, b.acked + int64(len(b.letters)) }

// Busy reports whether there is a letter or a receipt to send.
func (b *Box) Busy() bool { return b.owed || len(b.letters) > 0 }

// AppendLetter appends a pending letter.
func (b *Box) AppendLetter(dst []byte, n int64) []byte {
	return append(binary.AppendUvarint(dst, uint64(n)), b.letters[n-b.acked]...)
}

// Open reads a letter, and returns its data if it is the next one. A letter after a gap will be sent again.
func (b *Box) Open(body []byte) (data []byte, next bool, err error) {
	r := wire.NewReader(body)
	n := r.Tick()
	if r.Len() > MaxLetter {
		r.Fail(wire.ErrRange)
	}
	if r.Err() != nil {
		return nil, false, r.Err()
	}
	if b.owed = true; n != b.received {
		return nil, false, nil
	}
	b.received++
	return r.Rest(), true, nil
}

// AppendReceipt appends a receipt if one is owed.
func (b *Box) AppendReceipt(dst []byte) ([]byte, bool) {
	owed := b.owed
	b.owed = false
	return binary.AppendUvarint(dst, uint64(b.received)), owed
}

// Acknowledge reads a receipt.
func (b *Box) Acknowledge(body []byte) error {
	r := wire.NewReader(body)
	n := r.Tick()
	if _, end := b.Pending(); n > end {
		r.Fail(wire.ErrRange)
	}
	for ; r.Finish() == nil && b.acked < n; b.acked++ {
		b.size -= len(b.letters[0]) + postage
		b.letters[0], b.letters = nil, b.letters[1:]
	}
	return r.Finish()
}
