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
//	present       LEB128, one bit for each seat; up to 64 seats that is a uvarint
//	ended         byte, 0 or 1
//	holders       format 2 only: a uvarint count, which is 0 or the seats, then each as a uvarint length and bytes
//	state, input  format 2 only: the description of each type, as a uvarint length and bytes
//	state         the canonical encoding, up to the checksum
//	checksum      u64   xxhash64 of all that is before it
//
// Fixed-width numbers are little endian. A saved game has format 2, so that a later version of the game can migrate it. Keyframes,
// captures and the wire have format 1, since whoever reads those knows the types already.
package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
)

const (
	magic        = "ISOTSNAP"
	bareFormat   = 1
	savedFormat  = 2
	checksumSize = 8
)

// Header is all of a snapshot but its state.
type Header struct {
	Name, Version                       string
	StateSchema, InputSchema, ConstHash uint64
	Seats                               int
	Seed                                uint64
	Options                             []byte
	Tick                                int64
	Present                             seats.Set
	Ended                               bool

	// Types is nil in format 1.
	Types *Types
	// Holders is nil, or says by seat who held it. Each is opaque, and empty for nobody. Only format 2 stores them.
	Holders []string
}

// Equal reports whether two headers have the same values. Whatever only some formats store must stay out of it, or the
// keyframes of older replays would no longer verify.
func (h *Header) Equal(o *Header) bool {
	sameGame := h.Name == o.Name && h.Version == o.Version
	sameBuild := h.StateSchema == o.StateSchema && h.InputSchema == o.InputSchema && h.ConstHash == o.ConstHash
	samePoint := h.Tick == o.Tick && h.Present == o.Present && h.Ended == o.Ended
	return sameGame && sameBuild && h.SameMatch(o) && samePoint
}

// SameMatch reports whether two headers have the same seats, seed and options.
func (h *Header) SameMatch(o *Header) bool {
	return h.Seats == o.Seats && h.Seed == o.Seed && bytes.Equal(h.Options, o.Options)
}

// Append begins a snapshot, which has format 2 if the header has Types. The caller appends the state and then calls Seal.
func (h *Header) Append(b []byte) []byte {
	b = binary.AppendUvarint(append(b, magic...), uint64(h.Format()))
	b = wire.AppendBytes(b, h.Name)
	b = wire.AppendBytes(b, h.Version)
	b = binary.LittleEndian.AppendUint64(b, h.StateSchema)
	b = binary.LittleEndian.AppendUint64(b, h.InputSchema)
	b = binary.LittleEndian.AppendUint64(b, h.ConstHash)
	b = binary.AppendUvarint(b, uint64(h.Seats))
	b = binary.LittleEndian.AppendUint64(b, h.Seed)
	b = wire.AppendBytes(b, h.Options)
	b = binary.AppendUvarint(b, uint64(h.Tick))
	b = h.Present.Append(b)
	b = append(b, wire.Flag(h.Ended, 1))
	if h.Types != nil {
		b = h.appendExtras(b)
	}
	return b
}

// Seal ends the snapshot that begins at b[start].
func Seal(b []byte, start int) []byte {
	return binary.LittleEndian.AppendUint64(b, xxhash.Sum64(b[start:]))
}

// Parse checks a snapshot and splits it. The options, the types and the state point into data.
func Parse(data []byte) (h Header, state []byte, err error) {
	return parse(data, xxhash.Sum64(data[:max(len(data)-checksumSize, 0)]))
}

// Peek is Parse without the pass over the data that checks the checksum.
func Peek(data []byte) (h Header, state []byte, err error) { return parse(data, Checksum(data)) }

// Checksum returns the checksum that a snapshot states, or 0 if it is too short to have one.
func Checksum(data []byte) uint64 {
	if len(data) < checksumSize {
		return 0
	}
	return binary.LittleEndian.Uint64(data[len(data)-checksumSize:])
}

func parse(data []byte, checksum uint64) (h Header, state []byte, err error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return h, nil, errors.New("the data is not a snapshot; pass what MarshalBinary or Snapshot returned")
	}
	end := max(len(data)-checksumSize, len(magic))
	r := wire.NewReader(data[len(magic):end])
	format := r.Uvarint()
	if r.Err() == nil && format != bareFormat && format != savedFormat {
		return h, nil, fmt.Errorf("the snapshot has format %d and this build reads up to format %d; load it with the build that saved it", format, savedFormat)
	}
	if r.Err() != nil || checksum != Checksum(data) {
		return h, nil, errors.New("the snapshot fails its checksum, so it was damaged or cut short; use another copy")
	}
	h = Header{
		Name:        r.Text(r.Len()),
		Version:     r.Text(r.Len()),
		StateSchema: r.Uint64(),
		InputSchema: r.Uint64(),
		ConstHash:   r.Uint64(),
		Seats:       r.Count(seats.Limit),
		Seed:        r.Uint64(),
		Options:     r.Bytes(r.Len()),
		Tick:        r.Tick(),
		Present:     seats.Read(&r),
		Ended:       r.Count(1) == 1,
	}
	if !h.Present.Within(seats.First(h.Seats)) {
		r.Fail(errors.New("a seat that does not exist is present"))
	}
	if format == savedFormat {
		h.readExtras(&r)
	}
	state = r.Rest()
	if r.Err() != nil {
		return Header{}, nil, fmt.Errorf("the snapshot is malformed: %w", r.Err())
	}
	return h, state, nil
}
