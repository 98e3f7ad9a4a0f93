package server

import (
	"slices"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/seating"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// onRequest answers a peer that asks for a place.
func (s *Server) onRequest(m *peer.Message) (valid bool) {
	now := s.Pacer.Now
	v := s.visitors.of(m.From)
	if heeded := v.heed(now); !heeded {
		return true
	}
	request, ok := protocol.ParseRequest(m.Data)
	if !ok || m.From == s.Port.Self || m.From == peer.None {
		return false
	}
	nonce := request.Hello.Nonce
	c := s.byPeer[m.From]
	switch {
	case c != nil && c.linked() && c.nonce == nonce:
		s.SendAnswer(m.From, peer.Datagram, nonce, c.acceptance)
	case v.hasEnded(nonce):
		s.repeatVerdict(m.From, v)
	case c != nil && c.stage == expected:
		s.admit(m.From, v, &request) // After a takeover all come at once, and none may wait.
	case now >= v.welcomeAt:
		if hasTurn := s.visitors.takeTurn(s.Port.Updates); hasTurn {
			s.admit(m.From, v, &request)
		}
	}
	return true
}

// onWithdrawal frees the place of a client that has left before its answer came. Its last request may still be on its way.
func (s *Server) onWithdrawal(m *peer.Message) (valid bool) {
	nonce, ok := protocol.ParseWithdrawal(m.Data)
	if !ok {
		return false
	}
	if c := s.byPeer[m.From]; c != nil && c.linked() && c.nonce == nonce {
		s.close(c, protocol.TimedOut, membership.Left)
	} else {
		s.visitors.of(m.From).remember(nonce, protocol.TimedOut)
	}
	return true
}

// onStranger handles any other message from a peer that has no link, which may not know that its link is over.
func (s *Server) onStranger(id peer.ID) (valid bool) {
	v := s.visitors.byPeer[id]
	if v == nil || v.ended[0] == 0 {
		return false
	}
	if heeded := v.heed(s.Pacer.Now); heeded {
		s.repeatVerdict(id, v)
	}
	return true
}

func (s *Server) repeatVerdict(id peer.ID, v *visitor) {
	s.SendAnswer(id, peer.Datagram, v.ended[0], protocol.Answer{Verdict: v.verdict})
}

func (s *Server) admit(id peer.ID, v *visitor, request *protocol.Request) {
	granted, verdict := s.judge(id, request)
	if verdict != protocol.Accepted {
		v.remember(request.Hello.Nonce, verdict)
		s.repeatVerdict(id, v)
		return
	}
	v.welcomeAt = s.Pacer.Now + sessionInterval
	s.welcome(s.connect(id, granted, request), request)
}

// judge decides whether a peer may come in, and with which seats.
func (s *Server) judge(id peer.ID, request *protocol.Request) (seats.Set, protocol.Verdict) {
	owned, replication := s.Ledger.SeatsOf(id), s.judgeReplication(id, request)
	switch {
	case request.Hello.Terms != s.Port.Terms.OfGame():
		return seats.Set{}, protocol.OtherGame
	case request.MatchID != 0 && request.MatchID != s.Config.MatchID:
		return seats.Set{}, protocol.OtherMatch
	case s.Ledger.IsBanned(id):
		return seats.Set{}, protocol.Banned
	case replication != protocol.Accepted:
		return seats.Set{}, replication
	case !owned.Empty() && !request.CanPlay:
		return seats.Set{}, protocol.NeedsInput
	case !owned.Empty():
		return owned, protocol.Accepted
	}
	isSuccessor := slices.Contains(s.Ledger.Successors, id)
	if s.options.Accept != nil && !isSuccessor && !s.options.Accept(id, request.Token) {
		return seats.Set{}, protocol.Denied
	}
	if request.Claim.Empty() && !request.AnySeat {
		return seats.Set{}, s.judgeSpectator(id, isSuccessor)
	}
	wanted := s.chooseSeats(id, request)
	switch {
	case s.Config.Admit == nil && s.options.Accept == nil:
		return seats.Set{}, protocol.Denied
	case wanted.Empty():
		return seats.Set{}, protocol.NoSeat
	case s.Config.Admit != nil && !s.Config.Admit(id, wanted):
		return seats.Set{}, protocol.Denied
	}
	return wanted, protocol.Accepted
}

// judgeSpectator always lets a successor in, since the match may depend on it.
func (s *Server) judgeSpectator(id peer.ID, isSuccessor bool) protocol.Verdict {
	others := slices.DeleteFunc(s.Spectators(), func(other peer.ID) bool {
		return other == id || slices.Contains(s.Ledger.Successors, other)
	})
	switch {
	case isSuccessor:
		return protocol.Accepted
	case s.options.Replication != nil && s.Config.Admit == nil:
		return protocol.Denied // A spectator could tell a player what it sees.
	case len(others) >= s.Config.MaxSpectators:
		return protocol.NoSpectators
	case s.Config.Admit != nil && !s.Config.Admit(id, seats.Set{}):
		return protocol.Denied
	}
	return protocol.Accepted
}

// chooseSeats returns the claimed seats if they are free, or else the lowest free seat if any will do. In a match from a saved
// game, the seat that the peer held comes first, and one that another held last.
func (s *Server) chooseSeats(id peer.ID, request *protocol.Request) seats.Set {
	var taken seats.Bitmap
	for seat, owner := range s.Ledger.Owners {
		if owner != peer.None {
			taken.Add(seat)
		}
	}
	for _, c := range s.connections {
		if c.closed || c.present || c.id() == id {
			continue
		}
		for seat := range c.seats.All() {
			taken.Add(seat)
		}
	}
	free := seats.First(len(s.Ledger.Owners)).Difference(taken.Set())
	if !request.Claim.Empty() && request.Claim.Within(free) {
		return request.Claim
	}
	if request.AnySeat {
		for seat := range seating.Prefer(free, id, s.Config.Holders, s.Config.Identify).All() {
			return seats.Of(seat)
		}
	}
	return seats.Set{}
}

// connect makes the connection of a new session, in place of the peer's last one. The seats stay present if the client
// has the match already, as it has when it turns to a successor.
func (s *Server) connect(id peer.ID, granted seats.Set, request *protocol.Request) *connection {
	l := s.Port.Link(id)
	if old := s.byPeer[id]; old != nil {
		if old.stage == expected {
			l.Chat = old.link.Chat
		}
		s.unlink(old, protocol.TimedOut)
		if old.present && request.Lineage == 0 && !s.Ledger.Ended {
			s.write(dropEntry(id, membership.Restarted))
		}
	}
	l.SetKeys(protocol.Key, s.Port.Nonce, request.Hello.Nonce)
	c := s.addConnection(l, granted)
	c.nonce = request.Hello.Nonce
	c.stage = welcomed
	if request.Replica {
		c.replica = &replica{server: s, connection: c}
	}
	c.latecomer = s.Ledger.Ended && s.Config.Timeout >= 0 && s.Pacer.Now-s.Pacer.RanAt > s.Config.Timeout
	s.seatIfPresent(c)
	return c
}

func (s *Server) welcome(c *connection, request *protocol.Request) {
	welcome := protocol.Welcome{Seats: c.seats, Present: c.present, Continues: s.continues(request)}
	c.acceptance = protocol.Answer{Verdict: protocol.Accepted, End: s.Stream.End(), Welcome: welcome}
	// The datagram is the quicker if a packet is lost. The reliable copy keeps the control channel from overtaking the answer.
	s.SendAnswer(c.id(), peer.Datagram, c.nonce, c.acceptance)
	s.SendAnswer(c.id(), peer.Reliable, c.nonce, c.acceptance)
	switch {
	case welcome.Continues:
		c.stage, c.received = streaming, request.Offset
		if missing := (broadcast.Range{From: request.Offset, End: s.Stream.End()}); missing.Len() <= maxRepair {
			s.sendRange(c, missing)
		}
	case request.Lineage == 0:
		c.link.Records.Post(append([]byte{protocol.ControlOptions}, s.options.MatchOptions...))
	}
}

// continues reports whether a client's log is a prefix of this one, and the rest is still kept.
func (s *Server) continues(request *protocol.Request) bool {
	end := s.Stream.End()
	switch {
	case request.Lineage == 0 || request.Replica:
		return false
	case request.Lineage == s.predecessor.lineage:
		end = s.predecessor.fork
	case request.Lineage != s.Lineage:
		return false
	}
	return s.Stream.Start() <= request.Offset && request.Offset <= end
}
