package ice

import (
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/isotick/isotick/peer"
)

const (
	maxWaiting = 256  // packets; further ones wait in their own path's buffer
	maxPacket  = 8192 // the most that pion delivers, and reading less of it is an error
)

// Addr is a member's address on a mesh.
type Addr peer.ID

// Network implements [net.Addr].
func (Addr) Network() string { return "ice" }

func (a Addr) String() string { return fmt.Sprintf("member %d", a) }

type packet struct {
	from Addr
	size int
	data [maxPacket]byte
}

var packetPool = sync.Pool{New: func() any { return new(packet) }}

var _ net.PacketConn = (*Mesh)(nil)

// pump moves one path's packets to ReadFrom, until the path is closed.
func (m *Mesh) pump(conn net.Conn, from *pair) {
	for {
		p := packetPool.Get().(*packet)
		n, err := conn.Read(p.data[:])
		if err != nil {
			return
		}
		from.heardAt.set(m.now())
		p.from, p.size = Addr(from.id), n
		select {
		case m.packets <- p:
		case <-m.ctx.Done():
			return
		}
	}
}

// ReadFrom returns the next packet from any member.
func (m *Mesh) ReadFrom(buf []byte) (int, net.Addr, error) {
	select {
	case p := <-m.packets:
		defer packetPool.Put(p)
		return copy(buf, p.data[:p.size]), p.from, nil
	case <-m.deadline.Done():
		return 0, nil, os.ErrDeadlineExceeded
	case <-m.ctx.Done():
		return 0, nil, net.ErrClosed
	}
}

// WriteTo loses a packet that has no working path. An error would end the QUIC connection, which should outlive the path.
func (m *Mesh) WriteTo(data []byte, to net.Addr) (int, error) {
	if id, ok := to.(Addr); ok {
		if a := m.route(peer.ID(id)); a != nil {
			_, _ = a.conn.Write(data)
		}
	}
	return len(data), nil
}

// LocalAddr returns this member's [Addr].
func (m *Mesh) LocalAddr() net.Addr { return Addr(m.config.Self) }

// SetDeadline is SetReadDeadline.
func (m *Mesh) SetDeadline(t time.Time) error { return m.SetReadDeadline(t) }

// SetReadDeadline implements [net.PacketConn].
func (m *Mesh) SetReadDeadline(t time.Time) error {
	m.deadline.Set(t)
	return nil
}

// SetWriteDeadline does nothing; QUIC sets none.
func (m *Mesh) SetWriteDeadline(time.Time) error { return nil }
