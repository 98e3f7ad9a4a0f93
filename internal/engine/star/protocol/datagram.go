package protocol

import (
	"encoding/binary"
	"time"

	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/wire"
)

// Both kinds of datagram begin alike:
//
//	byte      flags
//	uint16    the sequence number
//	uint16    with flagEcho: the newest number that has come,
//	byte        and for how many milliseconds, where 255 is too long to count as a sample
const flagEcho = 1

// The further flags of an Up.
const (
	flagReceived = 2 << iota
	flagGaps
	flagEnding
	flagStored
)

// The further flags of a Down.
const (
	flagRunning = 2 << iota
	flagAck
	flagSlow
	flagFarewell
	lossShift = 5
)

const (
	longestHold = 255
	// MaxGaps is the most gaps that one datagram asks for.
	MaxGaps = 4
	// MaxLossLevel is the most that Down.LossLevel can be.
	MaxLossLevel = 3
	// MaxPiece is the most bytes of the log in one datagram.
	MaxPiece = 1000
)

// Stamp measures a link.
type Stamp struct {
	Seq, Echo uint16
	HasEcho   bool
	held      byte
}

// NewStamp numbers the next datagram on a link.
func NewStamp(l *link.Link, now time.Duration) Stamp {
	echo, held, hasEcho := l.Meter.Echo(now)
	return Stamp{Seq: l.Meter.Send(now), Echo: echo, HasEcho: hasEcho, held: byte(min(held.Milliseconds(), longestHold))}
}

// Note gives a stamp that has come to its link. It reports whether the datagram is the newest so far, and whether its echo
// is. With timed false the echo is no sample of the round trip.
func (s Stamp) Note(l *link.Link, now time.Duration, timed bool) (newest, newEcho bool) {
	newest = l.Meter.Receive(s.Seq, now)
	if s.HasEcho {
		newEcho = l.Meter.Echoed(s.Echo, time.Duration(s.held)*time.Millisecond, now, timed && s.held < longestHold)
	}
	if newEcho {
		l.Watch.Answer()
	}
	return newest, newEcho
}

func (s Stamp) append(b []byte, flags byte) []byte {
	b = append(b, flags|wire.Flag(s.HasEcho, flagEcho))
	b = binary.LittleEndian.AppendUint16(b, s.Seq)
	if s.HasEcho {
		b = append(binary.LittleEndian.AppendUint16(b, s.Echo), s.held)
	}
	return b
}

func (s *Stamp) read(r *wire.Reader) (flags byte) {
	flags = r.Byte()
	*s = Stamp{Seq: r.Uint16(), HasEcho: flags&flagEcho != 0}
	if s.HasEcho {
		s.Echo, s.held = r.Uint16(), r.Byte()
	}
	return flags
}

// Up is a client's datagram. After the stamp:
//
//	uvarint   with flagReceived: Received
//	byte      with flagGaps: their number, and then each as two uvarints, its offset and its length
//	...       with flagStored: Stored, with a length
//	...       Inputs
type Up struct {
	Stamp
	// Received is the first offset of the log that has not come. From a replica it is how many expired commands it knows of.
	Received    int64
	HasReceived bool
	Gaps        []broadcast.Range
	// Ending says that the client has confirmed the last tick, and that the server has all its messages.
	Ending bool
	Stored []byte // a replica's ack of package delta, or nothing
	Inputs []byte // a message of package commands, or nothing
}

// Append appends all but the inputs, which the caller appends.
func (u *Up) Append(b []byte) []byte {
	b = u.append(b, wire.Flag(u.HasReceived, flagReceived)|wire.Flag(len(u.Gaps) > 0, flagGaps)|wire.Flag(u.Ending, flagEnding)|
		wire.Flag(len(u.Stored) > 0, flagStored))
	if u.HasReceived {
		b = binary.AppendUvarint(b, uint64(u.Received))
	}
	if len(u.Gaps) > 0 {
		b = append(b, byte(len(u.Gaps)))
	}
	for _, gap := range u.Gaps {
		b = binary.AppendUvarint(b, uint64(gap.From))
		b = binary.AppendUvarint(b, uint64(gap.Len()))
	}
	if len(u.Stored) > 0 {
		b = wire.AppendBytes(b, u.Stored)
	}
	return b
}

// Parse reads a body into u, and reuses the memory of its gaps.
func (u *Up) Parse(body []byte) error {
	r := wire.NewReader(body)
	flags := u.read(&r)
	u.HasReceived, u.Ending = flags&flagReceived != 0, flags&flagEnding != 0
	if u.HasReceived {
		u.Received = readOffset(&r)
	}
	u.Gaps = u.Gaps[:0]
	if flags&flagGaps != 0 {
		for range r.Count(MaxGaps) {
			from := readOffset(&r)
			u.Gaps = append(u.Gaps, broadcast.Range{From: from, End: from + readOffset(&r)})
		}
	}
	u.Stored = nil
	if flags&flagStored != 0 {
		u.Stored = r.Bytes(r.Len())
	}
	u.Inputs = r.Rest()
	return r.Err()
}

// Down is the server's datagram. Its flags hold LossLevel in two bits. After the stamp:
//
//	varint    with flagRunning: Arrival
//	...       with flagAck: Ack, with a length
//	...       the piece; for a replica its offset is 0, and its bytes are a packet of package delta
type Down struct {
	Stamp
	// Running says that the server's clock runs. Arrival is then the last tick of the frame that read the echoed datagram,
	// which tells the client how early its inputs are.
	Running bool
	Arrival int64
	// LossLevel is how many more copies of an input than two must be in time, at the loss that the server sees.
	LossLevel int
	Ack       []byte // of commands
	Slow      bool   // the server cannot keep its tick rate
	Farewell  bool   // the server knows that the client has the ending, and has no more messages for it
	Piece
}

// Append appends the encoding.
func (d *Down) Append(b []byte) []byte {
	flags := wire.Flag(d.Running, flagRunning) | wire.Flag(len(d.Ack) > 0, flagAck) | wire.Flag(d.Slow, flagSlow) |
		wire.Flag(d.Farewell, flagFarewell) | byte(d.LossLevel)<<lossShift
	b = d.append(b, flags)
	if d.Running {
		b = binary.AppendVarint(b, d.Arrival)
	}
	if len(d.Ack) > 0 {
		b = wire.AppendBytes(b, d.Ack)
	}
	return d.Piece.Append(b)
}

// ParseDown reads what Append wrote.
func ParseDown(body []byte) (Down, error) {
	r := wire.NewReader(body)
	var d Down
	flags := d.read(&r)
	d.Running, d.Slow, d.Farewell = flags&flagRunning != 0, flags&flagSlow != 0, flags&flagFarewell != 0
	d.LossLevel = int(flags>>lossShift) & MaxLossLevel
	if d.Running {
		d.Arrival = r.Varint()
	}
	if d.Arrival < -wire.MaxTick || d.Arrival > wire.MaxTick {
		r.Fail(wire.ErrRange)
	}
	if flags&flagAck != 0 {
		d.Ack = r.Bytes(r.Len())
	}
	d.Piece = ReadPiece(&r)
	return d, r.Err()
}

// Piece is some bytes of the log, or none. It is its offset as a uvarint, and then the bytes to the end of the message.
type Piece struct {
	Offset int64
	Data   []byte
}

// Append appends the encoding.
func (p Piece) Append(b []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(p.Offset)), p.Data...)
}

// ReadPiece reads what Append wrote.
func ReadPiece(r *wire.Reader) Piece { return Piece{Offset: readOffset(r), Data: r.Rest()} }
