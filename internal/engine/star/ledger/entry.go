package ledger

import (
	"encoding/binary"
	"math"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Kind says what an entry does. It is the low four bits of the entry's first byte.
type Kind byte

// The kinds, with the fields of an Entry that follow that byte, in order. Their values are part of the protocol. An entry
// holds from the next tick on.
const (
	Tick     Kind = iota // see tick.go
	LastTick             // a tick that ends the match
	Begin                // the wait for the owners is over
	Join                 // Peer, Seats
	Drop                 // Peer, Reason
	Release              // Peer, whose seats are free again
	Ban                  // Peer
	Expire               // Seat, Count: so many of the seat's commands will never be played
	Tempo                // Order
	Unpause
	Succeed  // Peers, who take over in this order
	Takeover // Peer, which is the server from here on
)

const (
	kindBits = 4
	// MaxSuccessors is the most peers in a Succeed entry.
	MaxSuccessors = 64
)

// KindOf returns the kind of an encoded entry, which is not empty.
func KindOf(entry []byte) Kind { return Kind(entry[0] & (1<<kindBits - 1)) }

// IsTick reports whether entries of the kind are ticks.
func (k Kind) IsTick() bool { return k == Tick || k == LastTick }

// IsPublic reports whether entries of the kind say who plays or serves, which a client that gets no log is told too.
func (k Kind) IsPublic() bool {
	return k == Begin || k == Join || k == Drop || k == Release || k == Succeed || k == Takeover
}

// Entry is an entry that is no tick. Its kind says which fields count.
type Entry struct {
	Kind        Kind
	Peer        peer.ID
	Seats       seats.Set
	Reason      membership.Reason
	Seat, Count int
	Order       pause.Order
	Peers       []peer.ID
}

// Append appends the encoding.
func (e *Entry) Append(b []byte) []byte {
	b = append(b, byte(e.Kind))
	switch e.Kind {
	case Join:
		return e.Seats.Append(appendPeer(b, e.Peer))
	case Drop:
		return append(appendPeer(b, e.Peer), byte(e.Reason))
	case Release, Ban, Takeover:
		return appendPeer(b, e.Peer)
	case Expire:
		b = binary.AppendUvarint(b, uint64(e.Seat))
		return binary.AppendUvarint(b, uint64(e.Count))
	case Tempo:
		return e.Order.Append(b)
	case Succeed:
		return appendPeers(b, e.Peers)
	default:
		return b
	}
}

// ParseEntry reads what Append wrote.
func ParseEntry(data []byte) (Entry, error) {
	r := wire.NewReader(data)
	e := Entry{Kind: Kind(r.Byte())}
	switch e.Kind {
	case Join:
		e.Peer = readPeer(&r)
		e.Seats = seats.Read(&r)
	case Drop:
		e.Peer = readPeer(&r)
		e.Reason = membership.Reason(r.Byte())
	case Release, Ban, Takeover:
		e.Peer = readPeer(&r)
	case Expire:
		e.Seat = r.Count(seats.Limit)
		e.Count = r.Count(MaxUnsettled)
	case Tempo:
		e.Order = pause.ReadOrder(&r)
	case Succeed:
		e.Peers = readPeers(&r, MaxSuccessors)
	case Begin, Unpause:
	default:
		r.Fail(wire.ErrRange)
	}
	return e, r.Finish()
}

func appendPeer(b []byte, id peer.ID) []byte { return binary.AppendUvarint(b, uint64(id)) }

func readPeer(r *wire.Reader) peer.ID { return peer.ID(r.Count(math.MaxUint16)) }

func appendPeers(b []byte, ids []peer.ID) []byte {
	b = binary.AppendUvarint(b, uint64(len(ids)))
	for _, id := range ids {
		b = appendPeer(b, id)
	}
	return b
}

func readPeers(r *wire.Reader, limit int) []peer.ID {
	var ids []peer.ID
	for range r.Count(min(limit, r.Len())) {
		ids = append(ids, readPeer(r))
	}
	return ids
}
