package replayfile

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Header is the payload of KindHeader, whose tick is the replay's first. "Bytes" are a uvarint length and the bytes.
//
//	game, version, mode   bytes
//	tick rate             uvarint
//	seats                 uvarint
//	seed                  u64
//	options               bytes
//	match ID              u64
//	self                  uvarint
//	owners                uvarint count, then a uvarint each
//	state, input schema   bytes
//	input size            uvarint, plus one
//	first hash            u64
//	flags                 uvarint: 1 fresh, 2 ended
//	const hash            u64, in format 2 only
//	present               a set, in format 2 only
//
// A reader ignores unknown flags and whatever follows, so fields can be added.
type Header struct {
	Game, Version, Mode      string
	TickRate                 int
	Match                    kernel.Match
	MatchID                  uint64
	Self                     peer.ID
	Owners                   []peer.ID
	StateSchema, InputSchema []byte // descriptions, as internal/schema writes them
	InputSize                int    // of every encoded input, or -1 if it varies
	Hash                     uint64 // before the first tick
	Fresh                    bool   // the first state is what Init gave
	Ended                    bool   // before the first tick

	// Bare says that the file has no first keyframe. Only then are the fields below set, which that keyframe would hold.
	Bare      bool
	ConstHash uint64
	Present   seats.Set // before the first tick
}

// Format returns the oldest format that can hold the replay.
func (h *Header) Format() int {
	if h.Bare {
		return FormatBare
	}
	return FormatKeyed
}

// TicksIn returns the number of ticks in a span of play, which is at least 1.
func (h *Header) TicksIn(span time.Duration) int64 {
	rate := int64(h.TickRate)
	rest := span % time.Second * time.Duration(rate)
	return max(int64(span/time.Second)*rate+int64(rest.Round(time.Second)/time.Second), 1)
}

// CanBeBare reports whether Init gives all that the first keyframe of a replay from some tick would.
func (h *Header) CanBeBare(start int64) bool { return start == 0 && h.Fresh && !h.Ended }

// MakeBare takes from the header of the first keyframe what a player needs in place of that keyframe.
func (h *Header) MakeBare(first *snapshot.Header) {
	h.Bare = true
	h.ConstHash = first.ConstHash
	h.Present = first.Present
}

// HostedMode is the Mode of a match whose inputs a server ordered. Its owners change in play, and may all be None at first.
const HostedMode = "hosted"

const (
	flagFresh = 1
	flagEnded = 2
)

// Append appends the payload.
func (h *Header) Append(b []byte) []byte {
	b = wire.AppendBytes(b, h.Game)
	b = wire.AppendBytes(b, h.Version)
	b = wire.AppendBytes(b, h.Mode)
	b = binary.AppendUvarint(b, uint64(h.TickRate))
	b = binary.AppendUvarint(b, uint64(h.Match.Seats))
	b = binary.LittleEndian.AppendUint64(b, h.Match.Seed)
	b = wire.AppendBytes(b, h.Match.Options)
	b = binary.LittleEndian.AppendUint64(b, h.MatchID)
	b = binary.AppendUvarint(b, uint64(h.Self))
	b = binary.AppendUvarint(b, uint64(len(h.Owners)))
	for _, id := range h.Owners {
		b = binary.AppendUvarint(b, uint64(id))
	}
	b = wire.AppendBytes(b, h.StateSchema)
	b = wire.AppendBytes(b, h.InputSchema)
	b = binary.AppendUvarint(b, uint64(h.InputSize+1))
	b = binary.LittleEndian.AppendUint64(b, h.Hash)
	b = append(b, wire.Flag(h.Fresh, flagFresh)|wire.Flag(h.Ended, flagEnded))
	if h.Bare {
		b = binary.LittleEndian.AppendUint64(b, h.ConstHash)
		b = h.Present.Append(b)
	}
	return b
}

// ParseHeader reads the payload from a file of some format, and keeps no part of it.
func ParseHeader(format int, payload []byte) (Header, error) {
	r := wire.NewReader(append([]byte(nil), payload...))
	h := Header{
		Game:     r.Text(kernel.MaxNameSize),
		Version:  r.Text(kernel.MaxNameSize),
		Mode:     r.Text(r.Len()),
		TickRate: r.Count(kernel.MaxTickRate),
		Match:    kernel.Match{Seats: r.Count(seats.Limit), Seed: r.Uint64(), Options: r.Bytes(kernel.MaxOptionsSize)},
		MatchID:  r.Uint64(),
		Self:     peer.ID(r.Count(math.MaxUint16)),
	}
	for range r.Count(seats.Limit) {
		h.Owners = append(h.Owners, peer.ID(r.Count(math.MaxUint16)))
	}
	h.StateSchema = r.Bytes(r.Len())
	h.InputSchema = r.Bytes(r.Len())
	h.InputSize = r.Count(MaxPayload) - 1
	h.Hash = r.Uint64()
	flags := r.Uvarint()
	h.Fresh = flags&flagFresh != 0
	h.Ended = flags&flagEnded != 0
	if format == FormatBare {
		h.Bare = true
		h.ConstHash = r.Uint64()
		h.Present = seats.Read(&r)
	}
	if !h.Present.Within(seats.First(h.Match.Seats)) {
		r.Fail(errors.New("a seat that does not exist is present"))
	}
	if h.TickRate == 0 || h.Match.Seats == 0 {
		r.Fail(errors.New("the match has no seats or no tick rate"))
	}
	return h, malformed(r.Err())
}
