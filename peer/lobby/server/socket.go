package server

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync/atomic"

	"github.com/pion/turn/v5"
)

// maxPortTries bounds the search of a crowded range, during which the relay serves nobody.
const maxPortTries = 1000

var (
	errOnlyUDP = errors.New("server: the relay carries only UDP")
	errRevoked = errors.New("server: the member has left")
	errNoPort  = errors.New("server: every port for the relay is in use")
)

// socket is an allocation's port, which meters what it carries.
type socket struct {
	net.PacketConn
	grant   *grant
	public  netip.AddrPort // as the member was told
	local   netip.Addr     // to which the socket is bound
	network netip.Prefix   // against which the socket counts
	sentAt  atomic.Int64   // the relay's uptime at the member's latest packet

	// orphaned is set once the connection to the lobby under which the socket was opened has ended. relay.mu guards it.
	orphaned bool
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
	local := r.localFor(g)
	conn, err := r.bind(local)
	if err != nil && g.releaseOrphan() {
		conn, err = r.bind(local)
	}
	if err != nil {
		r.metrics.relayRefusals.WithLabelValues("ports").Inc()
		r.warnings.add("an allocation was refused: the relay has no free port", "allocations", len(r.sockets), "cause", err)
		g.tell("it has no free port")
		return nil, nil, err
	}
	port := addrPort(conn.LocalAddr()).Port()
	s := &socket{PacketConn: conn, grant: g, public: netip.AddrPortFrom(g.public, port), local: local, network: r.requester}
	s.sentAt.Store(int64(r.uptime()))
	r.sockets[port] = s
	g.sockets[s] = struct{}{}
	r.countHeld(s.network, 1)
	r.metrics.allocations.Inc()
	return s, net.UDPAddrFromAddrPort(s.public), nil
}

// localFor returns the address for a member's new socket, which is the one that the member spoke to. Behind NAT that is
// not the public address, but the one that the NAT turns into it.
func (r *relay) localFor(g *grant) netip.Addr {
	spokenTo := r.listener.spokenTo()
	sameVersion := spokenTo.BitLen() == g.public.BitLen()
	needsZone := spokenTo.Is6() && spokenTo.IsLinkLocalUnicast()
	if sameVersion && !needsZone {
		return spokenTo
	}
	return r.addr.Addr()
}

// bind opens a port in the range, if there is a range.
func (r *relay) bind(local netip.Addr) (net.PacketConn, error) {
	if r.MaxPort == 0 {
		return r.bindAnyPort(local)
	}
	size := int(r.MaxPort-r.MinPort) + 1
	first := rand.IntN(size)
	tries := 0
	failure := errNoPort
	for i := 0; i < size && tries < maxPortTries; i++ {
		port := r.MinPort + uint16((first+i)%size)
		if r.sockets[port] != nil {
			continue
		}
		conn, err := r.ListenPacket("udp", netip.AddrPortFrom(local, port).String())
		if err == nil {
			return conn, nil
		}
		failure = err
		tries++
	}
	return nil, failure
}

// bindAnyPort passes over a port that an allocation has on another of the machine's addresses, since the relay knows
// its sockets by port.
func (r *relay) bindAnyPort(local netip.Addr) (net.PacketConn, error) {
	for range maxPortTries {
		conn, err := r.ListenPacket("udp", netip.AddrPortFrom(local, 0).String())
		if err != nil {
			return nil, err
		}
		if r.sockets[addrPort(conn.LocalAddr()).Port()] == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
	return nil, errNoPort
}

func (s *socket) ReadFrom(p []byte) (int, net.Addr, error) {
	for {
		n, from, err := s.PacketConn.ReadFrom(p)
		if err != nil || s.grant.charge(n) {
			return n, from, err
		}
	}
}

// WriteTo drops what it refuses, as a network would.
func (s *socket) WriteTo(p []byte, to net.Addr) (int, error) {
	s.sentAt.Store(int64(s.grant.relay.uptime()))
	if !s.mayReach(addrPort(to)) {
		s.grant.relay.metrics.relayRefusals.WithLabelValues("address").Inc()
		return len(p), nil
	}
	if !s.grant.charge(len(p)) {
		return len(p), nil
	}
	return s.PacketConn.WriteTo(p, to)
}

// mayReach keeps packets from the machine's other services, which a firewall does not shield from the machine itself.
func (s *socket) mayReach(to netip.AddrPort) bool {
	r, ip := s.grant.relay, to.Addr()
	ownMachine := ip == s.public.Addr() || ip == s.local
	exempt := r.addr.Addr().IsLoopback() || within(ip, r.Allow)
	if !ownMachine || exempt {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// An allocation that has the port on another address leaves it free for a service on this one.
	other := r.sockets[to.Port()]
	return other != nil && (other.local == s.local || other.local.IsUnspecified())
}

func (s *socket) Close() error {
	s.grant.relay.mu.Lock()
	defer s.grant.relay.mu.Unlock()
	return s.release()
}

// release closes the socket under relay.mu. pion then fails to read from it, and deletes the allocation.
func (s *socket) release() error {
	r, port := s.grant.relay, s.public.Port()
	if r.sockets[port] != s {
		return nil
	}
	delete(r.sockets, port)
	delete(s.grant.sockets, s)
	r.countHeld(s.network, -1)
	r.metrics.allocations.Dec()
	return s.PacketConn.Close()
}
