package ice

import (
	"errors"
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
	from net.Addr
	size int
	data [maxPacket]byte
}

var packetPool = sync.Pool{New: func() any { return new(packet) }}

var _ net.PacketConn = (*Mesh)(nil)

// pumpSocket moves the packets of Config.Socket to ReadFrom, until the socket or the mesh is closed.
func (m *Mesh) pumpSocket() {
	for m.ctx.Err() == nil {
		p := packetPool.Get().(*packet)
		var err error
		p.size, p.from, err = m.config.Socket.ReadFrom(p.data[:])
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			m.queue(p)
		}
	}
}

// queue waits until ReadFrom has room for a packet. It returns false if the mesh is closed first.
func (m *Mesh) queue(p *packet) bool {
	select {
	case m.packets <- p:
		return true
	case <-m.ctx.Done():
		return false
	}
}

// deliver gives ReadFrom a copy of a packet from a source that cannot wait. It drops the packet if too many are waiting.
func (m *Mesh) deliver(from *pair, data []byte) {
	from.heardAt.set(m.now())
	p := packetPool.Get().(*packet)
	p.from, p.size = from.addr, copy(p.data[:], data)
	if !trySend(m.packets, p) {
		packetPool.Put(p)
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
	id, isMember := to.(Addr)
	if !isMember && m.config.Socket != nil {
		return m.config.Socket.WriteTo(data, to)
	}
	p := m.pair(peer.ID(id))
	if p == nil {
		return len(data), nil
	}
	// A silent path is tried beside the tunnel, and QUIC drops a packet that comes twice.
	if a := p.route.Load(); a != nil {
		a.write(data)
	}
	if p.tunnel.inUse() {
		m.config.Tunnel(p.id, data)
	}
	return len(data), nil
}

// SetReadBuffer sets the size of the system's buffer for Config.Socket.
func (m *Mesh) SetReadBuffer(size int) error {
	if socket, ok := m.config.Socket.(interface{ SetReadBuffer(int) error }); ok {
		return socket.SetReadBuffer(size)
	}
	return nil
}

// SetWriteBuffer is SetReadBuffer for the other direction.
func (m *Mesh) SetWriteBuffer(size int) error {
	if socket, ok := m.config.Socket.(interface{ SetWriteBuffer(int) error }); ok {
		return socket.SetWriteBuffer(size)
	}
	return nil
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
