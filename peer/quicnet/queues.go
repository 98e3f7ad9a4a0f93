package quicnet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/isotick/isotick/peer"
)

// overhead is charged for each queued message, so that a flood of empty ones is bounded too.
const overhead = 32

var errProtocol = errors.New("it broke the protocol")

// fifo is a queue that keeps its array.
type fifo[T any] struct {
	items []T
	head  int
}

func (q *fifo[T]) len() int { return len(q.items) - q.head }

func (q *fifo[T]) at(i int) T { return q.items[q.head+i] }

func (q *fifo[T]) push(item T) {
	if len(q.items) == cap(q.items) && q.head >= len(q.items)/2 {
		n := copy(q.items, q.items[q.head:])
		clear(q.items[n:])
		q.items, q.head = q.items[:n], 0
	}
	q.items = append(q.items, item)
}

func (q *fifo[T]) pop() T {
	var item T
	item, q.items[q.head] = q.items[q.head], item
	q.head++
	return item
}

// outbox keeps a lane's framed messages until the other end has them, which lets a lane outlive a connection.
type outbox struct {
	messages fifo[[]byte]
	cost     int
	// Offsets, in rising order: the first message's start, the last receipt, the next byte to write, the end.
	base, acked, next, end uint64
	// The message that holds next, and where it starts.
	index int
	start uint64
}

func (o *outbox) fits(size, limit int) bool {
	return o.messages.len() == 0 || size+sizeBytes+overhead <= limit-o.cost
}

func (o *outbox) push(framed []byte) {
	o.messages.push(framed)
	o.cost += len(framed) + overhead
	o.end += uint64(len(framed))
}

// rewind prepares for a new connection. A peer that has forgotten everything needs the first message from its start.
func (o *outbox) rewind(forgotten bool) {
	if forgotten {
		o.acked = o.base
	}
	o.next, o.index, o.start = o.acked, 0, o.base
}

// take fills buf with the next bytes to write, and returns how many.
func (o *outbox) take(buf []byte) int {
	n := 0
	for n < len(buf) && o.next < o.end {
		message := o.messages.at(o.index)
		copied := copy(buf[n:], message[o.next-o.start:])
		n += copied
		if o.next += uint64(copied); o.next-o.start == uint64(len(message)) {
			o.index, o.start = o.index+1, o.next
		}
	}
	return n
}

// acknowledge frees the messages that end by offset.
func (o *outbox) acknowledge(offset uint64) error {
	if offset > o.end {
		return fmt.Errorf("%w: a receipt for %d bytes when %d were sent", errProtocol, offset, o.end)
	}
	// After a rewind the receiver can be ahead of us. It skips what it has, and says so again as that arrives.
	o.acked = max(o.acked, min(offset, o.next))
	for o.index > 0 && o.base+uint64(len(o.messages.at(0))) <= o.acked {
		size := len(o.messages.pop())
		o.base += uint64(size)
		o.cost -= size + overhead
		o.index--
	}
	return nil
}

// inbox puts a lane's bytes back into messages.
type inbox struct {
	messages fifo[[]byte]
	cost     int
	started  bool // offset is known
	offset   uint64
	size     [sizeBytes]byte
	sized    int    // bytes of size that have come
	partial  []byte // its capacity is the message's size
}

// forget drops the position in a sender's past life. Whole messages stay.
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
				in.partial = make([]byte, 0, size)
			}
			in.sized += n
		} else {
			n = min(len(data), cap(in.partial)-len(in.partial))
			in.partial = append(in.partial, data[:n]...)
		}
		data = data[n:]
		in.offset += uint64(n)
		if in.sized == sizeBytes && len(in.partial) == cap(in.partial) {
			in.messages.push(in.partial)
			in.cost += len(in.partial) + overhead
			in.sized, in.partial = 0, nil
		}
	}
	return nil
}

func (in *inbox) pop() []byte {
	data := in.messages.pop()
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
