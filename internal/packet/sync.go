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
//	varint    End - Ack
//	uvarint   End - From
//	varint    End - Confirmed
//	uint32    the hash chains at Confirmed
//	          with the timing flag, about 15 times a second:
//	uint16      Echo
//	uvarint     Held
//	varint      Position - 16*End
//	varint      Lead
//	byte        Delay
//	byte        Load
//	...       the span of the sender's input log from From to End
const (
	flagTiming = 1 << iota
	flagEcho
	flagAsk
	flagBye
	flagLead
	flagsKnown = 1<<iota - 1
)

// MaxSync is the size that sync packets stay within. QUIC's congestion window shrinks under loss, and larger datagrams
// then wait for it.
const MaxSync = 80

// maxOffset bounds every distance between two ticks in a sync packet.
const maxOffset = 1 << 15

// Sync is a sync packet.
type Sync struct {
	Seq       uint16
	Ack       int64 // the sender holds the receiver's records before this tick
	From, End int64
	Confirmed int64
	Chains    uint32
	Ask       bool // the sender wants an answer
	Bye       bool // the sender leaves, and End is the end of its log
	HasTiming bool
	Timing    Timing
	Span      []byte
}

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

func flag(set bool, bit byte) byte {
	if set {
		return bit
	}
	return 0
}

// AppendHead appends all but the span.
func (p *Sync) AppendHead(b []byte) []byte {
	t := &p.Timing
	b = append(b, byte(KindSync)|flag(p.HasTiming, flagTiming)|flag(t.HasEcho, flagEcho)|flag(t.HasLead, flagLead)|
		flag(p.Ask, flagAsk)|flag(p.Bye, flagBye), byte(p.Seq), byte(p.Seq>>8), byte(p.Ack), byte(p.Ack>>8))
	b = binary.AppendVarint(b, p.End-p.Ack)
	b = binary.AppendUvarint(b, uint64(p.End-p.From))
	b = binary.AppendVarint(b, p.End-p.Confirmed)
	b = binary.LittleEndian.AppendUint32(b, p.Chains)
	if p.HasTiming {
		b = binary.LittleEndian.AppendUint16(b, t.Echo)
		b = binary.AppendUvarint(b, uint64(t.Held))
		b = binary.AppendVarint(b, t.Position-16*p.End)
		b = binary.AppendVarint(b, t.Lead)
		b = append(b, t.Delay, t.Load)
	}
	return b
}

// Parse reads a packet from its first byte and its body. sent is the end of the receiver's own log, which no
// acknowledgement can pass.
func (p *Sync) Parse(first byte, body []byte, sent int64) error {
	r := wire.NewReader(body)
	p.Ask, p.Bye, p.HasTiming = first&flagAsk != 0, first&flagBye != 0, first&flagTiming != 0
	p.Seq = r.Uint16()
	p.Ack = sent - int64(uint16(sent)-r.Uint16())
	p.End = p.Ack + offset(&r, maxOffset)
	p.From = p.End - int64(r.Count(maxOffset))
	p.Confirmed = p.End - offset(&r, maxOffset)
	p.Chains, p.Timing = r.Uint32(), Timing{}
	if p.HasTiming {
		p.Timing = Timing{
			HasEcho: first&flagEcho != 0, Echo: r.Uint16(), Held: uint32(r.Count(1 << 30)),
			Position: 16*p.End + offset(&r, 16*maxOffset),
			HasLead:  first&flagLead != 0, Lead: offset(&r, 16*maxOffset),
			Delay: r.Byte(), Load: r.Byte(),
		}
	}
	if first&^(byte(KindSync)|flagsKnown) != 0 || sent-p.Ack > maxOffset || min(p.Ack, p.From, p.Confirmed) < 0 {
		r.Fail(wire.ErrRange)
	}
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
