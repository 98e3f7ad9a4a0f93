//go:build !js

package ice

import (
	"bytes"
	"context"
	"crypto/tls"
	"net"
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/stun/v4"
	"github.com/pion/transport/v5"
	"github.com/pion/turn/v5"
)

const (
	maxQueued = 256 // packets that wait for a TCP connection to a relay
	flushWait = 100 * time.Millisecond
)

// dial opens a socket to the allocation's server. For a socket that is not connected it also returns the server's address.
func (l *allocation) dial(ctx context.Context, network transport.Net) (conn net.PacketConn, server string, err error) {
	if l.url.Proto == stun.ProtoTypeTCP {
		conn, err = l.dialTCP(ctx, network)
		return conn, "", err
	}
	addr, err := network.ResolveUDPAddr("udp"+l.version, l.server())
	if err != nil {
		return nil, "", err
	}
	wildcard := "0.0.0.0:0"
	if l.version == "6" {
		wildcard = "[::]:0"
	}
	conn, err = network.ListenPacket("udp"+l.version, wildcard)
	if err == nil && l.url.Scheme == stun.SchemeTypeTURNS {
		conn, err = l.startDTLS(ctx, conn, addr)
	}
	return conn, addr.String(), err
}

func (l *allocation) dialTCP(ctx context.Context, network transport.Net) (net.PacketConn, error) {
	dialer := network.CreateDialer(&net.Dialer{Cancel: ctx.Done()}) //nolint:staticcheck // pion's dialer takes no context
	tcp, err := dialer.Dial("tcp"+l.version, l.server())
	if err != nil {
		return nil, err
	}
	if l.url.Scheme == stun.SchemeTypeTURN {
		return turn.NewSTUNConn(newStream(tcp, tcp)), nil
	}
	secure := tls.Client(tcp, &tls.Config{ServerName: l.url.Host})
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = tcp.Close()
		return nil, err
	}
	return turn.NewSTUNConn(newStream(secure, tcp)), nil
}

// startDTLS closes conn if it fails.
func (l *allocation) startDTLS(ctx context.Context, conn net.PacketConn, server net.Addr) (net.PacketConn, error) {
	secure, err := dtls.ClientWithOptions(conn, server, dtls.WithServerName(l.url.Host), dtls.WithLoggerFactory(noLogs))
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = secure.Close()
		return nil, err
	}
	return connected{secure}, nil
}

// connected shows a connection that keeps packets apart as a packet socket.
type connected struct{ net.Conn }

func (c connected) ReadFrom(buf []byte) (int, net.Addr, error) {
	n, err := c.Read(buf)
	return n, c.RemoteAddr(), err
}

func (c connected) WriteTo(data []byte, _ net.Addr) (int, error) { return c.Write(data) }

// stream is a TCP connection that drops whole packets when it is full, as a network would. A write that waited for a
// silent relay would hold up the packets for every other member, and the closing of the mesh.
type stream struct {
	net.Conn
	tcp     net.Conn // beneath TLS, if there is any
	queue   chan []byte
	closing context.Context
	close   context.CancelFunc
	done    chan struct{}
}

func newStream(conn, tcp net.Conn) *stream {
	s := &stream{Conn: conn, tcp: tcp, queue: make(chan []byte, maxQueued), done: make(chan struct{})}
	s.closing, s.close = context.WithCancel(context.Background())
	go s.drain()
	return s
}

func (s *stream) Write(packet []byte) (int, error) {
	if s.closing.Err() != nil {
		return 0, net.ErrClosed
	}
	trySend(s.queue, bytes.Clone(packet))
	return len(packet), nil
}

func (s *stream) drain() {
	defer close(s.done)
	defer s.close()
	for s.closing.Err() == nil || len(s.queue) > 0 {
		select {
		case packet := <-s.queue:
			if _, err := s.Conn.Write(packet); err != nil {
				return
			}
		case <-s.closing.Done():
		}
	}
}

// Close gives the queue, which may hold a goodbye, a moment to get out.
func (s *stream) Close() error {
	s.close()
	_ = s.tcp.SetWriteDeadline(time.Now().Add(flushWait))
	<-s.done
	return s.tcp.Close()
}
