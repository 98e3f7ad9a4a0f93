package udpsocket

import (
	"net"
	"net/netip"
	"strings"
)

// Listen opens a socket on IP:PORT of Go's own network in memory, which reaches only this page. It looks no name up, since a browser
// has no name server to ask, and the resolver would add to every game's download.
func Listen(address string) (net.PacketConn, error) {
	if strings.HasPrefix(address, ":") {
		address = "0.0.0.0" + address
	}
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	return net.ListenUDP("udp", net.UDPAddrFromAddrPort(at))
}
