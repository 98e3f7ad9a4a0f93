package server

import (
	"context"
	"encoding/json"
	"net/netip"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	writeTimeout = 10 * time.Second
	// maxBacklog bounds the bytes that wait for one client. Others' signals may fill only half, so they cannot get it dropped.
	maxBacklog = 2 * protocol.MaxEvent
)

// client is one connection. Sending to it only queues, so a slow reader holds up nobody.
type client struct {
	server  *Server
	remote  string
	local   netip.Addr
	network netip.Prefix // the zero value if the client is exempt from the limits of an address
	address *address
	meter   *meter
	ctx     context.Context
	abort   context.CancelFunc // cuts the connection

	// Guarded by Server.mu. At most one is set.
	member *member
	ticket *ticket

	mu       sync.Mutex
	conn     *websocket.Conn // nil until the upgrade
	queue    deque.Deque[[]byte]
	backlog  int  // bytes in the queue
	roomLast bool // the newest queued message is a room's state
	writing  bool
	fatal    *protocol.Error
}

func (s *Server) newClient(remote string, local netip.Addr) *client {
	c := &client{server: s, remote: remote, local: local}
	c.meter = newMeter(c, s.options.Limits.Rate)
	c.ctx, c.abort = context.WithCancel(context.Background())
	return c
}

func encode(e protocol.Event) []byte {
	data, _ := json.Marshal(e) // no field of an event can fail
	return data
}

// send queues an event. A fatal error is the last one that the client gets.
func (c *client) send(e protocol.Event) { c.enqueue(e, encode(e)) }

func (c *client) refuse(err *protocol.Error) { c.send(protocol.Event{Error: err}) }

func (c *client) enqueue(e protocol.Event, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fatal != nil {
		return
	}
	if e.Room != nil && c.roomLast && c.queue.Len() > 0 {
		// A room's state is whole, so the new one replaces the one that has not been sent.
		outdated := c.queue.PopBack()
		c.backlog -= len(outdated)
	}
	if c.backlog+len(data) > maxBacklog {
		e = protocol.Event{Error: protocol.Fatalf(protocol.TooSlow, "more than %d bytes wait for this client; keep reading", maxBacklog)}
		data = encode(e)
		c.dropQueue()
	}
	if e.Error != nil {
		c.server.metrics.refusals.WithLabelValues(string(e.Error.Code)).Inc()
		if e.Error.Fatal {
			c.fatal = e.Error
		}
	}
	*c.queue.Push() = data
	c.backlog += len(data)
	c.roomLast = e.Room != nil
	c.wake()
}

// dropQueue empties the queue and frees its memory, so that a quiet connection holds none.
func (c *client) dropQueue() {
	c.queue = deque.Deque[[]byte]{}
	c.backlog = 0
}

func (c *client) attach(conn *websocket.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn = conn
	c.wake()
}

// wake starts a writer only while there is something to write, which saves a stack for each quiet connection.
func (c *client) wake() {
	if c.conn != nil && !c.writing {
		c.writing = true
		go c.write()
	}
}

func (c *client) congested() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.backlog > maxBacklog/2
}

// failure returns the fatal error that the client was sent, if any.
func (c *client) failure() *protocol.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fatal
}

// next takes a message off the queue. When the queue is empty the writer must stop, and next returns the
// fatal error if there is one.
func (c *client) next() ([]byte, *protocol.Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queue.Len() == 0 {
		c.dropQueue()
		c.writing = c.fatal != nil // After a fatal error no other writer may start.
		return nil, c.fatal
	}
	data := c.queue.PopFront()
	c.backlog -= len(data)
	return data, nil
}

func (c *client) write() {
	for {
		data, fatal := c.next()
		if fatal != nil {
			_ = c.conn.Close(websocket.StatusPolicyViolation, string(fatal.Code))
			break
		}
		if data == nil {
			return
		}
		ctx, cancel := context.WithTimeout(c.ctx, writeTimeout)
		err := c.conn.Write(ctx, websocket.MessageText, data)
		cancel()
		if err != nil {
			break
		}
	}
	c.abort()
}
