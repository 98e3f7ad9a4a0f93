package server

import (
	"net"
	"net/netip"
	"sync"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

// listener is the relay's socket for STUN and TURN. It answers each client from the address that the client spoke to.
// On a wildcard the system would choose the source by its routes, and a NAT drops an answer from another address.
//
// pion has one goroutine that reads a request and answers it before reading the next. So the latest packet tells where
// the request in progress arrived, and only clients with an allocation need to be remembered for longer.
type listener struct {
	net.PacketConn
	udp     *net.UDPConn // nil unless the socket is on a wildcard, and the system tells where packets arrive
	is4     bool         // the socket is not one for both IP versions
	control []byte       // for the reader

	mu           sync.Mutex
	latestClient netip.AddrPort
	latestLocal  netip.Addr
	pinned       map[netip.AddrPort]netip.Addr // where each client with an allocation speaks to
}

func newListener(conn net.PacketConn) *listener {
	ip := addrPort(conn.LocalAddr()).Addr()
	l := &listener{PacketConn: conn, is4: ip.Is4(), pinned: map[netip.AddrPort]netip.Addr{}}
	udp, ok := conn.(*net.UDPConn)
	if !ok || !ip.IsUnspecified() {
		return l
	}
	var err error
	if l.is4 {
		l.control = ipv4.NewControlMessage(ipv4.FlagDst)
		err = ipv4.NewPacketConn(udp).SetControlMessage(ipv4.FlagDst, true)
	} else {
		l.control = ipv6.NewControlMessage(ipv6.FlagDst)
		err = ipv6.NewPacketConn(udp).SetControlMessage(ipv6.FlagDst, true)
	}
	if err == nil {
		l.udp = udp
	}
	return l
}

func (l *listener) ReadFrom(p []byte) (int, net.Addr, error) {
	if l.udp == nil {
		return l.PacketConn.ReadFrom(p)
	}
	n, controlSize, _, from, err := l.udp.ReadMsgUDP(p, l.control)
	if err != nil {
		return 0, nil, err
	}
	local := l.destination(l.control[:controlSize])
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latestClient = addrPort(from)
	l.latestLocal = local
	return n, from, nil
}

// destination returns the address to which a packet was sent, or the zero value if its control message names none.
func (l *listener) destination(control []byte) netip.Addr {
	var dst net.IP
	if l.is4 {
		var message ipv4.ControlMessage
		_ = message.Parse(control)
		dst = message.Dst
	} else {
		var message ipv6.ControlMessage
		_ = message.Parse(control)
		dst = message.Dst
	}
	ip, _ := netip.AddrFromSlice(dst)
	return ip.Unmap()
}

func (l *listener) WriteTo(p []byte, to net.Addr) (int, error) {
	client, ok := to.(*net.UDPAddr)
	if l.udp == nil || !ok {
		return l.PacketConn.WriteTo(p, to)
	}
	n, _, err := l.udp.WriteMsgUDP(p, sendFrom(l.sourceFor(addrPort(client))), client)
	if err != nil {
		// Not every system lets a socket for both IP versions choose an IPv4 source.
		return l.udp.WriteTo(p, to)
	}
	return n, nil
}

func (l *listener) sourceFor(client netip.AddrPort) netip.Addr {
	l.mu.Lock()
	defer l.mu.Unlock()
	if client == l.latestClient {
		return l.latestLocal
	}
	return l.pinned[client]
}

// sendFrom returns the control message that sets a packet's source.
func sendFrom(source netip.Addr) []byte {
	switch {
	case source.Is4():
		return (&ipv4.ControlMessage{Src: source.AsSlice()}).Marshal()
	case source.Is6():
		return (&ipv6.ControlMessage{Src: source.AsSlice()}).Marshal()
	}
	return nil
}

// spokenTo returns the address at which the request in progress arrived, or the zero value if that is unknown.
func (l *listener) spokenTo() netip.Addr {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latestLocal
}

// pin keeps the source for the sender of the request in progress.
func (l *listener) pin(client netip.AddrPort) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pinned[client] = l.latestLocal
}

func (l *listener) unpin(client netip.AddrPort) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pinned, client)
}
