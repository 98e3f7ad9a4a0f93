package quicnet

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/udpsocket"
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

	// MaxStrangers is the most links that [Endpoint.Open] keeps at one time: 2,048 by default.
	MaxStrangers int
	// MaxPerAddress is the most of those from one IPv4 address or one IPv6 /64, except loopback: 256 by default.
	MaxPerAddress int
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
	mu            sync.Mutex
	byID          map[peer.ID]*link
	byKey         map[Fingerprint]*link
	line          deque.Deque[*link] // the links that have a message, in the order in which Receive serves them
	strangers     strangers
	handshakes    census
	awaitingHello map[Fingerprint]int
	refusals      []Refusal
	closed        bool
}

var _ peer.Transport = (*Endpoint)(nil)

// Listen opens an endpoint. It talks to nobody until [Endpoint.AddPeer] or [Endpoint.Open].
func Listen(config Config) (*Endpoint, error) {
	if config.Self == peer.None {
		return nil, errors.New("quicnet: Config.Self is 0; give this peer an ID from 1 up, or get one from a server with Dial")
	}
	e, err := newEndpoint(config)
	if err != nil {
		return nil, err
	}
	if err := e.listen(); err != nil {
		if config.Conn == nil {
			_ = e.Close()
		}
		return nil, err
	}
	return e, nil
}

// newEndpoint returns an endpoint that can dial, but does not listen yet.
func newEndpoint(config Config) (*Endpoint, error) {
	switch {
	case config.Address != "" && config.Conn != nil:
		return nil, errors.New("quicnet: Config.Address and Config.Conn are both set; use one")
	case config.Queue < 0:
		return nil, fmt.Errorf("quicnet: Config.Queue is %d; use a number of bytes, or 0 for the default", config.Queue)
	case config.MaxStrangers < 0 || config.MaxPerAddress < 0:
		return nil, fmt.Errorf("quicnet: Config.MaxStrangers is %d and Config.MaxPerAddress is %d; use a count, or 0 for the default",
			config.MaxStrangers, config.MaxPerAddress)
	}
	config.MaxStrangers = cmp.Or(config.MaxStrangers, defaultMaxStrangers)
	config.MaxPerAddress = cmp.Or(config.MaxPerAddress, defaultMaxPerAddress)
	config.Queue = cmp.Or(config.Queue, 1<<20)
	config.Linger = cmp.Or(config.Linger, time.Second)
	if config.Identity.key().IsZero() {
		config.Identity = NewIdentity()
	}
	cert, err := config.Identity.key().Certificate()
	if err != nil {
		return nil, err
	}
	if config.Conn == nil {
		config.Conn, err = udpsocket.Listen(cmp.Or(config.Address, "127.0.0.1:0"))
		if err != nil {
			return nil, fmt.Errorf("quicnet: Config.Address must be a free host:port of this machine: %w", err)
		}
	}

	e := &Endpoint{
		config: config, cert: cert, strangers: newStrangers(),
		byID: map[peer.ID]*link{}, byKey: map[Fingerprint]*link{}, awaitingHello: map[Fingerprint]int{},
	}
	// An endpoint that restarts with the same key and address gets the same reset key, and so can tell its peers at once
	// that their old connections are dead.
	reset := quic.StatelessResetKey(config.Identity.key().Derive(fmt.Sprintf("reset %v", e.Addr())))
	e.transport = &quic.Transport{
		Conn:                wrapSocket(config.Conn),
		StatelessResetKey:   &reset,
		VerifySourceAddress: e.needsRetry,
		ConnContext:         e.beginHandshake,
	}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.close = sync.OnceValue(e.shutDown)
	return e, nil
}

func (e *Endpoint) listen() error {
	listener, err := e.transport.Listen(&tls.Config{GetConfigForClient: e.serverTLS}, quicConfig())
	if err != nil {
		return fmt.Errorf("quicnet: listening: %w", err)
	}
	e.workers.Go(func() { e.accept(listener) })
	return nil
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

// Identify gives the fingerprint of a peer's key, or of this endpoint's own. It makes the endpoint a [peer.Identifier].
func (e *Endpoint) Identify(id peer.ID) peer.Identity {
	if id == e.config.Self {
		return peer.Identity{Key: e.config.Identity.Fingerprint().String()}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if l := e.byID[id]; l != nil {
		return peer.Identity{Key: l.fingerprint.String()}
	}
	if key, known := e.strangers.keys[id]; known {
		return peer.Identity{Key: key.String()}
	}
	return peer.Identity{}
}

// Send queues one message for a peer that was added or admitted. Reliable messages wait for the link to come up. A
// datagram that cannot leave within 100 ms is dropped.
func (e *Endpoint) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if err := sendcheck.Check(e.config.Self, to, lane, len(data)); err != nil {
		return fmt.Errorf("quicnet: %w", err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	l := e.byID[to]
	switch {
	case e.closed:
		return ErrClosed
	case l == nil && e.strangers.has(to):
		return nil // It has gone, and a link that is made again may lose messages.
	case l == nil:
		return fmt.Errorf("quicnet: peer %d is unknown; call AddPeer first", to)
	case lane == peer.Datagram:
		l.queueDatagram(data)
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

// Receive returns the next message. Peers take turns, and so do the lanes of each, so a flood on one starves no other.
func (e *Endpoint) Receive() (peer.Message, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.line.Len() == 0 {
		return peer.Message{}, false
	}
	l := e.line.PopFront()
	l.ready = false
	m := l.receive()
	l.joinLine()
	return m, true
}

// Close waits up to [Config.Linger] for queued reliable messages to arrive, tells the peers, closes the socket and
// waits for its goroutines. Messages that had arrived can still be received.
func (e *Endpoint) Close() error { return e.close() }

func (e *Endpoint) shutDown() error {
	e.mu.Lock()
	e.closed = true
	end := time.Now().Add(e.config.Linger)
	for time.Now().Before(end) && e.flushing() {
		e.mu.Unlock()
		time.Sleep(timerResolution)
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

// flushing reports whether a peer may yet receive something that is queued.
func (e *Endpoint) flushing() bool {
	for _, l := range e.byID {
		if !l.reliable.left && l.reliable.out.messages.Len()+l.bulk.out.messages.Len() > 0 {
			return true
		}
	}
	return false
}
