package quicnet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/internal/sendcheck"
)

// ErrClosed is returned by an endpoint after Close.
var ErrClosed = errors.New("quicnet: the endpoint is closed")

// Config sets up an endpoint. Only Self is needed.
type Config struct {
	Self     peer.ID
	Identity Identity // zero: a new one, which lasts as long as the endpoint

	// Address is where to listen: "127.0.0.1:0" by default, which only this machine can reach. ":7777" listens on every
	// interface, in IPv4 and IPv6.
	Address string
	// Conn takes the place of Address. Once Listen succeeds the endpoint owns it, and closes it in Close.
	// It must honour read deadlines.
	Conn net.PacketConn

	// Queue bounds each reliable lane of each peer, in each direction, in bytes: 1 MiB by default.
	// An empty lane takes a message of any size.
	Queue int
	// Linger is the longest that Close waits for reliable messages to arrive: a second by default, none if negative.
	Linger time.Duration
}

// Endpoint is one machine's socket and its links to the other peers.
type Endpoint struct {
	config    Config
	cert      tls.Certificate
	transport *quic.Transport
	ctx       context.Context // ends in Close
	cancel    context.CancelFunc
	workers   sync.WaitGroup
	close     func() error

	// mu guards what follows, and every link, channel and connection. Nobody holds it while waiting on the network.
	mu       sync.Mutex
	links    []*link
	turn     int // the lane that Receive looks at first, counted through all links
	inbound  int // accepted connections and handshakes
	refusals []Refusal
	closed   bool
}

var _ peer.Transport = (*Endpoint)(nil)

// Listen opens an endpoint. It talks to nobody until [Endpoint.AddPeer].
func Listen(config Config) (*Endpoint, error) {
	switch {
	case config.Self == peer.None:
		return nil, errors.New("quicnet: Config.Self is 0; give this peer an ID from 1 up")
	case config.Address != "" && config.Conn != nil:
		return nil, errors.New("quicnet: Config.Address and Config.Conn are both set; use one")
	case config.Queue < 0:
		return nil, fmt.Errorf("quicnet: Config.Queue is %d; use a number of bytes, or 0 for the default", config.Queue)
	}
	config.Queue = cmp.Or(config.Queue, 1<<20)
	config.Linger = cmp.Or(config.Linger, time.Second)
	if config.Identity.key == nil {
		config.Identity = NewIdentity()
	}
	cert, err := config.Identity.certificate()
	if err != nil {
		return nil, err
	}
	opened := config.Conn == nil
	if opened {
		if config.Conn, err = net.ListenPacket("udp", cmp.Or(config.Address, "127.0.0.1:0")); err != nil {
			return nil, fmt.Errorf("quicnet: Config.Address must be a free host:port of this machine: %w", err)
		}
	}

	e := &Endpoint{config: config, cert: cert}
	// The same key at the same address can tell its peers at once that their old connections are dead.
	reset := quic.StatelessResetKey(sha256.Sum256(fmt.Appendf(config.Identity.key.Seed(), "reset %v", e.Addr())))
	e.transport = &quic.Transport{
		Conn:                quietConn{config.Conn},
		StatelessResetKey:   &reset,
		VerifySourceAddress: e.crowded,
		ConnContext:         e.admit,
	}
	listener, err := e.transport.Listen(&tls.Config{GetConfigForClient: e.serverTLS}, quicConfig())
	if err != nil {
		if opened {
			_ = config.Conn.Close()
		}
		return nil, fmt.Errorf("quicnet: listening: %w", err)
	}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.close = sync.OnceValue(e.shutDown)
	e.workers.Go(func() { e.accept(listener) })
	return e, nil
}

// Self returns the local peer.
func (e *Endpoint) Self() peer.ID { return e.config.Self }

// Addr returns the address that the endpoint listens on.
func (e *Endpoint) Addr() net.Addr { return e.config.Conn.LocalAddr() }

// Peer returns what another endpoint needs to add this one. Its Addr is the listening address, so replace that when
// listening on every interface or behind a NAT.
func (e *Endpoint) Peer() Peer {
	return Peer{ID: e.config.Self, Fingerprint: e.config.Identity.Fingerprint(), Addr: e.Addr()}
}

// Send queues one message for a peer that was added. Reliable messages wait for the link to come up. A datagram that
// cannot leave within 100 ms is dropped.
func (e *Endpoint) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if err := sendcheck.Check(e.config.Self, to, lane, len(data)); err != nil {
		return fmt.Errorf("quicnet: %w", err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	l := e.link(to)
	switch {
	case e.closed:
		return ErrClosed
	case l == nil:
		return fmt.Errorf("quicnet: peer %d is unknown; call AddPeer first", to)
	case lane == peer.Datagram:
		l.queueDatagram(bytes.Clone(data))
		return nil
	}
	ch := l.channel(lane)
	if !ch.out.fits(len(data), e.config.Queue) {
		return peer.ErrBusy
	}
	ch.out.push(frame(data))
	if ch.current != nil {
		ch.current.hasData.raise()
	}
	return nil
}

// Receive returns the next message. Peers and lanes take turns, so a flood on one starves no other.
func (e *Endpoint) Receive() (peer.Message, bool) {
	const lanes = int(peer.Bulk) + 1
	e.mu.Lock()
	defer e.mu.Unlock()
	for range len(e.links) * lanes {
		e.turn = (e.turn + 1) % (len(e.links) * lanes)
		l, lane := e.links[e.turn/lanes], peer.Lane(e.turn%lanes)
		if data, ok := l.receive(lane); ok {
			return peer.Message{From: l.id, Lane: lane, Data: data}, true
		}
	}
	return peer.Message{}, false
}

// Close waits up to [Config.Linger] for queued reliable messages to arrive, tells the peers, closes the socket and
// waits for its goroutines. Messages that had arrived can still be received.
func (e *Endpoint) Close() error { return e.close() }

func (e *Endpoint) shutDown() error {
	e.mu.Lock()
	e.closed = true
	for end := time.Now().Add(e.config.Linger); time.Now().Before(end) && slices.ContainsFunc(e.links, (*link).flushing); {
		e.mu.Unlock()
		time.Sleep(grain)
		e.mu.Lock()
	}
	e.mu.Unlock()
	e.cancel()
	// The workers send the goodbyes, so the socket must outlive them.
	e.workers.Wait()
	if err := errors.Join(e.transport.Close(), e.config.Conn.Close()); err != nil {
		return fmt.Errorf("quicnet: closing the socket: %w", err)
	}
	return nil
}

func (e *Endpoint) link(id peer.ID) *link {
	for _, l := range e.links {
		if l.id == id {
			return l
		}
	}
	return nil
}

// quietConn asks for large socket buffers and hides whether it got them. Otherwise quic-go warns through the global
// logger, about a size that matters at gigabits a second.
type quietConn struct{ net.PacketConn }

func (c quietConn) SetReadBuffer(size int) error {
	if conn, ok := c.PacketConn.(interface{ SetReadBuffer(int) error }); ok {
		_ = conn.SetReadBuffer(size)
	}
	return nil
}

func (c quietConn) SetWriteBuffer(size int) error {
	if conn, ok := c.PacketConn.(interface{ SetWriteBuffer(int) error }); ok {
		_ = conn.SetWriteBuffer(size)
	}
	return nil
}
