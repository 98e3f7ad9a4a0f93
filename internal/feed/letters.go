package feed

import (
	"encoding/binary"
	"math"

	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Terms is what never changes about one stay of a player.
//
//	2 uvarint   Since, Seats
//	uint64      Nonce
//	byte        Window
type Terms struct {
	Since  int64 // the tick after the one that admitted it
	Seats  uint64
	Nonce  uint64
	Window uint8
}

// Part is about one member.
//
//	uint16, uvarint   Key
//	byte              1: the terms follow, 2: Dropped; above that, Reason
//	uvarint           with Dropped: End
//	uvarint           the length of Data, then Data
type Part struct {
	membership.Key
	Terms   Terms             // zero if the follower has them
	Reason  membership.Reason // why the source no longer trusts it, or zero
	Dropped bool              // it is absent from End on
	End     int64
	Data    []byte // in a Batch a span of its log; in a Start its record of the tick before
}

func appendParts(b []byte, parts []Part) []byte {
	b = binary.AppendUvarint(b, uint64(len(parts)))
	for _, p := range parts {
		b = append(appendTick(binary.LittleEndian.AppendUint16(b, uint16(p.Peer)), p.Start), wire.Flag(p.Terms.Seats != 0, 1)|wire.Flag(p.Dropped, 2)|byte(p.Reason)<<2)
		if t := p.Terms; t.Seats != 0 {
			b = append(binary.LittleEndian.AppendUint64(binary.AppendUvarint(appendTick(b, t.Since), t.Seats), t.Nonce), t.Window)
		}
		if p.Dropped {
			b = appendTick(b, p.End)
		}
		b = wire.AppendBytes(b, p.Data)
	}
	return b
}

func readParts(r *wire.Reader) (parts []Part) {
	for range r.Count(MaxMembers) {
		p := Part{Key: membership.Key{Peer: peer.ID(r.Uint16()), Start: r.Tick()}}
		flags := r.Byte()
		if flags&1 != 0 {
			p.Terms = Terms{r.Tick(), r.Uvarint(), r.Uint64(), r.Byte()}
		}
		if p.Reason, p.Dropped = membership.Reason(flags>>2), flags&2 != 0; p.Dropped {
			p.End = r.Tick()
		}
		if p.Data = r.Bytes(math.MaxInt32); p.Terms.Since > p.Start || !p.Reason.Valid() || p.Dropped && (p.End < p.Start || p.Reason == 0) {
			r.Fail(wire.ErrRange)
		}
		parts = append(parts, p)
	}
	return parts
}

// Batch is the ticks from From up to End. One with no ticks and no parts is a sign of life.
//
//	3 uvarint   From, End, Inquests
//	uint32      Chains
//	uint16      UnpausedBy
//	byte        Last
//	...         Lineage, Parts
type Batch struct {
	From, End  int64
	Inquests   int64
	Chains     uint32    // folded, at End
	UnpausedBy peer.ID   // who ended the newest pause
	Last       bool      // the source leaves
	Lineage    []peer.ID // the peers that it came through
	Parts      []Part
}

// Append appends the encoding.
func (m *Batch) Append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint32(appendTick(appendTick(appendTick(b, m.From), m.End), m.Inquests), m.Chains)
	b = binary.LittleEndian.AppendUint16(b, uint16(m.UnpausedBy))
	return appendParts(appendPeers(append(b, wire.Flag(m.Last, 1)), m.Lineage), m.Parts)
}

// ParseBatch reads what Append wrote, and keeps parts of body.
func ParseBatch(body []byte) (Batch, error) {
	r := wire.NewReader(body)
	m := Batch{r.Tick(), r.Tick(), r.Tick(), r.Uint32(), peer.ID(r.Uint16()), r.Count(1) == 1, readPeers(&r), readParts(&r)}
	return m, r.Finish()
}

// Start is a match as it stands before one tick.
//
//	uvarint    Tick
//	3 uint64   Point
//	...        Owners, Banned, Tempo with its length, Parts, and the squeezed snapshot
type Start struct {
	Tick           int64
	Point          verify.Point
	Owners, Banned []peer.ID
	Tempo          []byte
	Parts          []Part
	Snapshot       []byte
}

// AppendHead appends all but the snapshot.
func (m *Start) AppendHead(b []byte) []byte {
	b = appendTick(b, m.Tick)
	for _, hash := range [...]uint64{m.Point.Hash, m.Point.Chains.State, m.Point.Chains.Inputs} {
		b = binary.LittleEndian.AppendUint64(b, hash)
	}
	return appendParts(wire.AppendBytes(appendPeers(appendPeers(b, m.Owners), m.Banned), m.Tempo), m.Parts)
}

// ParseStart reads a head and a snapshot, and keeps parts of body.
func ParseStart(body []byte) (Start, error) {
	r := wire.NewReader(body)
	m := Start{
		r.Tick(), verify.Point{Hash: r.Uint64(), Chains: verify.Chains{State: r.Uint64(), Inputs: r.Uint64()}},
		readPeers(&r), readPeers(&r), r.Bytes(r.Len()), readParts(&r), r.Rest(),
	}
	return m, r.Err()
}
