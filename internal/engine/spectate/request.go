package spectate

import (
	"encoding/binary"
	"math"

	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Request asks for a feed, and shows that the follower is alive.
//
//	2 uint64    Nonce, Echo
//	3 uvarint   Subscription, Tick, Seats
//	uint32      Chains
//	byte        Window
//	byte        1: HasState, 2: Receiving, 4: Ready, 8: Bye
type Request struct {
	Nonce, Echo  uint64 // the follower's and the source's
	Subscription int64  // counts the follower's subscriptions, so that each has keys of its own
	HasState     bool   // it needs no snapshot if the source can go on from Tick, where the folded chains are Chains
	Tick         int64  // once it is Receiving: the next tick that it will run, or if Ready that it lacks
	Chains       uint32
	Receiving    bool      // something has come on this subscription
	Seats        seats.Set // that it asks to play
	Window       uint8
	Ready        bool // it has caught up
	Bye          bool
}

const (
	flagHasState = 1 << iota
	flagReceiving
	flagReady
	flagBye
)

// Joins reports whether the follower asks to play, and not only to watch.
func (q *Request) Joins() bool { return !q.Seats.Empty() }

// Append appends the encoding.
func (q *Request) Append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(b, q.Nonce)
	b = binary.LittleEndian.AppendUint64(b, q.Echo)
	b = appendTick(b, q.Subscription)
	b = appendTick(b, q.Tick)
	b = q.Seats.Append(b)
	b = binary.LittleEndian.AppendUint32(b, q.Chains)
	flags := wire.Flag(q.HasState, flagHasState) | wire.Flag(q.Receiving, flagReceiving)
	flags |= wire.Flag(q.Ready, flagReady) | wire.Flag(q.Bye, flagBye)
	return append(b, q.Window, flags)
}

// ParseRequest reads what Append wrote.
func ParseRequest(body []byte) (Request, error) {
	r := wire.NewReader(body)
	q := Request{
		Nonce:        r.Uint64(),
		Echo:         r.Uint64(),
		Subscription: r.Tick(),
		Tick:         r.Tick(),
		Seats:        seats.Read(&r),
		Chains:       r.Uint32(),
		Window:       r.Byte(),
	}
	flags := r.Byte()
	q.HasState = flags&flagHasState != 0
	q.Receiving = flags&flagReceiving != 0
	q.Ready = flags&flagReady != 0
	q.Bye = flags&flagBye != 0
	return q, r.Finish()
}

// subscriptionLink returns the link of one subscription, from either end. nonce is that of the other end.
func subscriptionLink(port *link.Port, id peer.ID, nonce uint64, subscription int64) *link.Link {
	l := port.Link(id)
	l.SetKeys(port.MatchKey.Link(uint64(subscription), 0), port.Nonce, nonce)
	return l
}

// Verdict is why a source refuses. The values are part of the protocol.
type Verdict uint8

// The verdicts. Only after Elsewhere does the follower try again.
const (
	Elsewhere Verdict = iota
	Banned
	NotAdmitted
	SeatsTaken
	// Accepted is no refusal, and is never sent.
	Accepted
)

func (v Verdict) String() string {
	switch v {
	case Banned:
		return "it was removed from the match"
	case NotAdmitted:
		return "Config.Admit there does not let it in"
	case SeatsTaken:
		return "another peer holds its seats, or the match is full"
	default:
		return "it has no room"
	}
}

// MaxReferrals is how many other peers one Refusal names, so that it fits in a datagram.
const MaxReferrals = 64

// Refusal is a verdict, as a byte, and a list of peers to try instead.
type Refusal struct {
	Verdict   Verdict
	Referrals []peer.ID
}

// Append appends the encoding.
func (f *Refusal) Append(b []byte) []byte {
	b = append(b, byte(f.Verdict))
	return appendPeers(b, f.Referrals)
}

// ParseRefusal reads what Append wrote.
func ParseRefusal(body []byte) (Refusal, error) {
	r := wire.NewReader(body)
	f := Refusal{Verdict: Verdict(r.Count(int(SeatsTaken))), Referrals: readPeers(&r, MaxReferrals)}
	return f, r.Finish()
}

// allPeers is the length of a list that names every peer.
const allPeers = math.MaxUint16

func appendTick(b []byte, t int64) []byte { return binary.AppendUvarint(b, uint64(t)) }

// appendPeers appends a list of peers: its length as a uvarint, and then a uint16 for each.
func appendPeers(b []byte, ids []peer.ID) []byte {
	b = binary.AppendUvarint(b, uint64(len(ids)))
	for _, id := range ids {
		b = binary.LittleEndian.AppendUint16(b, uint16(id))
	}
	return b
}

func readPeers(r *wire.Reader, limit int) []peer.ID {
	var ids []peer.ID
	for count := r.Count(limit); count > 0 && r.Err() == nil; count-- {
		ids = append(ids, peer.ID(r.Uint16()))
	}
	return ids
}
