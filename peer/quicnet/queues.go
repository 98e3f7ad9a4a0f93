package quicnet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/peer"
)

// overhead is charged for each queued message, so that a flood of empty ones is bounded too.
const overhead = 32

var errProtocol = errors.New("it broke the protocol")

// outbox keeps a lane's framed messages until the other end has them, which lets a lane outlive a connection.
type outbox struct {
	messages deque.Deque[[]byte]
	cost     int
	// Offsets, in rising order: the first message's start, the last ack, the next byte to write, the end.
	base, acked, next, end uint64
	// The message that holds next, and where it starts.
	index int
	start uint64
}

func (o *outbox) fits(size, limit int) bool {
	return o.messages.Len() == 0 || size+sizeBytes+overhead <= limit-o.cost
}

func (o *outbox) push(framed []byte) {
	*o.messages.Push() = framed
	o.cost += len(framed) + overhead
	o.end += uint64(len(framed))
}

// rewind prepares for a new connection. A peer that has forgotten everything needs the first message from its start.
func (o *outbox) rewind(forgotten bool) {
	if forgotten {
		o.acked = o.base
	}
	o.next = o.acked
	o.index = 0
	o.start = o.base
}

// take fills buf with the next bytes to write, and returns how many.
func (o *outbox) take(buf []byte) int {
	n := 0
	for n < len(buf) && o.next < o.end {
		message := *o.messages.At(o.index)
		copied := copy(buf[n:], message[o.next-o.start:])
		n += copied
		o.next += uint64(copied)
		if o.next-o.start == uint64(len(message)) {
			o.index++
			o.start = o.next
		}
	}
	return n
}

// acknowledge frees the messages that end by offset.
func (o *outbox) acknowledge(offset uint64) error {
	if offset > o.end {
		return fmt.Errorf("%w: a receipt for %d bytes when %d were sent", errProtocol, offset, o.end)
	}
	// After a rewind the receiver can acknowledge bytes that we have not written again yet. Count only those that we have:
	// the receiver repeats its ack as the rest arrive.
	o.acked = max(o.acked, min(offset, o.next))
	for o.index > 0 && o.base+uint64(len(*o.messages.At(0))) <= o.acked {
		size := len(o.messages.PopFront())
		o.base += uint64(size)
		o.cost -= size + overhead
		o.index--
	}
	return nil
}

// inbox puts a lane's bytes back into messages.
type inbox struct {
	messages deque.Deque[[]byte]
	cost     int
	started  bool // offset is known
	offset   uint64
	size     [sizeBytes]byte
	sized    int    // bytes of size that have come
	want     int    // the size, once it is whole
	partial  []byte // it grows as bytes come, so a size alone costs no memory
}

// forget drops the offset and any partial message, because the sender has restarted. Whole messages stay.
func (in *inbox) forget() { *in = inbox{messages: in.messages, cost: in.cost} }

// write takes the lane's bytes from offset on, and skips those that an earlier connection brought.
func (in *inbox) write(offset uint64, data []byte) error {
	if !in.started {
		in.started, in.offset = true, offset
	}
	if offset > in.offset {
		return fmt.Errorf("%w: data from byte %d when %d was due", errProtocol, offset, in.offset)
	}
	data = data[min(in.offset-offset, uint64(len(data))):]
	for len(data) > 0 {
		var n int
		if in.sized < sizeBytes {
			n = copy(in.size[in.sized:], data)
			if in.sized+n == sizeBytes {
				size := binary.LittleEndian.Uint32(in.size[:])
				if size > peer.MaxMessage {
					return fmt.Errorf("%w: a message of %d bytes when the limit is %d", errProtocol, size, peer.MaxMessage)
				}
				in.want = int(size)
				in.partial = make([]byte, 0, min(in.want, maxChunk))
			}
			in.sized += n
		} else {
			n = min(len(data), in.want-len(in.partial))
			if n > cap(in.partial)-len(in.partial) {
				in.partial = slices.Grow(in.partial, min(n+len(in.partial), in.want-len(in.partial)))
			}
			in.partial = append(in.partial, data[:n]...)
		}
		data = data[n:]
		in.offset += uint64(n)
		if in.sized == sizeBytes && len(in.partial) == in.want {
			*in.messages.Push() = in.partial
			in.cost += len(in.partial) + overhead
			in.sized, in.partial = 0, nil
		}
	}
	return nil
}

func (in *inbox) pop() []byte {
	data := in.messages.PopFront()
	in.cost -= len(data) + overhead
	return data
}

// signal wakes one goroutine without blocking, and remembers if none waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
