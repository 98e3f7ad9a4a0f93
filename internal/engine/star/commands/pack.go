package commands

import (
	"bytes"
	"encoding/binary"

	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/wire"
)

// MaxCopies is the most packets in a row that carry one held input.
const MaxCopies = 6

// Channel is a reliable way to the server, for the messages that do not fit in a datagram.
type Channel interface {
	// Post queues a copy of a message.
	Post(message []byte)
	// Clogged reports whether so much is queued that a held input would come too late to matter.
	Clogged() bool
}

// Resend makes the next packets carry all that is not settled, for a new link.
func (o *Outbox) Resend() {
	for i := range o.sentEnds {
		o.sentEnds[i] = o.first
	}
	for i := range o.seats {
		o.seats[i].sent = o.seats[i].settled
	}
}

// HasNews reports whether inputs have been read since the last packet.
func (o *Outbox) HasNews() bool { return o.end > o.sentEnds[0] }

// Pack appends the message for one datagram, which leaves b at most limit bytes long. Each held input goes into so many
// packets in a row, and each command into all of them until it is acknowledged.
func (o *Outbox) Pack(b []byte, limit, copies int, reliable Channel) []byte {
	oldest := max(o.first, o.end-maxTicks)
	start := len(b)
	b = o.appendHeld(b, max(o.sentEnds[copies-1], oldest), o.end)
	if len(b) > limit {
		for tick := max(o.sentEnds[0], oldest); tick < o.end && !reliable.Clogged(); tick++ {
			o.scratch = o.appendHeld(o.scratch[:0], tick, tick+1)
			reliable.Post(o.scratch)
		}
		b = o.appendHeld(b[:start], o.end, o.end)
	}
	copy(o.sentEnds[1:], o.sentEnds[:])
	o.sentEnds[0] = o.end
	for n := range o.seats {
		b = o.packCommands(b, limit, n, reliable)
	}
	return b
}

func (o *Outbox) appendHeld(b []byte, from, end int64) []byte {
	from = min(from, end)
	b = binary.AppendUvarint(b, uint64(end))
	b = binary.AppendUvarint(b, uint64(end-from))
	format := o.player.Format()
	for i := range o.seats {
		held := &o.seats[i].held
		earlier := format.Idle
		for at, stop := int(from-o.first), int(end-o.first); at < stop; {
			input := *held.At(at)
			run := 1
			for at+run < stop && bytes.Equal(*held.At(at + run), input) {
				run++
			}
			b = binary.AppendUvarint(b, uint64(run))
			b = ledger.AppendDelta(b, format, earlier, input)
			earlier = input
			at += run
		}
	}
	return b
}

// packCommands appends the nth seat's commands. If they do not all fit it posts them all, so that they stay in order.
func (o *Outbox) packCommands(b []byte, limit, n int, reliable Channel) []byte {
	s := &o.seats[n]
	s.sent = max(s.sent, s.settled)
	if s.sent >= s.next() {
		return b
	}
	end := s.windowEnd(maxQueued(o.player.Format()))
	start := len(b)
	for number := s.sent; number < end && len(b) <= limit; number++ {
		b = s.appendCommand(b, n, number)
	}
	if len(b) <= limit {
		return b
	}
	for ; s.sent < end; s.sent++ {
		o.scratch = o.appendHeld(o.scratch[:0], o.end, o.end)
		o.scratch = s.appendCommand(o.scratch, n, s.sent)
		reliable.Post(o.scratch)
	}
	return b[:start]
}

// windowEnd returns the first command that the server's queue might have no room for. That is the next to be given, unless
// a change of server has unsettled some.
func (s *localSeat) windowEnd(room int) int64 {
	number := s.settled
	for ; number < min(s.next(), s.settled+ledger.MaxUnsettled); number++ {
		room -= len(s.command(number).input)
		if room < 0 {
			break
		}
	}
	return number
}

func (s *localSeat) appendCommand(b []byte, n int, number int64) []byte {
	c := s.command(number)
	b = binary.AppendUvarint(b, uint64(n))
	b = binary.AppendUvarint(b, uint64(number))
	b = binary.AppendUvarint(b, uint64(c.tick))
	return wire.AppendBytes(b, c.input)
}

// Acknowledge reads what Inbox.AppendAck wrote.
func (o *Outbox) Acknowledge(ack []byte) {
	r := wire.NewReader(ack)
	for r.Len() > 0 {
		n, number := r.Count(len(o.seats)-1), r.Tick()
		if r.Err() == nil {
			s := &o.seats[n]
			s.sent = max(s.sent, min(number, s.next()))
		}
	}
}
