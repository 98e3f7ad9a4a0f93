// Package snapshot is the envelope around a saved state. It needs no game code, so tools can read one too.
//
//	magic         "ISOTSNAP"
//	format        uvarint
//	name, version each a uvarint length and bytes
//	state schema  u64   hash of the state type's description
//	input schema  u64
//	const data    u64   hash of the fields tagged const
//	seats         uvarint
//	seed          u64
//	options       uvarint length and bytes
//	tick          uvarint
//	present       uvarint, one bit for each seat
//	ended         byte, 0 or 1
//	state         the canonical encoding, up to the checksum
//	checksum      u64   xxhash64 of all that is before it
//
// Fixed-width numbers are little endian.
package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/wire"
)

const (
	magic        = "ISOTSNAP"
	format       = 1
	checksumSize = 8
	maxSeats     = 64 // the bits in Header.Present
)

// Header is all of a snapshot but its state.
type Header struct {
	Name, Version                       string
	StateSchema, InputSchema, ConstHash uint64
	Seats                               int
	Seed                                uint64
	Options                             []byte
	Tick                                int64
	Present                             uint64
	Ended                               bool
}

// Append begins a snapshot. The caller appends the state and then calls Seal.
func (h *Header) Append(b []byte) []byte {
	b = binary.AppendUvarint(append(b, magic...), format)
	b = wire.AppendBytes(wire.AppendBytes(b, h.Name), h.Version)
	b = binary.LittleEndian.AppendUint64(b, h.StateSchema)
	b = binary.LittleEndian.AppendUint64(b, h.InputSchema)
	b = binary.LittleEndian.AppendUint64(b, h.ConstHash)
	b = binary.AppendUvarint(b, uint64(h.Seats))
	b = binary.LittleEndian.AppendUint64(b, h.Seed)
	b = wire.AppendBytes(b, h.Options)
	b = binary.AppendUvarint(b, uint64(h.Tick))
	b = binary.AppendUvarint(b, h.Present)
	if h.Ended {
		return append(b, 1)
	}
	return append(b, 0)
}

// Seal ends the snapshot that begins at b[start].
func Seal(b []byte, start int) []byte {
	return binary.LittleEndian.AppendUint64(b, xxhash.Sum64(b[start:]))
}

// Parse checks a snapshot and splits it. The options and the state point into data.
func Parse(data []byte) (h Header, state []byte, err error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return h, nil, errors.New("the data is not a snapshot; pass what MarshalBinary or Snapshot returned")
	}
	end := max(len(data)-checksumSize, len(magic))
	r := wire.NewReader(data[len(magic):end])
	if v := r.Uvarint(); r.Err() == nil && v != format {
		return h, nil, fmt.Errorf("the snapshot has format %d and this build reads format %d; load it with the build that saved it", v, format)
	}
	if r.Err() != nil || xxhash.Sum64(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return h, nil, errors.New("the snapshot fails its checksum, so it was damaged or cut short; use another copy")
	}
	h.Name, h.Version = r.Text(r.Len()), r.Text(r.Len())
	h.StateSchema, h.InputSchema, h.ConstHash = r.Uint64(), r.Uint64(), r.Uint64()
	h.Seats, h.Seed, h.Options = r.Count(maxSeats), r.Uint64(), r.Bytes(r.Len())
	h.Tick, h.Present, h.Ended = r.Tick(), r.Uvarint(), r.Count(1) == 1
	if h.Present>>h.Seats != 0 {
		r.Fail(errors.New("a seat that does not exist is present"))
	}
	state = r.Rest()
	if r.Err() != nil {
		return Header{}, nil, fmt.Errorf("the snapshot is malformed: %w", r.Err())
	}
	return h, state, nil
}
