//go:build !js

package ice

import (
	"net"
	"net/netip"

	"github.com/pion/transport/v5"
)

// loopback is a network with only its loopback addresses, on which a wildcard means loopback too.
//
// pion's own address filter would not do. It never counts ::1 as an address, and with a filter it reaches STUN and TURN
// servers only from the addresses that it counts.
type loopback struct{ transport.Net }

func (l loopback) Interfaces() ([]*transport.Interface, error) {
	all, err := l.Net.Interfaces()
	var kept []*transport.Interface
	for _, ifc := range all {
		addrs, _ := ifc.Addrs() // it fails only if there are none
		for _, addr := range addrs {
			if network, ok := addr.(*net.IPNet); ok && network.IP.IsLoopback() {
				one := transport.NewInterface(ifc.Interface)
				one.AddAddress(addr)
				kept = append(kept, one)
			}
		}
	}
	return kept, err
}

func (l loopback) ListenUDP(network string, addr *net.UDPAddr) (transport.UDPConn, error) {
	if addr == nil {
		addr = &net.UDPAddr{}
	}
	return l.Net.ListenUDP(network, confine(network, addr))
}

func (l loopback) ListenPacket(network, address string) (net.PacketConn, error) {
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	return l.ListenUDP(network, net.UDPAddrFromAddrPort(at))
}

func confine(network string, addr *net.UDPAddr) *net.UDPAddr {
	switch {
	case addr.IP.IsLoopback():
		return addr
	case network == "udp6":
		return &net.UDPAddr{IP: net.IPv6loopback, Port: addr.Port}
	}
	return &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: addr.Port}
}
