package quicnet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/peer"
)

// Dial opens an endpoint for a peer that knows only a server's address and fingerprint. It waits until the server has
// said which ID each of them has: see [Endpoint.Open]. It returns the endpoint, whose Self is the ID that it was given,
// and the ID of the server, which it has added as a peer.
//
// A refusal ends the wait at once, with [ErrRefused] or [ErrWrongKey]. A server that is silent or busy is tried until ctx
// ends. Leave config.Self zero. Without an Address or a Conn, the endpoint listens on every interface unless the server
// is on loopback. Keep config.Identity in order to come back as the same peer.
func Dial(ctx context.Context, config Config, addr net.Addr, server Fingerprint) (*Endpoint, peer.ID, error) {
	udp, isUDP := addr.(*net.UDPAddr)
	switch {
	case config.Self != peer.None:
		return nil, peer.None, fmt.Errorf("quicnet: Config.Self is %d, but the server chooses the ID; leave it 0, or use Listen", config.Self)
	case addr == nil || isUDP && !dialable(udp):
		return nil, peer.None, fmt.Errorf("quicnet: the server cannot be dialed at %v; give a host and a port", addr)
	case server == Fingerprint{}:
		return nil, peer.None, errors.New("quicnet: the server's fingerprint is zero; get it from the server's Identity")
	case server == config.Identity.Fingerprint():
		return nil, peer.None, errors.New("quicnet: Config.Identity is the server's key; each peer needs its own")
	case isUDP:
		config = config.reaching(udp)
	}
	e, err := newEndpoint(config)
	if err != nil {
		return nil, peer.None, err
	}
	id, err := e.join(ctx, Peer{Fingerprint: server, Addr: addr})
	if err != nil {
		return nil, peer.None, errors.Join(err, e.Close())
	}
	return e, id, nil
}

// reaching returns the config with an Address from which addr can be reached, unless it has an Address or a Conn.
func (c Config) reaching(addr *net.UDPAddr) Config {
	if c.Address == "" && c.Conn == nil {
		c.Address = ":0"
		if addr.IP.IsLoopback() {
			c.Address = net.JoinHostPort(addr.IP.String(), "0")
		}
	}
	return c
}

// join learns both IDs, starts the endpoint, adds the server and returns the server's ID.
func (e *Endpoint) join(ctx context.Context, server Peer) (peer.ID, error) {
	answer, err := e.askUntilAnswered(ctx, server)
	if err != nil {
		return peer.None, err
	}
	if answer.To == peer.None || answer.From == peer.None || answer.To == answer.From {
		return peer.None, fmt.Errorf("quicnet: the server at %v: %w: it gave the IDs %d and %d", server.Addr, errProtocol, answer.From, answer.To)
	}
	e.config.Self = answer.To
	if err := e.listen(); err != nil {
		return peer.None, err
	}
	server.ID = answer.From
	return server.ID, e.AddPeer(server)
}

func (e *Endpoint) askUntilAnswered(ctx context.Context, server Peer) (hello, error) {
	problem := explain(server, e.config, context.DeadlineExceeded)
	for ; ctx.Err() == nil; sleep(ctx, redialEvery) {
		answer, err := e.ask(ctx, server)
		if err == nil {
			return answer, nil
		}
		explained := explain(server, e.config, err)
		if errors.Is(explained, ErrRefused) || errors.Is(explained, ErrWrongKey) {
			return hello{}, explained
		}
		if explained != nil && ctx.Err() == nil {
			problem = explained
		}
	}
	return hello{}, errors.Join(problem, ctx.Err())
}

// ask sends a hello without IDs, on a connection of its own, and returns the answer.
func (e *Endpoint) ask(ctx context.Context, server Peer) (hello, error) {
	conn, err := e.connect(ctx, server.Addr, server.Fingerprint)
	if err != nil {
		return hello{}, err
	}
	defer closeWhenDone(ctx, conn)()
	_, answer, err := greet(conn, hello{Lane: peer.Reliable})
	return answer, err
}

// connect completes a handshake with the holder of a key.
func (e *Endpoint) connect(ctx context.Context, addr net.Addr, want Fingerprint) (*quic.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := e.transport.Dial(ctx, addr, tlsConfig(e.cert, func(f Fingerprint) error {
		if f != want {
			return &wrongKeyError{addr, f, want}
		}
		return nil
	}), quicConfig())
	if wrong, ok := errors.AsType[*wrongKeyError](err); ok {
		return nil, wrong
	}
	return conn, err
}

// greet opens the control stream and exchanges hellos. A handshake succeeds before the listener has judged our key, so
// only its hello says that it accepted.
func greet(conn *quic.Conn, ours hello) (*quic.Stream, hello, error) {
	control, err := conn.OpenStream()
	if err != nil {
		return nil, hello{}, err
	}
	_ = control.SetDeadline(time.Now().Add(handshakeTimeout))
	if err := write(control, ours); err != nil {
		return nil, hello{}, err
	}
	theirs, err := read[hello](control)
	_ = control.SetDeadline(time.Time{})
	return control, theirs, err
}

type wrongKeyError struct {
	addr      net.Addr
	got, want Fingerprint
}

func (w *wrongKeyError) Error() string {
	return fmt.Sprintf("%v: %v has fingerprint %v and not %v; check the address and the fingerprint", ErrWrongKey, w.addr, w.got, w.want)
}

func (w *wrongKeyError) Unwrap() error { return ErrWrongKey }
