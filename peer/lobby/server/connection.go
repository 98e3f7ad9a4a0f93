package server

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/isotick/isotick/internal/proof"
	"github.com/isotick/isotick/internal/signal"
	"github.com/isotick/isotick/peer/quicnet"
)

const (
	joinTimeout  = 10 * time.Second
	pingEvery    = 20 * time.Second // and the time that a pong may take
	burstSeconds = 8
)

func (s *Server) serveClient(w http.ResponseWriter, r *http.Request) {
	c := s.newClient(r.RemoteAddr, localAddr(r))
	s.mu.Lock()
	refusal := s.admit(c, r)
	s.mu.Unlock()
	if refusal != nil {
		s.turnAway(c, refusal, w, r)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil { // Accept has answered
		c.abort()
		s.release(c)
		return
	}
	// Returning lets net/http free the request and a deep stack.
	go s.converse(c, conn)
}

// turnAway tells a client of the limit that it met, in the protocol's own terms.
func (s *Server) turnAway(c *client, refusal *signal.Error, w http.ResponseWriter, r *http.Request) {
	defer c.abort()
	c.refuse(refusal)
	count := func(delta int) int {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.refusing += delta
		return s.refusing
	}
	defer count(-1)
	if count(1) > maxRefusing {
		http.Error(w, refusal.Message, http.StatusServiceUnavailable)
	} else if conn, err := websocket.Accept(w, r, nil); err == nil {
		c.attach(conn)
		<-c.ctx.Done()
		_ = conn.CloseNow()
	}
}

// converse runs a connection to its end.
func (s *Server) converse(c *client, conn *websocket.Conn) {
	conn.SetReadLimit(-1) // read applies the limit, so that the client hears why
	c.attach(conn)
	c.pingLater(conn)
	err := s.readAll(c, conn)

	s.mu.Lock()
	s.leave(c, websocket.CloseStatus(err) == websocket.StatusNormalClosure && c.failure() == nil)
	s.mu.Unlock()
	if fatal := c.failure(); fatal != nil {
		s.log.Debug("client refused", "address", c.remote, "code", fatal.Code, "reason", fatal.Message)
		<-c.ctx.Done() // the writer closes
	}
	c.abort()
	s.release(c)
	_ = conn.CloseNow()
}

// readAll handles requests until the socket fails, which it returns, or the client is refused.
func (s *Server) readAll(c *client, conn *websocket.Conn) error {
	nonce := []byte(rand.Text())
	c.send(signal.Event{Challenge: &signal.Challenge{Protocol: signal.Protocol, Nonce: nonce}})
	late := time.AfterFunc(joinTimeout, func() {
		c.refuse(signal.Fatalf(signal.Expired, "no join came within %v of the challenge", joinTimeout))
	})
	defer late.Stop()

	perSecond := s.options.Limits.Rate
	limiter := rate.NewLimiter(rate.Limit(perSecond), min(perSecond, 1<<24)*burstSeconds)
	for c.failure() == nil {
		_, message, err := conn.Reader(c.ctx)
		if err != nil {
			return err
		}
		data, err := io.ReadAll(io.LimitReader(message, signal.MaxRequest+1))
		switch {
		case err != nil:
			return err
		case len(data) > signal.MaxRequest:
			c.refuse(signal.Fatalf(signal.TooLarge, "the message is over the limit of %d bytes", signal.MaxRequest))
		case !limiter.Allow():
			c.refuse(signal.Fatalf(signal.TooFast, "the client is past the limit of %d messages a second", perSecond))
		default:
			late.Stop()
			if err := s.receive(c, nonce, data); err != nil {
				c.refuse(err)
			}
		}
	}
	return nil
}

// receive handles one message.
func (s *Server) receive(c *client, nonce, data []byte) *signal.Error {
	s.metrics.messages.Inc()
	request, refusal := signal.ParseRequest(data)
	if refusal != nil {
		return refusal
	}
	var key quicnet.Fingerprint
	if request.Join != nil {
		var err error
		if key, err = proof.Verify(nonce, request.Join.Proof); err != nil {
			return signal.Fatalf(signal.BadProof, "the join's proof is not a signature of this connection's challenge")
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	joined := c.member != nil || c.ticket != nil
	switch {
	case c.failure() != nil:
		return nil
	case joined == (request.Join != nil):
		return signal.Fatalf(signal.Malformed, "a connection has one join, as its first message")
	case !joined:
		return s.join(c, key, request.Join)
	case c.member != nil:
		return c.member.room.handle(c.member, request)
	case request.Ready != nil:
		c.ticket.join.Ready = *request.Ready
		return nil
	}
	return notAllowed("the player is still waiting for a quick match")
}

func notAllowed(message string) *signal.Error {
	return &signal.Error{Code: signal.NotAllowed, Message: message}
}

// pingLater finds a client that vanished without closing, and keeps the mappings of routers on the way alive.
func (c *client) pingLater(conn *websocket.Conn) {
	time.AfterFunc(pingEvery, func() {
		ctx, cancel := context.WithTimeout(c.ctx, pingEvery)
		defer cancel()
		if ctx.Err() != nil || conn.Ping(ctx) != nil {
			c.abort()
			return
		}
		c.pingLater(conn)
	})
}
