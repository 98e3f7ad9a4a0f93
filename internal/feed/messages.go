// Package feed is how a peer that does not play follows a match: a spectator, or a player on its way in.
//
// The follower repeats a Request to its source. The source answers with a Refusal, or with a stream of letters: a Start
// with a snapshot if the follower needs one, and then Batches of the ticks that every player has verified.
package feed

import (
	"encoding/binary"
	"math"

	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// The limits of the lists in messages.
const (
	MaxPeers   = 64
	MaxMembers = 256
)

func bit(set bool, n int) byte {
	if set {
		return 1 << n
	}
	return 0
}

func appendTick(b []byte, t int64) []byte { return binary.AppendUvarint(b, uint64(t)) }

func appendPeers(b []byte, ids []peer.ID) []byte {
	ids = ids[:min(len(ids), MaxPeers)]
	b = append(b, byte(len(ids)))
	for _, id := range ids {
		b = binary.LittleEndian.AppendUint16(b, uint16(id))
	}
	return b
}

func readPeers(r *wire.Reader) (ids []peer.ID) {
	for range r.Count(MaxPeers) {
		ids = append(ids, peer.ID(r.Uint16()))
	}
	return ids
}

// Request asks for a feed, and shows that the follower is alive.
//
//	2 uint64    Nonce, Echo
//	3 uvarint   Visit, Tick, Seats
//	uint32      Chains
//	byte        Window
//	byte        1: Holds, 2: Flowing, 4: Ready, 8: Bye
type Request struct {
	Nonce, Echo uint64 // the follower's and the source's
	Visit       int64  // counts the follower's sources, so that each stream of letters has keys of its own
	Holds       bool   // it needs no snapshot if the source can go on from Tick, where the folded chains are Chains
	Tick        int64  // once the feed flows: the next tick that it will run
	Chains      uint32
	Flowing     bool   // something has come on this visit
	Seats       uint64 // that it asks to play
	Window      uint8
	Ready       bool // it has caught up
	Bye         bool
}

// Append appends the encoding.
func (q *Request) Append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, q.Nonce), q.Echo)
	b = binary.AppendUvarint(appendTick(appendTick(b, q.Visit), q.Tick), q.Seats)
	return append(binary.LittleEndian.AppendUint32(b, q.Chains), q.Window, bit(q.Holds, 0)|bit(q.Flowing, 1)|bit(q.Ready, 2)|bit(q.Bye, 3))
}

// ParseRequest reads what Append wrote.
func ParseRequest(body []byte) (Request, error) {
	r := wire.NewReader(body)
	q := Request{Nonce: r.Uint64(), Echo: r.Uint64(), Visit: r.Tick(), Tick: r.Tick(), Seats: r.Uvarint(), Chains: r.Uint32(), Window: r.Byte()}
	flags := r.Byte()
	q.Holds, q.Flowing, q.Ready, q.Bye = flags&1 != 0, flags&2 != 0, flags&4 != 0, flags&8 != 0
	return q, r.Finish()
}

// Verdict is why a source refuses. The values are part of the protocol.
type Verdict uint8

// The verdicts. Only after Elsewhere does the follower try again.
const (
	Elsewhere Verdict = iota
	Banned
	NotAdmitted
	SeatsTaken
)

// Refusal is a verdict, as a byte, and the peers to try instead.
type Refusal struct {
	Verdict Verdict
	Others  []peer.ID
}

// Append appends the encoding.
func (f *Refusal) Append(b []byte) []byte { return appendPeers(append(b, byte(f.Verdict)), f.Others) }

// ParseRefusal reads what Append wrote.
func ParseRefusal(body []byte) (Refusal, error) {
	r := wire.NewReader(body)
	f := Refusal{Verdict(r.Count(int(SeatsTaken))), readPeers(&r)}
	return f, r.Finish()
}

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
		b = append(appendTick(binary.LittleEndian.AppendUint16(b, uint16(p.Peer)), p.Start), bit(p.Terms.Seats != 0, 0)|bit(p.Dropped, 1)|byte(p.Reason)<<2)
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
//	byte        Last
//	...         Lineage, Parts
type Batch struct {
	From, End int64
	Inquests  int64
	Chains    uint32    // folded, at End
	Last      bool      // the source leaves
	Lineage   []peer.ID // the peers that it came through
	Parts     []Part
}

// Append appends the encoding.
func (m *Batch) Append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint32(appendTick(appendTick(appendTick(b, m.From), m.End), m.Inquests), m.Chains)
	return appendParts(appendPeers(append(b, bit(m.Last, 0)), m.Lineage), m.Parts)
}

// ParseBatch reads what Append wrote, and keeps parts of body.
func ParseBatch(body []byte) (Batch, error) {
	r := wire.NewReader(body)
	m := Batch{r.Tick(), r.Tick(), r.Tick(), r.Uint32(), r.Count(1) == 1, readPeers(&r), readParts(&r)}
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
