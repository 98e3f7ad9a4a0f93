package server

import (
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
)

// challenge is what a connection began with. The time until the answer is the client's round trip, which it cannot shorten.
type challenge struct {
	nonce  []byte
	sentAt time.Time
}

// receive handles one message. asked is nil for a client whose WebSocket is at another node, and which has joined there.
func (s *Server) receive(c *client, asked *challenge, data []byte) *protocol.Error {
	if protocol.IsPacket(data) {
		return s.receivePacket(c, data)
	}
	roundTrip := time.Duration(0)
	if asked != nil {
		roundTrip = time.Since(asked.sentAt)
		s.metrics.messages.Inc()
	}
	request, refusal := protocol.ParseRequest(data)
	if refusal != nil {
		return refusal
	}
	s.mu.Lock()
	forward, first := c.forward, !c.opened
	free := s.countReply(c, request)
	c.opened = true
	s.mu.Unlock()
	if forward != nil {
		c.meter.waive()
		return forward.pass(data)
	}
	if free {
		c.meter.waive()
	} else if !c.meter.charge() {
		return nil
	}
	switch {
	case request.Worker != nil:
		return s.register(c, request.Worker, first)
	case first != request.Opens():
		return protocol.Fatalf(protocol.Malformed, "a connection has one join, as its first message")
	case request.List != nil:
		s.list(c, request.List)
		return nil
	case request.Join == nil:
		return s.handle(c, request)
	}
	c.modern.Store(request.Join.Level >= protocol.Level)
	key, err := identity.Verify(asked.nonce, request.Join.Proof)
	if err != nil {
		return protocol.Fatalf(protocol.BadProof, "the join's proof is not a signature of this connection's challenge")
	}
	request.Join.Proof = nil
	return s.join(c, &room.Applicant{Key: key, Join: request.Join, RoundTrip: roundTrip})
}

// handle carries out a request that follows a join.
func (s *Server) handle(c *client, request protocol.Request) *protocol.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case c.failure() != nil:
		return nil
	case c.member != nil:
		return c.member.handle(request)
	case c.ticket == nil:
		return protocol.NotAllowedError("the client is in no room yet")
	case request.Ready != nil:
		c.ticket.Join.Ready = *request.Ready
		return nil
	}
	return protocol.NotAllowedError("the player is still waiting for a quick match")
}
