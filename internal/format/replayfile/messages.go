package replayfile

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

const (
	// MaxMessageData is the most bytes in one message of the game.
	MaxMessageData = 16 << 10
	// maxMessagesSize bounds a payload of KindMessages, which ends with the message that takes it to PartSize.
	maxMessagesSize = PartSize + MaxMessageData + 6*binary.MaxVarintLen64
)

// Message is one entry in the payload of KindMessages. The ticks of a file's messages never fall, and the last ones may lie
// past its last tick.
//
//	tick                 uvarint
//	from, to             uvarint each; to is 0 for everyone
//	from seat, to seat   uvarint each, plus one; 0 for a peer without a seat
//	data                 a uvarint length and the bytes
type Message struct {
	Tick             kernel.Tick
	From, To         peer.ID
	FromSeat, ToSeat kernel.Seat
	Data             []byte
}

// Append appends the entry.
func (m *Message) Append(b []byte) []byte {
	for _, n := range [...]uint64{uint64(m.Tick), uint64(m.From), uint64(m.To), uint64(m.FromSeat + 1), uint64(m.ToSeat + 1)} {
		b = binary.AppendUvarint(b, n)
	}
	return wire.AppendBytes(b, m.Data)
}

func readMessage(h *Header, r *wire.Reader) Message {
	return Message{
		Tick:     kernel.Tick(r.Tick()),
		From:     peer.ID(r.Count(math.MaxUint16)),
		To:       peer.ID(r.Count(math.MaxUint16)),
		FromSeat: kernel.Seat(r.Count(h.Match.Seats) - 1),
		ToSeat:   kernel.Seat(r.Count(h.Match.Seats) - 1),
		Data:     r.Bytes(MaxMessageData),
	}
}

// messageEntries unpacks the chunk that file last returned.
func messageEntries(file *Reader, c Chunk) (wire.Reader, error) {
	if c.Length > maxMessagesSize {
		return wire.Reader{}, Damage("it is larger than any chunk of messages")
	}
	payload, err := file.Payload(c)
	return wire.NewReader(payload), err
}

// CheckMessages checks the chunk that file last returned, and returns the tick of its last message.
func CheckMessages(h *Header, file *Reader, c Chunk) (last kernel.Tick, err error) {
	r, err := messageEntries(file, c)
	if err != nil {
		return 0, err
	}
	last = kernel.Tick(c.Tick)
	for i := 0; i < c.Count && r.Err() == nil; i++ {
		m := readMessage(h, &r)
		if m.Tick < last {
			r.Fail(errors.New("its messages are out of order"))
		}
		last = m.Tick
	}
	return last, malformed(r.Finish())
}

// MessageCursor reads a file's messages in order. It looks no further ahead in the file than it is asked to in ticks.
type MessageCursor struct {
	source *File
	file   *Reader
	first  kernel.Tick // earlier messages are passed over

	next    int64       // the offset of the first unread chunk, or the file's size if no message is left
	floor   kernel.Tick // no unread message is earlier than this
	entries wire.Reader // the rest of the last chunk
}

// MessagesFrom returns a cursor at the first message that is not before t. Nothing else may use r meanwhile.
func (f *File) MessagesFrom(r *Reader, t kernel.Tick) MessageCursor {
	c := MessageCursor{source: f, file: r, first: t}
	switch {
	case f.Messages.Count == 0:
		c.next = f.Size
	case t <= f.Messages.First().Tick:
		c.next = f.Messages.First().Offset
	default:
		c.next = f.Messages.near(t - 1).Offset
	}
	return c
}

// Next returns the next message, unless there is none up to a tick. Its data is valid until the next call.
func (c *MessageCursor) Next(upTo kernel.Tick) (m Message, found bool, err error) {
	for c.floor <= upTo {
		if c.entries.Len() == 0 {
			if c.next > c.source.Messages.Last.Offset {
				break
			}
			if err := c.readChunk(); err != nil {
				return Message{}, false, err
			}
			continue
		}
		rest := c.entries
		m = readMessage(&c.source.Header, &rest)
		if err := rest.Err(); err != nil {
			return Message{}, false, malformed(err)
		}
		c.floor = m.Tick
		if m.Tick > upTo {
			break
		}
		c.entries = rest
		if m.Tick >= c.first {
			return m, true, nil
		}
	}
	return Message{}, false, nil
}

// readChunk passes a chunk, and unpacks it if it holds messages.
func (c *MessageCursor) readChunk() error {
	chunk, err := c.file.Skim(c.next)
	if err != nil {
		return err
	}
	switch chunk.Kind {
	case KindTicks:
		c.floor = kernel.Tick(chunk.Tick)
	case KindMessages:
		chunk, err = c.file.Read(c.next)
		if err != nil {
			return err
		}
		c.entries, err = messageEntries(c.file, chunk)
	}
	c.next = chunk.Next
	return err
}
