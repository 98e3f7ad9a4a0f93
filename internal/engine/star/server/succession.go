package server

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/star"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

const (
	// longestTakeoverWait is the most that the first tick after a takeover waits for the clients to turn up.
	longestTakeoverWait = 250 * time.Millisecond
	// A server that was given up for dead is told so once in each tellInterval, for tellFor.
	tellInterval, tellFor = 500 * time.Millisecond, time.Minute
	// A goodbye brings each client the rest of the log in pieces of lastPiece bytes, up to maxLastBytes.
	lastPiece, maxLastBytes = 64 << 10, 1 << 20
)

// predecessor is the server that this one has taken over from. The zero value is none.
type predecessor struct {
	id      peer.ID
	lineage protocol.Lineage
	fork    int64     // the offset up to which this log is that one's
	granted seats.Set // to this peer, as its client
	// tellAt is when to tell it of the takeover next, if that is before tellUntil.
	tellAt, tellUntil time.Duration
}

// Inheritance is what a successor knows when it takes over.
type Inheritance struct {
	// Offset is where its log ends. It has confirmed every tick in it, and has run no other.
	Offset int64
	// Seats are those that the server has granted it. The log has a stranger's only from its first tick on.
	Seats seats.Set
	// Bequeathed says that the server has handed the match over. Otherwise the server has timed out.
	Bequeathed bool
	RoundTrip  time.Duration // to that server
}

// TakeOver makes a client's log a server's, in the next epoch.
func TakeOver(log *star.Log, o Options, from Inheritance) *Server {
	log.Stream.Cut(from.Offset)
	s := newServer(log, o)
	now := s.Pacer.Now
	s.predecessor = predecessor{id: s.Ledger.Server, lineage: s.Lineage, fork: from.Offset, granted: from.Seats}
	s.Port.RenewNonce()
	s.Lineage = protocol.LineageOf(s.Port.Self, s.Port.Nonce)
	s.checkedAt = s.Pacer.Awake
	s.write(ledger.Entry{Kind: ledger.Takeover, Peer: s.Port.Self})
	if s.Ledger.Plays(s.predecessor.id) {
		s.write(dropEntry(s.predecessor.id, membership.Silent))
	}
	if !from.Bequeathed {
		s.predecessor.tellUntil = now + tellFor
	}
	if !s.Ledger.Begun {
		s.expect(match.Players(s.Ledger.Owners))
		return s
	}
	s.expect(s.Ledger.Players())
	s.seatSelf()
	s.firstTickAt = now + min(2*from.RoundTrip, longestTakeoverWait)
	s.Pacer.Speed = 1
	return s
}

// ownSeats returns the seats that the log gives this peer, or else those that its predecessor had granted it, if they are free.
func (s *Server) ownSeats() seats.Set {
	if owned := s.Ledger.SeatsOf(s.Port.Self); !owned.Empty() {
		return owned
	}
	if granted := s.predecessor.granted; granted.Within(s.Ledger.SeatsOf(peer.None)) {
		return granted
	}
	return seats.Set{}
}

// linkedPlayers returns how many players this server is in touch with, itself included.
func (s *Server) linkedPlayers() int {
	count := 0
	if s.local != nil {
		count++
	}
	for _, c := range s.connections {
		if c.present && c.linked() && !c.interrupted {
			count++
		}
	}
	return count
}

// tellPredecessor keeps a server that was only cut off from going on with a match of its own.
func (s *Server) tellPredecessor() {
	p, now := &s.predecessor, s.Pacer.Now
	if now < p.tellAt || now >= p.tellUntil {
		return
	}
	p.tellAt = now + tellInterval
	takeover := protocol.Takeover{Of: p.lineage, Players: s.linkedPlayers()}
	s.SendUnlinked(p.id, peer.Datagram, takeover.Append(s.Port.Begin(packet.KindTakeover)))
}

// onTakeover gives way to a successor that has more of the players, and sends it the rest.
func (s *Server) onTakeover(m *peer.Message) (valid bool) {
	if !slices.Contains(s.Ledger.Successors, m.From) {
		return false
	}
	takeover, ok := protocol.ParseTakeover(m.Data)
	if !ok || takeover.Of != s.Lineage {
		return false
	}
	if takeover.Players > s.linkedPlayers() && !s.Ledger.Ended {
		s.sayGoodbye(m.From)
		s.Status.Fail(status.Errorf(status.ErrRemoved, "peer %d has taken over as the server while this one was out of touch", m.From))
	}
	return true
}

// Leave hands the match to the first successor that can take it, and says goodbye to every client.
func (s *Server) Leave() (evidence []byte) {
	if s.left || s.Port.Transport == nil {
		return nil
	}
	if s.Ledger.Ended {
		s.sayGoodbye(peer.None)
		return nil
	}
	s.obeyOrders()
	if s.Ledger.Plays(s.Port.Self) {
		s.write(dropEntry(s.Port.Self, membership.Left))
	}
	s.sayGoodbye(s.heir())
	return nil
}

// heir returns the first successor that has the match and answers. If none answers it returns the first that has the match, since
// a short silence may be only lost packets. If none has the match it returns None.
func (s *Server) heir() peer.ID {
	silent := peer.None
	for _, id := range s.Ledger.Successors {
		c := s.byPeer[id]
		hasMatch := c != nil && c.stage == streaming && c.download.need == needsNothing
		switch {
		case !hasMatch:
		case !c.interrupted:
			return id
		case silent == peer.None:
			silent = id
		}
	}
	return silent
}

// sayGoodbye sends each client the rest of the log, and then the goodbye. The reliable lane carries both, to keep their order.
// Datagrams repeat them, since the match stands still for as long as that lane takes to make up for a loss.
func (s *Server) sayGoodbye(successor peer.ID) {
	s.left = true
	goodbye := protocol.Answer{Verdict: protocol.Closed, Successor: successor, End: s.Stream.End()}
	live := broadcast.Range{From: s.schedule.Oldest(), End: goodbye.End}
	for _, c := range s.connections {
		if !c.linked() {
			continue
		}
		c.link.Chat.Flush()
		c.link.SendChannels(s.Pacer.Now)
		if c.stage == streaming {
			s.sendRest(c)
		}
		s.SendAnswer(c.id(), peer.Reliable, c.nonce, goodbye)
		// A datagram must not overtake the game's last messages.
		if successor == peer.None || c.stage != streaming || c.link.Chat.Queued() > 0 || live.Len() > maxRepair {
			continue
		}
		const copies = 2
		for range copies {
			s.sendRange(c, live)
			s.SendAnswer(c.id(), peer.Datagram, c.nonce, goodbye)
		}
	}
}

func (s *Server) sendRest(c *connection) {
	from := max(c.received, s.Stream.Start())
	end := min(s.Stream.End(), from+maxLastBytes)
	for ; from < end; from += lastPiece {
		piece := protocol.Piece{Offset: from, Data: s.Stream.Bytes(broadcast.Range{From: from, End: min(from+lastPiece, end)})}
		c.link.Send(peer.Reliable, piece.Append(s.Port.Begin(packet.KindPiece)))
	}
}
