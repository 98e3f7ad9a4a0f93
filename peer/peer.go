package peer

import (
	"errors"
	"strconv"
)

// ID names one machine in a match. The game chooses the numbers.
type ID uint16

// None is no peer. It is never a valid sender or receiver.
const None ID = 0

// Lane selects the guarantees that a message gets. Lanes are unordered against each other.
type Lane uint8

// The lanes.
const (
	Datagram Lane = iota // may be lost, repeated or reordered; at most MaxDatagram bytes
	Reliable             // in order while the link lasts: control messages, large inputs
	Bulk                 // likewise, but yields to the other two: snapshots, captures
)

// String returns the lane's name in lower case.
func (l Lane) String() string {
	switch l {
	case Datagram:
		return "datagram"
	case Reliable:
		return "reliable"
	case Bulk:
		return "bulk"
	}
	return "lane " + strconv.Itoa(int(l))
}

const (
	// MaxDatagram is the largest message on the Datagram lane, in bytes.
	MaxDatagram = 1100
	// MaxMessage is the largest message on the Reliable and Bulk lanes, in bytes.
	MaxMessage = 8 << 20
)

// ErrBusy means that the lane's bounded queue is full: nothing was queued, so try later.
var ErrBusy = errors.New("peer: the lane's queue is full")

// Message is one received message.
type Message struct {
	From ID
	Lane Lane
	Data []byte // valid until the next Receive
}

// Transport carries messages between the peers of a match, and vouches for [Message.From].
// A link that is re-made may lose reliable messages; a session asks again for what does not come.
type Transport interface {
	// Self returns the local peer.
	Self() ID
	// Send queues one message. It never blocks and does not keep data.
	Send(to ID, lane Lane, data []byte) error
	// Receive returns the next message, or false if none waits. It never blocks.
	Receive() (Message, bool)
}
