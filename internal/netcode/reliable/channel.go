// Package reliable carries messages of any size between two peers. Each arrives once and in order, and each byte is sent
// once unless it is really lost.
//
// A channel runs over one of the transport's reliable lanes, which keeps order and loses messages only when its connection
// is re-made. So a sender never sends again on a timeout, which on a slow link would only add to the queue that caused the
// timeout. It sends a probe instead. The probe travels behind the data, so if it arrives after a gap, the data is lost.
//
// The messages of a channel form one stream of bytes, each message after its length as a uvarint.
//
//	fragment:   uvarint round, uvarint offset in the stream, then the bytes from there on. One with no bytes is a probe.
//	ack:        uvarint offset of the first byte that has not come, uvarint 0 or 1 more than the round that showed a gap
//
// The round counts how often the sender has gone back, so that one gap makes it go back only once.
package reliable

// Channel is both directions of a stream. The zero value is empty.
type Channel struct {
	Sender
	Receiver
}

// Busy reports whether there is an ack to send, or a byte that is not acknowledged.
func (c *Channel) Busy() bool { return c.ackOwed || c.acked < c.posted }

// Moved returns how many bytes have arrived, at either end.
func (c *Channel) Moved() int64 { return c.acked + c.received }
