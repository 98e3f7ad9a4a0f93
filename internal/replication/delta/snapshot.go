// Package delta is the wire format of replication.
//
// A server serves each client in rounds. A round is one or more packets, each of which the client applies whole or not at all.
// The first holds the core. A core that is too large for that is a packet of its own, which goes reliably in pieces.
//
//	wide      Sequence, Round, Tick
//	small     Age
//	bit       whether it holds the core; if so:
//	  bit       Final
//	  small     the length of the preamble, and then its bytes
//	  wide      for each table tagged predict, how many entities Step has added for this seat
//	  small     how many events there are; if any:
//	    wide      the number of the first
//	    each:     small, its type; small, how many ticks old it is; bit, whether it is the seat's own; its values
//	for each section:
//	  small     its table, plus 1
//	  for each entry, and one more with the form End:
//	    small     how many handles it skips
//	    ...       the form, as so many zeros and then a one; End is four zeros
//	    Usual:    the values, against the sample of Age rounds ago
//	    Aged:     small, the age of the base in rounds; bit, Rest; the values
//	    Whole:    3 bits, the mode; bit, Rest; wide, the slot; small, half the generation; wide, the spawn number if the
//	              record is predicted; the values
//	    Leave:    bit, whether the record was removed
//	small     0
//
// The section of a Paged has a layout of its own, in pages.go. download.go has the messages that begin a link.
//
// A handle is a small number by which one link knows one record. It is not used again until its Leave is acknowledged.
package delta

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
)

// Window is how many rounds a packet may go unacknowledged, and still become a base.
const Window = 64

// Mode is how a client gets a record.
type Mode uint8

// The parts of a mode.
const (
	Exact     Mode = 1 << iota // unrounded, and in the core
	Private                    // with the owner's fields
	Predicted                  // only ever with Exact
	// ModeBits is the length of a mode.
	ModeBits = iota
)

// Form says what an entry holds.
type Form uint8

// The forms, the most frequent first.
const (
	Usual Form = iota
	Aged
	Whole
	Leave
	End
)

// Form writes the form of an entry.
func (w *Writer) Form(f Form) {
	if f == End {
		w.Bits(0, uint(End))
	} else {
		w.Bits(1<<f, uint(f)+1)
	}
}

// Form reads the form of an entry. After an error it is End.
func (r *Reader) Form() Form {
	f := Usual
	for f < End && !r.Flag() {
		f++
	}
	return f
}

// Header is what every packet begins with.
type Header struct {
	// Sequence counts the datagrams of a link from 1. It is 0 for a core that goes in pieces.
	Sequence int64
	Round    int64
	// Tick is the next that the server would run.
	Tick    int64
	Age     int64
	HasCore bool
}

// Write writes the header.
func (h *Header) Write(w *Writer) {
	w.Wide(uint64(h.Sequence))
	w.Wide(uint64(h.Round))
	w.Wide(uint64(h.Tick))
	w.Small(uint64(h.Age))
	w.Flag(h.HasCore)
}

// Number reads a wide number that is no larger than a tick can be.
func (r *Reader) Number() int64 { return r.AtMost(r.Wide(), wire.MaxTick) }

// ReadHeader reads what Header.Write has written.
func ReadHeader(r *Reader) Header {
	return Header{Sequence: r.Number(), Round: r.Number(), Tick: r.Number(), Age: r.AtMost(r.Small(), wire.MaxTick), HasCore: r.Flag()}
}

// Ack says which packets a client has stored.
//
//	uvarint   Newest, Missing, Downloads
//	uint16    ArrivedAt
type Ack struct {
	Newest int64
	// Missing has bit i set if the client lacks packet Newest-1-i.
	Missing uint64
	// Downloads counts the cores that have come in pieces.
	Downloads int64
	// ArrivedAt is when the newest packet came, in milliseconds on the client's clock. It shows a queue on the way to the client,
	// and not one on the way back.
	ArrivedAt uint16
}

// Has reports whether the client has stored a packet.
func (a *Ack) Has(sequence int64) bool {
	behind := a.Newest - sequence
	return behind == 0 || behind > 0 && behind <= 64 && a.Missing>>(behind-1)&1 == 0
}

// Add notes that the client has stored a packet.
func (a *Ack) Add(sequence int64) {
	ahead := sequence - a.Newest
	switch {
	case ahead > 64:
		a.Newest, a.Missing = sequence, ^uint64(0)
	case ahead > 0:
		a.Newest, a.Missing = sequence, a.Missing<<ahead|(1<<(ahead-1)-1)
	case ahead < 0:
		a.Missing &^= 1 << (-ahead - 1)
	}
}

// Append appends the encoding.
func (a *Ack) Append(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(a.Newest))
	b = binary.AppendUvarint(b, a.Missing)
	b = binary.AppendUvarint(b, uint64(a.Downloads))
	return binary.LittleEndian.AppendUint16(b, a.ArrivedAt)
}

// ParseAck reads what Append has written.
func ParseAck(data []byte) (Ack, error) {
	r := wire.NewReader(data)
	a := Ack{Newest: r.Tick(), Missing: r.Uvarint(), Downloads: r.Tick(), ArrivedAt: r.Uint16()}
	return a, r.Finish()
}
