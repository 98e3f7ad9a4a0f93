package server

import (
	"context"
	"encoding/json"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	writeTimeout = 10 * time.Second
	// maxPacketBacklog is how many bytes may wait for a client before packets for it are dropped, as a router would drop them.
	maxPacketBacklog = 128 << 10
)

// outlet is where a client's messages go: its WebSocket, or a pipe to the node that has that.
type outlet interface {
	write(ctx context.Context, data []byte) error
	closeWith(fatal *protocol.Error)
}

type socketOutlet struct{ conn *websocket.Conn }

func (o socketOutlet) write(ctx context.Context, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if protocol.IsPacket(data) {
		return o.conn.Write(ctx, websocket.MessageBinary, data)
	}
	return o.conn.Write(ctx, websocket.MessageText, data)
}

func (o socketOutlet) closeWith(fatal *protocol.Error) {
	_ = o.conn.Close(websocket.StatusPolicyViolation, string(fatal.Code))
}

// message is an event, encoded once for all who get it.
type message struct {
	data []byte
	// whole says that it is a room's state, which makes an earlier one that has not been sent needless.
	whole bool
	// packet says that it comes through the tunnel, and may be lost.
	packet bool
	err    *protocol.Error
}

func encode(e protocol.Event) message {
	data, _ := json.Marshal(e) // no field of an event can fail
	return message{data: data, whole: e.Room != nil, err: e.Error}
}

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
	trusted bool               // it has shown the workers' secret
	piped   bool               // its WebSocket is at another node
	modern  atomic.Bool        // it has said that it knows protocol.Level

	// Guarded by Server.mu. At most one of the pointers is set.
	opened, ended bool
	member        *member
	ticket        *ticket
	worker        *worker
	forward       *forward

	mu       sync.Mutex
	outlet   outlet // nil until the upgrade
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

// maxBacklog bounds the bytes that wait for the client. Others' signals may fill only half, so they cannot get it dropped.
func (c *client) maxBacklog() int {
	if c.modern.Load() {
		return 2 * protocol.MaxEvent
	}
	return 2 * protocol.MaxLevel1Event
}

// send queues an event. A fatal error is the last one that the client gets.
func (c *client) send(e protocol.Event) { c.enqueue(encode(e)) }

func (c *client) refuse(err *protocol.Error) {
	if temporary := err.Code == protocol.Unavailable || err.Code == protocol.Moved; temporary && !c.modern.Load() {
		err = &protocol.Error{Code: protocol.Stopping, Message: err.Message, Fatal: err.Fatal}
	}
	c.send(protocol.Event{Error: err})
}

func (c *client) enqueue(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fatal != nil || m.packet && c.backlog > maxPacketBacklog {
		return
	}
	if m.whole && c.roomLast && c.queue.Len() > 0 {
		outdated := c.queue.PopBack()
		c.backlog -= len(outdated)
	}
	if limit := c.maxBacklog(); c.backlog+len(m.data) > limit {
		m = encode(protocol.Event{Error: protocol.Fatalf(protocol.TooSlow, "more than %d bytes wait for this client; keep reading", limit)})
		c.dropQueue()
	}
	if m.err != nil && m.err.Fatal {
		c.fatal = m.err
	}
	// The node that has the WebSocket words and counts a fatal error.
	if c.fatal == nil || !c.piped {
		*c.queue.Push() = m.data
		c.backlog += len(m.data)
		c.roomLast = m.whole
		if m.err != nil {
			c.server.metrics.refusals.WithLabelValues(string(m.err.Code)).Inc()
		}
	}
	c.wake()
}

// dropQueue empties the queue and frees its memory, so that a quiet connection holds none.
func (c *client) dropQueue() {
	c.queue = deque.Deque[[]byte]{}
	c.backlog = 0
}

func (c *client) attach(o outlet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outlet = o
	c.wake()
}

// wake starts a writer only while there is something to write, which saves a stack for each quiet connection.
func (c *client) wake() {
	if c.outlet != nil && !c.writing {
		c.writing = true
		go c.write()
	}
}

func (c *client) congested() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.backlog > c.maxBacklog()/2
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
			c.outlet.closeWith(fatal)
			break
		}
		if data == nil {
			return
		}
		if err := c.outlet.write(c.ctx, data); err != nil {
			break
		}
	}
	c.abort()
}
