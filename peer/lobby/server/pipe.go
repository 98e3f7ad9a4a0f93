package server

import (
	"context"
	"encoding/json"
	"net/netip"

	"golang.org/x/time/rate"

	"github.com/isotick/isotick/internal/lobby/cluster"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
)

// A client whose room is at another node has two halves. The node with its WebSocket has a forward, which passes messages on
// as they are. The room's home has a client like any other, whose outlet is the pipe.

// hello opens a pipe.
type hello struct {
	Applicant *room.Applicant
	Remote    string
	Network   netip.Prefix
}

// farewell closes one.
type farewell struct {
	Goodbye bool            `json:",omitempty"`
	Fatal   *protocol.Error `json:",omitempty"`
}

func parseFarewell(last []byte) (f farewell) {
	_ = json.Unmarshal(last, &f) // A pipe that has broken has none.
	return f
}

// floodFactor is how far past its rate a client may be before its own node refuses it. The home applies the real limit, since only
// it knows which messages are free replies.
const floodFactor = 20

// forward is the half at the node that has the WebSocket.
type forward struct {
	client *client
	// pipe is set once opened is closed, and is nil if the home has refused it.
	pipe   *cluster.Pipe
	opened chan struct{}
	flood  *rate.Limiter
}

// forwardTo hands a join to another node.
func (s *Server) forwardTo(ctx context.Context, home cluster.ID, c *client, a *room.Applicant) error {
	limit := min(s.options.Limits.Rate, 1<<20) * floodFactor
	f := &forward{client: c, opened: make(chan struct{}), flood: rate.NewLimiter(rate.Limit(limit), burstSeconds*limit)}
	// The client may answer the welcome before Dial has returned.
	s.mu.Lock()
	ended := c.ended
	c.forward = f
	s.mu.Unlock()
	defer close(f.opened)
	if ended {
		return nil
	}
	a.Join.Ticket = ""
	pipe, err := s.node.Dial(ctx, home, mustJSON(hello{Applicant: a, Remote: c.remote, Network: c.network}), f)
	if err != nil {
		s.mu.Lock()
		c.forward = nil
		s.mu.Unlock()
		return err
	}
	f.pipe = pipe
	s.metrics.piped.Inc()
	return nil
}

func (f *forward) pass(data []byte) *protocol.Error {
	<-f.opened
	switch {
	case f.pipe == nil:
		return protocol.NotAllowedError("the client is in no room yet")
	case !f.flood.Allow():
		return protocol.Fatalf(protocol.TooFast, "the client is far past the limit of %d messages a second", f.client.meter.perSecond)
	}
	f.pipe.Send(data)
	return nil
}

// passPacket is pass for a packet, which the connection's meter has paced.
func (f *forward) passPacket(data []byte) {
	<-f.opened
	if f.pipe != nil {
		f.pipe.Send(data)
	}
}

// end tells the home that the WebSocket has closed. A nil forward is none.
func (f *forward) end(goodbye bool) {
	if f == nil {
		return
	}
	if <-f.opened; f.pipe != nil {
		f.pipe.Close(mustJSON(farewell{Goodbye: goodbye}))
		f.client.server.metrics.piped.Dec()
	}
}

func (f *forward) Receive(data []byte) {
	f.client.enqueue(message{data: data, packet: protocol.IsPacket(data)})
}

func (f *forward) Closed(last []byte) {
	fatal := parseFarewell(last).Fatal
	if fatal == nil {
		fatal = protocol.Fatalf(protocol.Moved, "the node of the lobby that has this room is out of reach; come again")
	}
	f.client.refuse(fatal)
}

// pipedClient is the half at the home. It is that client's outlet and the pipe's receiver.
type pipedClient struct {
	client *client
	pipe   *cluster.Pipe
}

// acceptPipe takes a join that another node has checked. It returns nil if this node is not the home of what the join is for.
func (s *Server) acceptPipe(pipe *cluster.Pipe, data []byte) cluster.Receiver {
	var h hello
	if json.Unmarshal(data, &h) != nil || h.Applicant == nil || (protocol.Request{Join: h.Applicant.Join}).Check() != nil {
		return nil
	}
	key := recordKey(h.Applicant.Join)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return nil
	}
	if s.claims[key] == nil {
		s.serving.Go(func() { s.reclaim(key) })
		return nil
	}
	if !s.claims[key].takes(h.Applicant.Join) {
		return nil
	}
	c := s.newClient(h.Remote, netip.Addr{})
	c.network, c.piped, c.opened = h.Network, true, true
	c.modern.Store(h.Applicant.Join.Level >= protocol.Level)
	half := &pipedClient{client: c, pipe: pipe}
	c.attach(half)
	if err := s.place(c, h.Applicant); err != nil {
		c.refuse(err)
	}
	return half
}

func (p *pipedClient) write(_ context.Context, data []byte) error {
	p.pipe.Send(data)
	return nil
}

func (p *pipedClient) closeWith(fatal *protocol.Error) {
	p.pipe.Close(mustJSON(farewell{Fatal: fatal}))
	p.Closed(nil)
}

func (p *pipedClient) Receive(data []byte) {
	if err := p.client.server.receive(p.client, nil, data); err != nil {
		p.client.refuse(err)
	}
}

func (p *pipedClient) Closed(last []byte) {
	s := p.client.server
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leave(p.client, parseFarewell(last).Goodbye)
	p.client.abort()
}
