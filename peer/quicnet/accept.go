package quicnet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/peer"
)

// Bounds on handshakes, which last from a caller's first packet until it has said hello and has been judged.
const (
	retryAbove        = 32  // beyond two for each added peer; callers must first prove their address
	refuseAbove       = 256 // likewise; callers are turned away
	maxFromOneAddress = 64
	maxAwaitingHello  = 8 // from one key
)

// surplusHandshakes counts the handshakes beyond those that the added peers may need.
func (e *Endpoint) surplusHandshakes() int {
	added := len(e.byID) - e.strangers.linked.total
	return e.handshakes.total - 2*added
}

// needsRetry reports whether so many are calling that a caller must first prove its address with a QUIC retry.
func (e *Endpoint) needsRetry(net.Addr) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.surplusHandshakes() >= retryAbove
}

// endHandshakeKey finds, in an incoming connection's context, the function that stops counting it as a handshake.
type endHandshakeKey struct{}

// beginHandshake counts an incoming connection from its first packet, or turns it away.
func (e *Endpoint) beginHandshake(ctx context.Context, caller *quic.ClientInfo) (context.Context, error) {
	// An address that is not proved may be forged, and must not use up its real owner's share.
	var from origin
	if caller.AddrVerified {
		from = originOf(caller.RemoteAddr)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.surplusHandshakes() >= refuseAbove || e.handshakes.from[from] >= maxFromOneAddress {
		return nil, errors.New("too many handshakes")
	}
	e.handshakes.add(from)
	endHandshake := sync.OnceFunc(func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.handshakes.remove(from)
	})
	context.AfterFunc(ctx, func() {
		endHandshake()
		if alerted(context.Cause(ctx), alertBadCertificate) {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.noteRefusal(caller.RemoteAddr, Fingerprint{}, fmt.Errorf(
				"quicnet: the caller at %v %w our key; it must add peer %d with fingerprint %v",
				caller.RemoteAddr, ErrRefused, e.config.Self, e.config.Identity))
		}
	})
	return context.WithValue(ctx, endHandshakeKey{}, endHandshake), nil
}

func (e *Endpoint) serverTLS(caller *tls.ClientHelloInfo) (*tls.Config, error) {
	addr := caller.Conn.RemoteAddr()
	return tlsConfig(e.cert, func(f Fingerprint) error {
		e.mu.Lock()
		defer e.mu.Unlock()
		// The caller has not proved its key yet, so a stranger is judged later.
		usable := f != Fingerprint{} && f != e.config.Identity.Fingerprint()
		welcome := e.strangers.admit != nil || e.strangers.ids[f] != peer.None
		if e.byKey[f] != nil || usable && welcome {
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
		e.workers.Go(func() { e.serveIncoming(conn) })
	}
}

// serveIncoming runs an incoming connection.
func (e *Endpoint) serveIncoming(conn *quic.Conn) {
	defer closeWhenDone(e.ctx, conn)()
	timeout := time.AfterFunc(handshakeTimeout, func() { _ = conn.CloseWithError(codeUnneeded, "") })
	defer timeout.Stop()

	f := presented(conn.ConnectionState().TLS)
	control, theirs, err := e.readHello(conn, f)
	if err != nil {
		return
	}
	if theirs.Lane != peer.Reliable && theirs.Lane != peer.Bulk {
		_ = conn.CloseWithError(codeProtocol, "no such lane")
		return
	}
	l, err := e.linkFor(conn, f)
	if err != nil {
		e.refuse(conn, f, err, fmt.Errorf("quicnet: %w: the caller at %v was turned away: %w", ErrWrongKey, conn.RemoteAddr(), err))
		return
	}
	ch := l.channel(theirs.Lane)
	if theirs.From == peer.None {
		// The caller only asks for its ID, and hangs up when it has the answer.
		if err := write(control, ch.hello(0)); err == nil {
			<-conn.Context().Done()
		}
		return
	}
	if theirs.From != l.id || theirs.To != e.config.Self {
		reason := fmt.Errorf("the caller takes the two for peers %d and %d, and the listener for %d and %d; use the same IDs on both",
			theirs.From, theirs.To, l.id, e.config.Self)
		report := fmt.Errorf("quicnet: peer %d has the %w for its ID: %w", l.id, ErrWrongKey, reason)
		e.mu.Lock()
		l.reliable.err = report
		e.mu.Unlock()
		e.refuse(conn, f, reason, report)
		return
	}

	defer closeWhenDone(l.ctx, conn)()
	if err := write(control, ch.hello(theirs.Rank)); err != nil {
		return
	}
	timeout.Stop()
	if endHandshake, ok := conn.Context().Value(endHandshakeKey{}).(func()); ok {
		endHandshake()
	}
	ch.serve(conn, control, theirs.Incarnation, theirs.Rank)
}

// refuse tells a caller the reason why it is turned away, and keeps the report for [Endpoint.Refusals].
func (e *Endpoint) refuse(conn *quic.Conn, f Fingerprint, reason, report error) {
	e.mu.Lock()
	e.noteRefusal(conn.RemoteAddr(), f, report)
	e.mu.Unlock()
	_ = conn.CloseWithError(codeRefused, reason.Error())
}

func (e *Endpoint) readHello(conn *quic.Conn, f Fingerprint) (*quic.Stream, hello, error) {
	defer e.countAwaitingHello(f, -1)
	if waiting := e.countAwaitingHello(f, 1); waiting > maxAwaitingHello {
		return nil, hello{}, errors.New("too many connections from one key")
	}
	control, err := conn.AcceptStream(context.Background())
	if err != nil {
		return nil, hello{}, err
	}
	theirs, err := read[hello](control)
	return control, theirs, err
}

// countAwaitingHello changes the number of a key's connections that have not said hello, and returns it.
func (e *Endpoint) countAwaitingHello(f Fingerprint, change int) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.awaitingHello[f] += change
	if e.awaitingHello[f] == 0 {
		delete(e.awaitingHello, f)
	}
	return e.awaitingHello[f]
}

// closeWhenDone closes conn when ctx ends, which unblocks whoever uses it, or else when the returned function is called.
func closeWhenDone(ctx context.Context, conn *quic.Conn) (release func()) {
	hangUp := func() {
		code := codeUnneeded
		if ctx.Err() != nil {
			code = codeLeft
		}
		_ = conn.CloseWithError(code, "")
	}
	stop := context.AfterFunc(ctx, hangUp)
	return func() {
		stop()
		hangUp()
	}
}
