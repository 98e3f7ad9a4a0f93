package server

import (
	"context"
	"encoding/json"
	"net/netip"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/signal"
)

const (
	writeTimeout = 10 * time.Second
	// maxBacklog bounds the bytes that wait for one client. Others' signals may fill only half, so they cannot get it dropped.
	maxBacklog = 2 * signal.MaxEvent
)

// client is one connection. Sending to it only queues, so a slow reader holds up nobody.
type client struct {
	server  *Server
	remote  string
	local   netip.Addr
	address *address
	ctx     context.Context
	abort   context.CancelFunc // cuts the connection

	// Guarded by Server.mu. At most one is set.
	member *member
	ticket *ticket

	mu       sync.Mutex
	conn     *websocket.Conn // nil until the upgrade
	queue    [][]byte
	backlog  int
	roomLast bool // the newest queued message is a room's state
	writing  bool
	fatal    *signal.Error
}

func (s *Server) newClient(remote string, local netip.Addr) *client {
	c := &client{server: s, remote: remote, local: local}
	c.ctx, c.abort = context.WithCancel(context.Background())
	return c
}

func encode(e signal.Event) []byte {
	data, _ := json.Marshal(e) // no field of an event can fail
	return data
}

// send queues an event. A fatal error is the last one that the client gets.
func (c *client) send(e signal.Event) { c.enqueue(e, encode(e)) }

func (c *client) refuse(err *signal.Error) { c.send(signal.Event{Error: err}) }

func (c *client) enqueue(e signal.Event, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fatal != nil {
		return
	}
	if n := len(c.queue); e.Room != nil && c.roomLast && n > 0 {
		c.backlog -= len(c.queue[n-1])
		c.queue = c.queue[:n-1]
	}
	if c.backlog+len(data) > maxBacklog {
		e = signal.Event{Error: signal.Fatalf(signal.TooSlow, "more than %d bytes wait for this client; keep reading", maxBacklog)}
		c.queue, c.backlog, data = nil, 0, encode(e)
	}
	if e.Error != nil {
		c.server.metrics.refusals.WithLabelValues(string(e.Error.Code)).Inc()
		if e.Error.Fatal {
			c.fatal = e.Error
		}
	}
	c.queue, c.backlog, c.roomLast = append(c.queue, data), c.backlog+len(data), e.Room != nil
	c.wake()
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
func (c *client) failure() *signal.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fatal
}

// next takes a message off the queue. With none left it returns the fatal error, or ends the writer's turn.
func (c *client) next() ([]byte, *signal.Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 {
		c.queue, c.writing = nil, c.fatal != nil
		return nil, c.fatal
	}
	data := c.queue[0]
	c.queue[0] = nil
	c.queue, c.backlog = c.queue[1:], c.backlog-len(data)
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
