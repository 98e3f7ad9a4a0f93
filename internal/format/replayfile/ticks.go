package replayfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
)

// The payload of KindTicks stands alone:
//
//	last hash  u64      after the last tick
//	chain      u32      all the chunk's hashes folded, for the difference that 16 bits miss
//	ended      byte     1 if the last tick ended the match
//	hashes     u16 each the low bits of the hash after each tick
//	changes    up to the end: a uvarint gap, then a value
//
// Each tick has one cell for the presence, then one for each seat. A gap counts the unchanged cells before the next
// change. A presence is a set as package seats writes it, and starts empty. An input is its encoding, after a uvarint
// length unless the header fixes the size, and is always written on the first tick of the chunk in which its seat is present.
const summarySize = 13

// MaxTicksSize bounds a payload of KindTicks, which ends with the tick that takes it to PartSize.
func (h *Header) MaxTicksSize() int64 {
	if h.InputSize < 0 {
		return MaxPayload
	}
	const cell = 2 * binary.MaxVarintLen64 // room for a gap, and a presence or a hash
	return PartSize + int64(h.Match.Seats+1)*int64(h.InputSize+cell)
}

// Fold adds a hash to the chain of a chunk, which begins as 0.
func Fold(chain, hash uint64) uint64 { return bits.RotateLeft64((chain^hash)*0x9e3779b97f4a7c15, 32) }

// TickEncoder builds the payloads of KindTicks.
type TickEncoder struct {
	inputSize       int
	last            [][]byte     // by seat
	known           seats.Bitmap // the seats whose input this payload has given
	present         seats.Set
	gap             uint64
	hash, chain     uint64
	ended           bool
	hashes, changes []byte
}

// NewTickEncoder returns an encoder for the match that h describes.
func NewTickEncoder(h *Header) *TickEncoder {
	return &TickEncoder{inputSize: h.InputSize, last: make([][]byte, h.Match.Seats)}
}

// Count returns the number of ticks added since the last Finish.
func (e *TickEncoder) Count() int { return len(e.hashes) / 2 }

// Size returns the length of the payload so far.
func (e *TickEncoder) Size() int { return summarySize + len(e.hashes) + len(e.changes) }

// Add adds a tick. inputs must have an encoding for each present seat.
func (e *TickEncoder) Add(present seats.Set, inputs [][]byte, hash uint64, ended bool) {
	e.addPresence(present)
	for seat := range e.last {
		if present.Has(seat) {
			e.addInput(seat, inputs[seat])
		} else {
			e.gap++
		}
	}
	e.hashes = binary.LittleEndian.AppendUint16(e.hashes, uint16(hash))
	e.hash = hash
	e.chain = Fold(e.chain, hash)
	e.ended = ended
}

func (e *TickEncoder) addPresence(present seats.Set) {
	if present == e.present {
		e.gap++
		return
	}
	e.endGap()
	e.changes = present.Append(e.changes)
	e.present = present
}

func (e *TickEncoder) addInput(seat int, input []byte) {
	if e.known.Has(seat) && bytes.Equal(input, e.last[seat]) {
		e.gap++
		return
	}
	e.endGap()
	if e.inputSize < 0 {
		e.changes = binary.AppendUvarint(e.changes, uint64(len(input)))
	}
	e.changes = append(e.changes, input...)
	e.last[seat] = append(e.last[seat][:0], input...)
	e.known.Add(seat)
}

// endGap writes the number of unchanged cells before the change that is about to be written.
func (e *TickEncoder) endGap() {
	e.changes = binary.AppendUvarint(e.changes, e.gap)
	e.gap = 0
}

// Finish appends the payload to b and starts the next one.
func (e *TickEncoder) Finish(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(b, e.hash)
	b = binary.LittleEndian.AppendUint32(b, uint32(e.chain))
	b = append(b, wire.Flag(e.ended, 1))
	b = append(b, e.hashes...)
	b = append(b, e.changes...)
	*e = TickEncoder{inputSize: e.inputSize, last: e.last, hashes: e.hashes[:0], changes: e.changes[:0]}
	return b
}

// TickDecoder walks one payload of KindTicks. The zero value has no ticks left.
type TickDecoder struct {
	LastHash uint64 // after the chunk's last tick
	Chain    uint32 // the low bits of all its hashes, folded
	Ended    bool   // by the chunk's last tick

	// After Next, these describe the tick.
	HashBits uint16 // the low bits of the hash after it
	Present  seats.Set
	Changed  seats.Set // the seats whose input is new
	Inputs   [][]byte  // by seat; they point into the payload

	inputSize int
	known     seats.Set
	gap       uint64
	chain     uint64
	hashes    []byte
	changes   wire.Reader
}

// Reset starts on a payload of count ticks, which must stay unchanged while it is read.
func (d *TickDecoder) Reset(h *Header, count int, payload []byte) error {
	if len(d.Inputs) != h.Match.Seats {
		d.Inputs = make([][]byte, h.Match.Seats)
	}
	*d = TickDecoder{Inputs: d.Inputs, inputSize: h.InputSize}
	if count < 1 || count > len(payload)/2 {
		return Damage("it has an impossible number of ticks")
	}
	r := wire.NewReader(payload)
	d.LastHash = r.Uint64()
	d.Chain = r.Uint32()
	d.Ended = r.Count(1) == 1
	d.hashes = r.Take(2 * count)
	d.changes = r
	d.readGap()
	return malformed(d.changes.Err())
}

// CopyFrom makes d go on from where o stands. Both then read the same payload.
func (d *TickDecoder) CopyFrom(o *TickDecoder) {
	inputs := d.Inputs[:0]
	inputs = append(inputs, o.Inputs...)
	*d = *o
	d.Inputs = inputs
}

// Left returns the number of ticks that Next has yet to read.
func (d *TickDecoder) Left() int { return len(d.hashes) / 2 }

// never is the gap after the last change.
const never = 1<<64 - 1

func (d *TickDecoder) readGap() {
	d.gap = never
	if d.changes.Len() > 0 {
		d.gap = d.changes.Uvarint()
	}
}

// Next reads a tick. Left must be positive.
func (d *TickDecoder) Next() error {
	d.HashBits = binary.LittleEndian.Uint16(d.hashes)
	d.hashes = d.hashes[2:]
	var changed seats.Bitmap
	cells := uint64(len(d.Inputs)) + 1
	cell := uint64(0) // the first of this tick's cells that has not been passed
	for d.gap < cells-cell {
		cell += d.gap
		if cell == 0 {
			d.Present = seats.Read(&d.changes)
		} else {
			seat := int(cell - 1)
			d.readInput(seat)
			changed.Add(seat)
		}
		cell++
		d.readGap()
	}
	d.gap -= cells - cell
	d.Changed = changed.Set()
	d.known = d.known.Union(d.Changed)
	if !d.Present.Within(d.known) {
		d.changes.Fail(errors.New("a present seat has no input"))
	}
	if len(d.hashes) == 0 {
		return malformed(d.changes.Finish())
	}
	return malformed(d.changes.Err())
}

func (d *TickDecoder) readInput(seat int) {
	size := d.inputSize
	if size < 0 {
		size = d.changes.Count(MaxPayload)
	}
	d.Inputs[seat] = d.changes.Take(size)
}

// Agrees takes the hash of a re-run of the tick that Next read. tick is false if that hash is not the recorded one.
// chunk is false if this is the chunk's last tick, and any hash in the chunk was not the recorded one.
func (d *TickDecoder) Agrees(hash uint64) (tick, chunk bool) {
	d.chain = Fold(d.chain, hash)
	if len(d.hashes) > 0 {
		return uint16(hash) == d.HashBits, true
	}
	return uint16(hash) == d.HashBits, hash == d.LastHash && uint32(d.chain) == d.Chain
}
