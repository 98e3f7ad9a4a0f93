package quicnet

import (
	"net"

	"github.com/isotick/isotick/internal/udpsocket"
)

// wrapSocket returns the socket as quic-go is to see it, which is never as a *net.UDPConn. Given one of those, quic-go
// forbids fragmentation, so that a path with an MTU under 1,228 bytes carries nothing, and warns about buffer sizes.
func wrapSocket(conn net.PacketConn) net.PacketConn {
	return quietConn{udpsocket.AnswerFromDialed(conn)}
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
