package packet

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
)

// A sync packet is the one datagram that a player sends to each other player on each tick.
//
//	byte      0x80 | flags
//	uint16    sequence number
//	uint16    Ack, low bits
//	3 int8    End - Ack, End - From, End - Confirmed
//	uint32    the hash chains at Confirmed
//	3 int8    with the wide flag: 256 times these are added to the three above
//	2 byte    likewise: Epoch, Status
//	          with the timing flag, about 10 times a second:
//	uint16      Echo
//	uvarint     Held
//	varint      Position - 16*End
//	varint      Lead
//	byte        Delay
//	byte        Load
//	...       the span of the sender's input log from From to End
//	byte      after a span that is not empty: how many ticks at the end hold no change, up to 255
const (
	flagTiming = 1 << iota
	flagEcho
	flagAsk
	flagBye
	flagLead
	flagWide
	flagThinking
)

// MaxSync is the size that sync packets stay within. QUIC's congestion window shrinks under loss, and larger datagrams
// then wait for it.
const MaxSync = 80

// maxOffset bounds every distance between two ticks in a sync packet.
const maxOffset = 1 << 14

// Sync is a sync packet.
type Sync struct {
	Seq       uint16
	Ack       int64 // the sender holds the receiver's records before this tick
	From, End int64
	Confirmed int64
	Chains    uint32
	Epoch     uint8 // counts the repairs, each of which begins the chains anew
	Ask       bool  // the sender wants an answer
	Bye       bool  // the sender leaves, and End is the end of its log
	Thinking  bool  // the sender waits for its player
	Status    Status
	HasTiming bool
	Timing    Timing
	Span      []byte
}

// Status is what a player says about its own waits. It is 0 while all is well.
type Status uint8

// The bits of a Status.
const (
	// Blocked says that the sender waits for another player, or is busy with a resync.
	Blocked Status = 1 << iota
	// Transferring says that the sender waits for a transfer that is making progress.
	Transferring
	// Unsettled says that the sender's match has ended, and that it lacks some player's last hash.
	Unsettled
	// Delivering says that the sender's match has ended, and that messages of its game are on their way to the receiver.
	Delivering
)

// Timing is what the peers need to measure the link and to keep pace with each other.
type Timing struct {
	HasEcho  bool
	Echo     uint16 // the newest sequence number that the sender has seen
	Held     uint32 // since when, in quarters of a millisecond
	Position int64  // of the sender's simulation, in sixteenths of a tick
	HasLead  bool
	Lead     int64 // how far the sender is past the positions that reach it, likewise
	Delay    uint8 // the sender's input delay
	Load     uint8 // the share of full speed that the sender's CPU misses, out of 255
}

// AppendHead appends all but the span.
func (p *Sync) AppendHead(b []byte) []byte {
	ack := p.End - p.Ack
	from := p.End - p.From
	confirmed := p.End - p.Confirmed
	fits := fitsInt8(ack) && fitsInt8(from) && fitsInt8(confirmed)
	wide := !fits || p.Epoch != 0 || p.Status != 0

	flags := byte(KindSync) | wire.Flag(wide, flagWide)
	flags |= wire.Flag(p.Ask, flagAsk) | wire.Flag(p.Bye, flagBye) | wire.Flag(p.Thinking, flagThinking)
	if p.HasTiming {
		flags |= flagTiming | wire.Flag(p.Timing.HasEcho, flagEcho) | wire.Flag(p.Timing.HasLead, flagLead)
	}
	b = append(b, flags)
	b = binary.LittleEndian.AppendUint16(b, p.Seq)
	b = binary.LittleEndian.AppendUint16(b, uint16(p.Ack))
	b = append(b, byte(ack), byte(from), byte(confirmed))
	b = binary.LittleEndian.AppendUint32(b, p.Chains)
	if wide {
		b = append(b, upper(ack), upper(from), upper(confirmed), p.Epoch, byte(p.Status))
	}
	if p.HasTiming {
		b = p.appendTiming(b)
	}
	return b
}

func (p *Sync) appendTiming(b []byte) []byte {
	t := &p.Timing
	b = binary.LittleEndian.AppendUint16(b, t.Echo)
	b = binary.AppendUvarint(b, uint64(t.Held))
	b = binary.AppendVarint(b, t.Position-16*p.End)
	b = binary.AppendVarint(b, t.Lead)
	return append(b, t.Delay, t.Load)
}

func fitsInt8(offset int64) bool { return offset == int64(int8(offset)) }

// upper returns the high byte of an offset. It saturates, so that the receiver refuses an offset that does not fit.
func upper(offset int64) byte { return byte(min(max((offset+128)>>8, -128), 127)) }

// Parse reads a packet from its first byte and its body. sent is the end of the receiver's own log, which no
// acknowledgement can pass.
func (p *Sync) Parse(first byte, body []byte, sent int64) error {
	const headSize, wideSize = 11, 5
	if len(body) < headSize {
		return wire.ErrShort
	}
	p.Ask = first&flagAsk != 0
	p.Bye = first&flagBye != 0
	p.Thinking = first&flagThinking != 0
	p.HasTiming = first&flagTiming != 0
	p.Seq = binary.LittleEndian.Uint16(body)
	p.Ack = sent - int64(uint16(sent)-binary.LittleEndian.Uint16(body[2:]))
	ack := int64(int8(body[4]))
	from := int64(int8(body[5]))
	confirmed := int64(int8(body[6]))
	p.Chains = binary.LittleEndian.Uint32(body[7:])
	p.Epoch, p.Status = 0, 0
	p.Span = body[headSize:]
	if first&flagWide != 0 {
		if len(p.Span) < wideSize {
			return wire.ErrShort
		}
		ack += int64(int8(p.Span[0])) << 8
		from += int64(int8(p.Span[1])) << 8
		confirmed += int64(int8(p.Span[2])) << 8
		p.Epoch = p.Span[3]
		p.Status = Status(p.Span[4])
		p.Span = p.Span[wideSize:]
		if max(ack, -ack, from, confirmed, -confirmed) > maxOffset {
			return wire.ErrRange
		}
	}
	p.End = p.Ack + ack
	p.From = p.End - from
	p.Confirmed = p.End - confirmed
	if sent-p.Ack > maxOffset || min(from, p.Ack, p.From, p.Confirmed) < 0 {
		return wire.ErrRange
	}
	p.Timing = Timing{}
	if !p.HasTiming {
		return nil
	}
	return p.parseTiming(first)
}

func (p *Sync) parseTiming(first byte) error {
	r := wire.NewReader(p.Span)
	t := &p.Timing
	t.HasEcho = first&flagEcho != 0
	t.Echo = r.Uint16()
	t.Held = uint32(r.Count(1 << 30))
	t.Position = 16*p.End + offset(&r, 16*maxOffset)
	t.HasLead = first&flagLead != 0
	t.Lead = offset(&r, 16*maxOffset)
	t.Delay = r.Byte()
	t.Load = r.Byte()
	p.Span = r.Rest()
	return r.Err()
}

func offset(r *wire.Reader, limit int64) int64 {
	v := r.Varint()
	if v < -limit || v > limit {
		r.Fail(wire.ErrRange)
		return 0
	}
	return v
}
