// Package mail carries letters of any size between two peers: each once and in order, even when the link is re-made.
package mail

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
)

const (
	// PieceSize is the most of a letter that one message holds.
	PieceSize = 16 << 10
	// window is the most bytes on their way, so that a large letter cannot fill the queues of the network.
	window = 256 << 10
	// postage is counted for each piece, so that empty letters are bounded too.
	postage = 64
)

type piece struct {
	data []byte
	rest int   // bytes of the letter after this piece
	end  int64 // all that was posted up to here, with postage
}

// Box holds the letters to one peer and joins those from it. The zero value is empty.
//
//	piece:     uvarint number, uvarint bytes of the letter still to come, then the data
//	receipt:   uvarint number of the first piece that has not come
type Box struct {
	pieces          []piece
	acked           int64
	posted, settled int64 // in bytes, with postage
	flushed         int64 // what was posted up to here need not wait for room

	received int64
	letter   []byte
	rest     int
	owed     bool
}

// Queued returns the bytes that are not acknowledged.
func (b *Box) Queued() int64 { return b.posted - b.settled }

// Fits reports whether a letter could set out at once.
func (b *Box) Fits(size int) bool { return b.Queued()+int64(size)+postage <= window }

// Post queues a letter, which must not change afterwards.
func (b *Box) Post(letter []byte) {
	for first := true; first || len(letter) > 0; first = false {
		n := min(len(letter), PieceSize)
		b.posted += int64(n) + postage
		b.pieces, letter = append(b.pieces, piece{letter[:n], len(letter) - n, b.posted}), letter[n:]
	}
}

// Flush makes all that is queued pending, for a sender that will not stay for the receipts.
func (b *Box) Flush() { b.flushed = b.posted }

// Pending returns the numbers of the pieces that are not acknowledged and may be sent.
func (b *Box) Pending() (from, end int64) {
	n := 0
	for n < len(b.pieces) && b.pieces[n].end <= max(b.settled+window, b.flushed) {
		n++
	}
	return b.acked, b.acked + int64(n)
}

// Busy reports whether there is a piece or a receipt to send.
func (b *Box) Busy() bool { return b.owed || len(b.pieces) > 0 }

// Moved returns a number that grows whenever a piece arrives at either end.
func (b *Box) Moved() int64 { return b.acked + b.received }

// Arriving returns how much of an unfinished letter has come, and its size.
func (b *Box) Arriving() (got, size int) { return len(b.letter), len(b.letter) + b.rest }

// AppendPiece appends a pending piece.
func (b *Box) AppendPiece(dst []byte, n int64) []byte {
	p := b.pieces[n-b.acked]
	return append(binary.AppendUvarint(binary.AppendUvarint(dst, uint64(n)), uint64(p.rest)), p.data...)
}

// Open reads a piece, and returns a letter of at most limit bytes if that completes one. The letter is the caller's to keep.
// A piece after a gap is ignored, and will be sent again.
func (b *Box) Open(body []byte, limit int) (letter []byte, whole bool, err error) {
	r := wire.NewReader(body)
	n, rest := r.Tick(), r.Count(limit)
	if n == b.received && (r.Len() > min(PieceSize, limit-rest) || b.rest > 0 && r.Len()+rest != b.rest || rest > 0 && r.Len() == 0) {
		r.Fail(wire.ErrRange)
	}
	if r.Err() != nil {
		return nil, false, r.Err()
	}
	if b.owed = true; n != b.received {
		return nil, false, nil
	}
	b.received++
	if b.letter, b.rest = append(b.letter, r.Rest()...), rest; rest > 0 {
		return nil, false, nil
	}
	letter, b.letter = b.letter, nil
	return letter, true, nil
}

// AppendReceipt appends a receipt, and reports whether one is owed.
func (b *Box) AppendReceipt(dst []byte) ([]byte, bool) {
	owed := b.owed
	b.owed = false
	return binary.AppendUvarint(dst, uint64(b.received)), owed
}

// Acknowledge reads a receipt.
func (b *Box) Acknowledge(body []byte) error {
	r := wire.NewReader(body)
	n := r.Tick()
	if n > b.acked+int64(len(b.pieces)) {
		r.Fail(wire.ErrRange)
	}
	for ; r.Finish() == nil && b.acked < n; b.acked++ {
		b.settled = b.pieces[0].end
		b.pieces[0], b.pieces = piece{}, b.pieces[1:]
	}
	return r.Finish()
}
