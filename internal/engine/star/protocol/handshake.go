// Package protocol is the messages between a star's server and its clients.
//
//	client                                    server
//	  │── Request, until it is answered ────────►│  under Key, in a datagram
//	  │◄────────────────── Answer, with Welcome ─│  under Key; from here on, all is under the link's keys
//	  │◄──────────────────────────────── Options ─│  on the control channel
//	  │── Opened ───────────────────────────────►│  it has run Init
//	  │◄════════ Start, the snapshot, the log ═══│  on the bulk channel
//	  │── Synced ───────────────────────────────►│
//	  │◄══════════ Down and Up datagrams ═══════►│
//
// A client whose log is a prefix of the server's goes straight from the Answer to the datagrams. A replica gets a Roster
// in place of the Start, and then packets of package delta in place of the log.
package protocol

import (
	"encoding/binary"
	"math"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Key seals the messages that are sent with no link. It is the same in every match, since a client need not know its match.
const Key = packet.Key(0x686f73746564)

// MaxToken is the most bytes in a token.
const MaxToken = 16 << 10

// Lineage names one server's log. Two peers with the same lineage have the same bytes at each offset.
type Lineage uint64

// LineageOf returns the lineage of a server's session. It is never 0.
func LineageOf(server peer.ID, nonce uint64) Lineage {
	return Lineage(hashchain.Link(nonce, uint64(server))) | 1
}

// Request asks a server for a place in its match, or a successor to become the server.
//
//	...       Hello, with a length
//	uint64    MatchID, Lineage
//	uvarint   Offset
//	byte      1: CanPlay, 2: AnySeat, 4: Turned, 8: Replica
//	set       Claim
//	...       Token, with a length
type Request struct {
	Hello   handshake.Hello // the nonce, and the terms of the game
	MatchID uint64          // 0 for any
	// The client has the log of Lineage up to Offset, and a state to go with it. Lineage is 0 if it has none.
	Lineage Lineage
	Offset  int64

	// Turned says that the client has given up its server, and wants the receiver to take over. It asks one at a time.
	Turned bool

	// Replica says that the client wants a filtered state, and not the log.
	Replica bool

	CanPlay, AnySeat bool
	Claim            seats.Set
	Token            string
}

// Append appends the encoding.
func (q *Request) Append(b []byte) []byte {
	b = wire.AppendBytes(b, q.Hello.Append(nil))
	b = binary.LittleEndian.AppendUint64(b, q.MatchID)
	b = binary.LittleEndian.AppendUint64(b, uint64(q.Lineage))
	b = binary.AppendUvarint(b, uint64(q.Offset))
	b = append(b, wire.Flag(q.CanPlay, 1)|wire.Flag(q.AnySeat, 2)|wire.Flag(q.Turned, 4)|wire.Flag(q.Replica, 8))
	b = q.Claim.Append(b)
	return wire.AppendBytes(b, q.Token)
}

// ParseRequest opens and reads a whole message. Of one in another protocol it reads only the version.
func ParseRequest(message []byte) (q Request, ok bool) {
	r, hello, ok := openHello(message)
	if !ok || hello.Terms.Protocol != handshake.Protocol {
		return Request{Hello: hello}, ok
	}
	q = Request{Hello: hello, MatchID: r.Uint64(), Lineage: Lineage(r.Uint64()), Offset: readOffset(&r)}
	flags := r.Byte()
	q.CanPlay, q.AnySeat, q.Turned, q.Replica = flags&1 != 0, flags&2 != 0, flags&4 != 0, flags&8 != 0
	q.Claim = seats.Read(&r)
	q.Token = r.Text(MaxToken)
	return q, r.Finish() == nil
}

func openHello(message []byte) (rest wire.Reader, hello handshake.Hello, ok bool) {
	body, ok := Key.Open(message)
	if !ok {
		return rest, hello, false
	}
	rest = wire.NewReader(body)
	hello, err := handshake.Parse(rest.Bytes(rest.Len()))
	return rest, hello, err == nil
}

// AppendWithdrawal appends the goodbye of a client that has had no answer yet, which is the nonce of its requests as a uint64.
func AppendWithdrawal(b []byte, nonce uint64) []byte {
	return binary.LittleEndian.AppendUint64(b, nonce)
}

// ParseWithdrawal opens and reads a whole message.
func ParseWithdrawal(message []byte) (nonce uint64, ok bool) {
	body, opened := Key.Open(message)
	r := wire.NewReader(body)
	nonce = r.Uint64()
	return nonce, opened && r.Finish() == nil
}

// Verdict is what an Answer says.
type Verdict byte

// The verdicts. Their values are part of the protocol.
const (
	Accepted     Verdict = iota
	Waiting              // this is a successor, and it has yet to take over
	OtherGame            // the terms differ
	OtherMatch           // the match ID differs
	Denied               // the server's game does not admit this peer
	NoSeat               // no seat is free, or not those that were claimed
	NoSpectators         // the server feeds as many as it may
	NeedsInput           // the peer owns seats, and cannot play
	Banned
	Released   // its seats are free again
	TooSlow    // it did not load or catch up in time
	NoSnapshot // the server cannot encode its state
	TimedOut   // the link is given up, and the client may ask again
	Closed     // the server has left, and Successor, if there is one, has its log
	NoStandby  // the server replicates, and gives its log to its successors alone
	IsStandby  // the peer is a successor, and has asked for a filtered state
)

// Answer is the server's word on one session of a client. It is also the goodbye, and the reply to a link that is no more.
//
//	...       Hello, with a length
//	uint64    MatchID
//	byte      Verdict
//	uvarint   Successor, End
//	set       Seats
//	byte      1: Present, 2: Continues
type Answer struct {
	Hello     handshake.Hello // the server's nonce, terms and Resumed, and the client's nonce as the echo
	MatchID   uint64
	Verdict   Verdict
	Successor peer.ID
	// End is where the log ended when the session was accepted, or when the server closed. The entries before the former settle
	// all the commands of the client's earlier links.
	End int64
	Welcome
}

// Welcome gives a client that is accepted its place.
type Welcome struct {
	Seats seats.Set // none for a spectator
	// Present says that the seats are being played already, as they are after a change of server.
	Present bool
	// Continues says that the client's log is a prefix of the server's, so that it needs no snapshot.
	Continues bool
}

// Append appends the encoding.
func (a *Answer) Append(b []byte) []byte {
	b = wire.AppendBytes(b, a.Hello.Append(nil))
	b = binary.LittleEndian.AppendUint64(b, a.MatchID)
	b = append(b, byte(a.Verdict))
	b = binary.AppendUvarint(b, uint64(a.Successor))
	b = binary.AppendUvarint(b, uint64(a.End))
	b = a.Seats.Append(b)
	return append(b, wire.Flag(a.Present, 1)|wire.Flag(a.Continues, 2))
}

// ParseAnswer opens and reads a whole message. One in another protocol reads as OtherGame.
func ParseAnswer(message []byte) (a Answer, ok bool) {
	r, hello, ok := openHello(message)
	if !ok || hello.Terms.Protocol != handshake.Protocol {
		return Answer{Hello: hello, Verdict: OtherGame}, ok
	}
	a = Answer{
		Hello:     hello,
		MatchID:   r.Uint64(),
		Verdict:   Verdict(r.Count(int(IsStandby))),
		Successor: peer.ID(r.Count(math.MaxUint16)),
		End:       readOffset(&r),
		Welcome:   Welcome{Seats: seats.Read(&r)},
	}
	flags := r.Byte()
	a.Present, a.Continues = flags&1 != 0, flags&2 != 0
	return a, r.Finish() == nil
}

// Takeover tells a server that was given up for dead that its match has gone on without it.
//
//	uint64    Of
//	uvarint   Players
type Takeover struct {
	Of      Lineage
	Players int // that the new server has links to
}

// Append appends the encoding.
func (t Takeover) Append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(t.Of))
	return binary.AppendUvarint(b, uint64(t.Players))
}

// ParseTakeover opens and reads a whole message.
func ParseTakeover(message []byte) (t Takeover, ok bool) {
	body, opened := Key.Open(message)
	r := wire.NewReader(body)
	t = Takeover{Of: Lineage(r.Uint64()), Players: r.Count(seats.Limit)}
	return t, opened && r.Finish() == nil
}

// maxOffset keeps arithmetic on an offset in the log from overflowing.
const maxOffset = 1 << 60

func readOffset(r *wire.Reader) int64 {
	offset := r.Uvarint()
	if offset > maxOffset {
		r.Fail(wire.ErrRange)
		return 0
	}
	return int64(offset)
}
