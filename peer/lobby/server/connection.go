package server

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	joinTimeout = 10 * time.Second
	pingEvery   = 20 * time.Second // and the time that a pong may take
)

func (s *Server) serveClient(w http.ResponseWriter, r *http.Request) {
	c := s.newClient(r.RemoteAddr, localAddr(r))
	c.trusted = s.isWorker(r)
	if refusal := s.origins.check(r); refusal != nil {
		s.turnAwayPage(c, refusal, w, r)
		return
	}
	s.mu.Lock()
	refusal := s.admit(c, r)
	s.mu.Unlock()
	if refusal != nil {
		s.turnAway(c, refusal, w, r)
		return
	}
	conn, err := c.meter.accept(w, r)
	if err != nil { // accept has answered
		c.abort()
		s.release(c)
		return
	}
	// Returning lets net/http free the request and a deep stack.
	go s.serveConnection(c, conn)
}

// turnAwayPage refuses a page's origin. Only this library's own client is given a WebSocket to hear why.
func (s *Server) turnAwayPage(c *client, refusal *protocol.Error, w http.ResponseWriter, r *http.Request) {
	s.log.Debug("client refused", "address", c.remote, "code", refusal.Code, "reason", refusal.Message)
	if r.Header.Get("Sec-WebSocket-Protocol") == protocol.Subprotocol {
		s.turnAway(c, refusal, w, r)
		return
	}
	c.abort()
	http.Error(w, refusal.Message, http.StatusForbidden)
}

// turnAway tells a client of the limit that it met, in the protocol's own terms.
func (s *Server) turnAway(c *client, refusal *protocol.Error, w http.ResponseWriter, r *http.Request) {
	defer c.abort()
	c.refuse(refusal)
	refusing := s.countRefusing(1)
	defer s.countRefusing(-1)
	if refusing > maxRefusing {
		http.Error(w, refusal.Message, http.StatusServiceUnavailable)
		return
	}
	conn, err := c.meter.accept(w, r)
	if err != nil { // accept has answered
		return
	}
	c.attach(socketOutlet{conn})
	<-c.ctx.Done()
	_ = conn.CloseNow()
}

// countRefusing changes the number of connections that are being turned away, and returns the new number.
func (s *Server) countRefusing(change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusing += change
	return s.refusing
}

// serveConnection runs a connection to its end.
func (s *Server) serveConnection(c *client, conn *websocket.Conn) {
	conn.SetReadLimit(-1) // readAll applies the limit, so that the client hears why
	c.attach(socketOutlet{conn})
	c.pingLater(conn)
	err := s.readAll(c, conn)

	s.mu.Lock()
	goodbye := websocket.CloseStatus(err) == websocket.StatusNormalClosure && c.failure() == nil
	forward := c.forward
	s.leave(c, goodbye)
	s.mu.Unlock()
	forward.end(goodbye)
	if fatal := c.failure(); fatal != nil {
		s.log.Debug("client refused", "address", c.remote, "code", fatal.Code, "reason", fatal.Message)
		<-c.ctx.Done() // The writer sends the error and then ends the context.
	}
	c.abort()
	s.release(c)
	_ = conn.CloseNow()
}

// readAll handles requests until the socket fails, which it returns, or the client is refused.
func (s *Server) readAll(c *client, conn *websocket.Conn) error {
	asked := challenge{nonce: []byte(rand.Text()), sentAt: time.Now()}
	c.send(protocol.Event{Challenge: &protocol.Challenge{
		Protocol: protocol.Protocol, Level: protocol.Level, Durable: s.node != nil, Nonce: asked.nonce, Rate: s.options.Limits.Rate,
		Tunnel: !s.options.NoWebSocketRelay,
	}})
	late := time.AfterFunc(joinTimeout, func() {
		c.refuse(protocol.Fatalf(protocol.Expired, "no join came within %v of the challenge", joinTimeout))
	})
	defer late.Stop()

	for c.failure() == nil {
		_, message, err := conn.Reader(c.ctx)
		if err != nil {
			return err
		}
		data, err := io.ReadAll(io.LimitReader(message, protocol.MaxRequest+1))
		switch {
		case err != nil:
			return err
		case len(data) > protocol.MaxRequest:
			c.refuse(tooLargeError())
		default:
			late.Stop()
			if err := s.receive(c, &asked, data); err != nil {
				c.refuse(err)
			}
		}
	}
	return nil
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
