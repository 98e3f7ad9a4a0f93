package quicnet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/peer"
)

// Bounds on incoming connections, beyond the two that each peer needs.
const (
	retryAbove  = 32  // callers must first prove their address
	refuseAbove = 256 // callers are turned away
	maxGreeting = 8   // from one key, before hello
)

func (e *Endpoint) crowded(net.Addr) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.inbound > retryAbove+2*len(e.links)
}

// admit counts an incoming connection from its first packet to its end.
func (e *Endpoint) admit(ctx context.Context, caller *quic.ClientInfo) (context.Context, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.inbound > refuseAbove+2*len(e.links) {
		return nil, errors.New("too many handshakes")
	}
	e.inbound++
	context.AfterFunc(ctx, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.inbound--
		if alerted(context.Cause(ctx), alertBadCertificate) {
			e.noteRefusal(caller.RemoteAddr, Fingerprint{}, fmt.Errorf(
				"quicnet: the caller at %v %w our key; it must add peer %d with fingerprint %v",
				caller.RemoteAddr, ErrRefused, e.config.Self, e.config.Identity))
		}
	})
	return ctx, nil
}

func (e *Endpoint) serverTLS(caller *tls.ClientHelloInfo) (*tls.Config, error) {
	addr := caller.Conn.RemoteAddr()
	return tlsConfig(e.cert, func(f Fingerprint) error {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.holder(f) != nil {
			return nil
		}
		e.noteRefusal(addr, f, fmt.Errorf(
			"quicnet: %w: the caller at %v has fingerprint %v, which no peer has; call AddPeer to admit it", ErrWrongKey, addr, f))
		return ErrWrongKey
	}), nil
}

func (e *Endpoint) accept(listener *quic.Listener) {
	for {
		conn, err := listener.Accept(e.ctx)
		if err != nil {
			return
		}
		e.workers.Go(func() { e.answer(conn) })
	}
}

// answer runs an incoming connection.
func (e *Endpoint) answer(conn *quic.Conn) {
	f := presented(conn.ConnectionState().TLS)
	e.mu.Lock()
	l := e.holder(f)
	if l == nil || l.greeting == maxGreeting {
		e.mu.Unlock()
		_ = conn.CloseWithError(codeSpare, "")
		return
	}
	l.greeting++
	e.mu.Unlock()

	defer l.own(conn)()
	control, theirs, err := l.hear(conn)

	e.mu.Lock()
	l.greeting--
	var mismatch string
	if err == nil && (theirs.From != l.id || theirs.To != e.config.Self) {
		mismatch = fmt.Sprintf("the caller takes the two for peers %d and %d, and the listener for %d and %d; use the same IDs on both",
			theirs.From, theirs.To, l.id, e.config.Self)
		l.reliable.err = fmt.Errorf("quicnet: peer %d has the %w for its ID: %s", l.id, ErrWrongKey, mismatch)
		e.noteRefusal(conn.RemoteAddr(), f, l.reliable.err)
	}
	e.mu.Unlock()

	switch {
	case err != nil:
	case mismatch != "":
		_ = conn.CloseWithError(codeRefused, mismatch)
	case theirs.Lane != peer.Reliable && theirs.Lane != peer.Bulk:
		_ = conn.CloseWithError(codeProtocol, "no such lane")
	default:
		ch := l.channel(theirs.Lane)
		if write(control, ch.hello(theirs.Rank)) == nil {
			ch.serve(conn, control, theirs.Life, theirs.Rank)
		}
	}
}

func (l *link) hear(conn *quic.Conn) (*quic.Stream, hello, error) {
	defer time.AfterFunc(handshakeTimeout, func() { _ = conn.CloseWithError(codeSpare, "") }).Stop()
	control, err := conn.AcceptStream(l.ctx)
	if err != nil {
		return nil, hello{}, err
	}
	theirs, err := read[hello](control)
	return control, theirs, err
}

// own closes conn when the link ends, which unblocks whoever uses it, or else when the returned function is called.
func (l *link) own(conn *quic.Conn) (release func()) {
	hangUp := func() {
		code := codeSpare
		if l.ctx.Err() != nil {
			code = codeLeft
		}
		_ = conn.CloseWithError(code, "")
	}
	stop := context.AfterFunc(l.ctx, hangUp)
	return func() {
		stop()
		hangUp()
	}
}
