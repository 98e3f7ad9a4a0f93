package server

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	burstSeconds = 8
	bufferSize   = 1024
	// maxWireBytes bounds what may be read without a message or a control frame coming of it. The WebSocket library
	// reports no fragments, so nothing else would end a stream of empty ones.
	maxWireBytes = 2 * protocol.MaxRequest

	// A connection's packets are read at up to twice the relay's rate, and at least at minPacketRate bytes a second. A small one takes
	// the server as long as a larger one, so it counts as minPacketCost bytes.
	minPacketRate = 1 << 20
	minPacketCost = 256
)

// meter holds a client to Limits.Rate, in messages and control frames together.
type meter struct {
	client    *client
	perSecond int
	limiter   *rate.Limiter
	packets   *rate.Limiter // nil until the first; only the connection's reader touches it
	wireBytes atomic.Int64  // read since the last message or control frame
	flooding  atomic.Bool   // nothing more is to be read
}

func newMeter(c *client, perSecond int) *meter {
	burst := min(perSecond, 1<<24) * burstSeconds
	return &meter{client: c, perSecond: perSecond, limiter: rate.NewLimiter(rate.Limit(perSecond), burst)}
}

// charge counts a message or a control frame. Past the rate it refuses the client, and returns false.
func (m *meter) charge() bool {
	m.waive()
	if m.limiter.Allow() {
		return true
	}
	m.client.refuse(protocol.Fatalf(protocol.TooFast, "the client is past the limit of %d messages a second, pings included", m.perSecond))
	return false
}

// chargeControl counts a control frame. A refusal does not end the library's loop over those, so it stops the reading.
func (m *meter) chargeControl() bool {
	allowed := m.charge()
	if !allowed {
		m.flooding.Store(true)
	}
	return allowed
}

// pacePacket holds up the reader of a client that sends packets faster than the relay could take them.
func (m *meter) pacePacket(size int) {
	if m.packets == nil {
		perSecond := max(2*min(m.client.server.options.Limits.RelayRate, 1<<29), minPacketRate)
		m.packets = rate.NewLimiter(rate.Limit(perSecond), perSecond)
	}
	_ = m.packets.WaitN(m.client.ctx, max(size, minPacketCost)) // It fails only when the connection has ended.
}

// waive notes a message that does not count.
func (m *meter) waive() { m.wireBytes.Store(0) }

func tooLargeError() *protocol.Error {
	return protocol.Fatalf(protocol.TooLarge, "the message is over the limit of %d bytes", protocol.MaxRequest)
}

// accept upgrades a request to a WebSocket under this meter. If it fails, it has answered the request.
func (m *meter) accept(w http.ResponseWriter, r *http.Request) (*websocket.Conn, error) {
	return websocket.Accept(meteredResponse{w, m}, r, &websocket.AcceptOptions{
		Subprotocols:       []string{protocol.Subprotocol},
		InsecureSkipVerify: true, // serveClient has checked the origin.

		OnPingReceived: func(context.Context, []byte) bool { return m.chargeControl() },
		OnPongReceived: func(context.Context, []byte) { m.chargeControl() },
	})
}

// meteredResponse hands the WebSocket library a meteredConn.
type meteredResponse struct {
	http.ResponseWriter
	meter *meter
}

func (w meteredResponse) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	// The Gin framework holds a header back until this call, which the library cannot make through a wrapper.
	if gin, ok := w.ResponseWriter.(interface{ WriteHeaderNow() }); ok {
		gin.WriteHeaderNow()
	}
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	// Most messages are short and most connections quiet, so net/http's buffers would be a quarter of what a client costs.
	if buffers.Reader.Buffered() == 0 && buffers.Writer.Buffered() == 0 {
		buffers = bufio.NewReadWriter(bufio.NewReaderSize(conn, bufferSize), bufio.NewWriterSize(conn, bufferSize))
	}
	return &meteredConn{Conn: conn, meter: w.meter, closed: make(chan struct{})}, buffers, nil
}

// meteredConn stops reading a flood. The library would read it at full speed for as long as it waits for a close frame.
type meteredConn struct {
	net.Conn
	meter   *meter
	closing sync.Once
	closed  chan struct{}
}

func (c *meteredConn) Read(p []byte) (int, error) {
	m := c.meter
	if m.wireBytes.Load() > maxWireBytes {
		m.client.refuse(tooLargeError())
		m.flooding.Store(true)
	}
	if m.flooding.Load() {
		// Failing now would reset the connection, and the client might never read why.
		select {
		case <-c.closed:
		case <-m.client.ctx.Done():
		}
		return 0, net.ErrClosed
	}
	n, err := c.Conn.Read(p)
	m.wireBytes.Add(int64(n))
	return n, err
}

func (c *meteredConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}
