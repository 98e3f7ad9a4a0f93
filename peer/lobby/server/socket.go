package server

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"time"

	"github.com/pion/turn/v5"
)

// maxPortTries bounds the search of a crowded range, during which the relay serves nobody.
const maxPortTries = 1000

var (
	errOnlyUDP = errors.New("server: the relay carries only UDP")
	errRevoked = errors.New("server: the member has left")
	errNoPort  = errors.New("server: the relay has no free port")
)

// socket is an allocation's port, which meters what it carries.
type socket struct {
	net.PacketConn
	grant *grant
	port  uint16
}

// The relay is its own turn.RelayAddressGenerator, since pion's also relay TCP and know nothing of members.

func (*relay) Validate() error { return nil }

func (*relay) AllocateListener(turn.AllocateListenerConfig) (net.Listener, net.Addr, error) {
	return nil, nil, errOnlyUDP
}

func (*relay) AllocateConn(turn.AllocateConnConfig) (net.Conn, error) { return nil, errOnlyUDP }

func (r *relay) AllocatePacketConn(c turn.AllocateListenerConfig) (net.PacketConn, net.Addr, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	g := r.grants[c.UserID]
	if g == nil || g.revoked {
		return nil, nil, errRevoked
	}
	if c.RequestedPort != 0 {
		return nil, nil, errNoPort // only RTP reserves ports
	}
	conn, err := r.bind()
	if err != nil {
		return nil, nil, err
	}
	s := &socket{conn, g, addrPort(conn.LocalAddr()).Port()}
	r.sockets[s.port], g.sockets[s] = s, struct{}{}
	r.metrics.allocations.Inc()
	return s, net.UDPAddrFromAddrPort(netip.AddrPortFrom(g.public, s.port)), nil
}

// bind opens a port in the range. With no range that is port 0, for which the system picks one.
func (r *relay) bind() (net.PacketConn, error) {
	size := int(r.MaxPort-r.MinPort) + 1
	first, tries := rand.IntN(size), 0
	for i := 0; i < size && tries < maxPortTries; i++ {
		port := r.MinPort + uint16((first+i)%size)
		if r.sockets[port] != nil {
			continue
		}
		if conn, err := r.ListenPacket("udp", netip.AddrPortFrom(r.addr.Addr(), port).String()); err == nil {
			return conn, nil
		}
		tries++
	}
	return nil, errNoPort
}

// carry charges a packet to the member, and tells whether it is within the rate.
func (s *socket) carry(size int) bool {
	g, r := s.grant, s.grant.relay
	if !g.bytes.AllowN(time.Now(), size) {
		r.metrics.relayRefusals.WithLabelValues("rate").Inc()
		return false
	}
	g.traffic.Store(true)
	r.traffic.Store(true)
	r.metrics.relayed.Add(float64(size))
	return true
}

func (s *socket) ReadFrom(p []byte) (int, net.Addr, error) {
	for {
		n, from, err := s.PacketConn.ReadFrom(p)
		if err != nil || s.carry(n) {
			return n, from, err
		}
	}
}

// WriteTo drops what it refuses, as a network would.
func (s *socket) WriteTo(p []byte, to net.Addr) (int, error) {
	if !s.mayReach(addrPort(to)) {
		s.grant.relay.metrics.relayRefusals.WithLabelValues("address").Inc()
	} else if s.carry(len(p)) {
		return s.PacketConn.WriteTo(p, to)
	}
	return len(p), nil
}

// mayReach keeps packets from the machine's other services, which a firewall does not shield from the machine itself.
func (s *socket) mayReach(to netip.AddrPort) bool {
	r, ip := s.grant.relay, to.Addr()
	if ip != s.grant.public && ip != r.addr.Addr() || r.addr.Addr().IsLoopback() || within(ip, r.Allow) {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sockets[to.Port()] != nil
}

func (s *socket) Close() error {
	r := s.grant.relay
	r.mu.Lock()
	open := r.sockets[s.port] == s
	if open {
		delete(r.sockets, s.port)
		delete(s.grant.sockets, s)
		r.metrics.allocations.Dec()
	}
	r.mu.Unlock()
	if !open {
		return nil
	}
	return s.PacketConn.Close()
}
