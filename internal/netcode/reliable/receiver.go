package reliable

import (
	"encoding/binary"
	"errors"

	"github.com/isotick/isotick/internal/wire"
)

// ErrTooLarge means that a stream holds a message past the receiver's limit. Nothing after it can be read.
var ErrTooLarge = errors.New("a message is past the limit")

// Receiver puts fragments back into messages.
type Receiver struct {
	// HoldAcks keeps the acks back, and with them the sender, while the receiver cannot take more messages.
	HoldAcks bool

	received int64  // the offset of the first byte that has not come
	buffer   []byte // the bytes that have come, from the start of a message on
	read     int    // how many of them Next has returned
	broken   bool

	ackOwed  bool
	gapRound int64 // 0, or 1 more than the round of a fragment that came after a gap
	gapEnd   int64 // where that fragment began
}

// ReceiveFragment reads a fragment. Call Next until it has returned every message that the fragment completes.
func (r *Receiver) ReceiveFragment(body []byte) error {
	reader := wire.NewReader(body)
	round := reader.Tick()
	offset := reader.Tick()
	data := reader.Rest()
	switch {
	case reader.Err() != nil:
		return reader.Err()
	case len(data) > MaxFragment:
		return wire.ErrRange
	case r.broken:
		return ErrTooLarge
	}
	r.ackOwed = true
	if offset > r.received {
		r.gapRound, r.gapEnd = max(r.gapRound, round+1), offset
		return nil
	}
	// Next compacts only when it runs out of messages, which a sender can keep it from ever doing.
	if r.read > r.Unread() {
		r.compact()
	}
	fresh := data[min(r.received-offset, int64(len(data))):]
	r.buffer = append(r.buffer, fresh...)
	r.received += int64(len(fresh))
	if r.received >= r.gapEnd {
		r.gapRound = 0 // The fragments had only changed places, on the way through different relays.
	}
	return nil
}

// Next returns the next whole message, if it has at most limit bytes, or nil if there is none. The message is valid until
// the next call.
func (r *Receiver) Next(limit int) ([]byte, error) {
	rest := r.buffer[r.read:]
	size, prefix := binary.Uvarint(rest)
	if prefix < 0 || size > uint64(limit) {
		r.broken = true
		r.buffer, r.read = nil, 0
		return nil, ErrTooLarge
	}
	end := prefix + int(size)
	if prefix == 0 || end > len(rest) {
		r.compact()
		return nil, nil
	}
	r.read += end
	return rest[prefix:end:end], nil
}

// compact lets go of the messages that have been read.
func (r *Receiver) compact() {
	if r.read == 0 {
		return
	}
	rest := r.buffer[r.read:]
	if cap(r.buffer) > keptBuffer {
		r.buffer = nil
	}
	r.buffer = append(r.buffer[:0], rest...)
	r.read = 0
}

// Received returns how many bytes have come in all.
func (r *Receiver) Received() int64 { return r.received }

// Unread returns how many bytes have come that Next has not returned.
func (r *Receiver) Unread() int { return len(r.buffer) - r.read }

// Partial returns what has come of an unfinished message.
func (r *Receiver) Partial() []byte {
	rest := r.buffer[r.read:]
	_, prefix := binary.Uvarint(rest)
	if prefix <= 0 {
		return nil
	}
	return rest[prefix:]
}

// Arriving returns how much of an unfinished message has come, and its size. Both are 0 until its size is known.
func (r *Receiver) Arriving() (got, size int) {
	total, _ := binary.Uvarint(r.buffer[r.read:])
	return len(r.Partial()), int(total)
}

// AppendAck appends an ack, and reports whether one is owed. It stays owed until AckSent.
func (r *Receiver) AppendAck(dst []byte) ([]byte, bool) {
	dst = binary.AppendUvarint(dst, uint64(r.received))
	return binary.AppendUvarint(dst, uint64(r.gapRound)), r.ackOwed && !r.HoldAcks
}

// AckSent notes that the transport has taken the ack.
func (r *Receiver) AckSent() { r.ackOwed, r.gapRound = false, 0 }
