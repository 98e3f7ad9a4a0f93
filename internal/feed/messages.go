// Package feed is how a peer that does not play follows a match: a spectator, or a player on its way in.
//
// The follower repeats a Request to its source. The source answers with a Refusal, or with a stream of letters: a Start
// with a snapshot if the follower needs one, and then Batches of the ticks that every player has verified.
package feed

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// The limits of the lists in messages.
const (
	MaxPeers   = 64
	MaxMembers = 256
)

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
	return append(binary.LittleEndian.AppendUint32(b, q.Chains), q.Window, wire.Flag(q.Holds, 1)|wire.Flag(q.Flowing, 2)|wire.Flag(q.Ready, 4)|wire.Flag(q.Bye, 8))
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
