//go:build !js

package udpsocket

import (
	"net"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

// AnswerFromDialed returns a socket that answers each caller from the address that the caller dialed. A socket that needs no help
// with that, or cannot be given any, is returned as it is. Pass the addresses that it reads through [PlainAddr] before showing them.
func AnswerFromDialed(conn net.PacketConn) net.PacketConn {
	udp, ok := conn.(*net.UDPConn)
	if !ok || !isWildcard(udp) || reportDestinations(udp) != nil {
		return conn
	}
	return wildcardConn{udp}
}

func isWildcard(conn *net.UDPConn) bool {
	addr, ok := conn.LocalAddr().(*net.UDPAddr)
	return ok && addr.IP.IsUnspecified()
}

// reportDestinations asks the system to say at which address each packet arrived. It fails on Windows.
func reportDestinations(conn *net.UDPConn) error {
	// An IPv6 socket reports for its IPv4 packets too.
	if err := ipv6.NewPacketConn(conn).SetControlMessage(ipv6.FlagDst, true); err == nil {
		return nil
	}
	return ipv4.NewPacketConn(conn).SetControlMessage(ipv4.FlagDst, true)
}

// wildcardConn listens on all of a machine's addresses, and answers each caller from the address that the caller dialed.
// The system would choose by the route alone, and the caller's NAT or firewall drops an answer from another address.
type wildcardConn struct{ *net.UDPConn }

// returnAddr is a caller's address, and the local address that the caller dialed. quic-go keeps it for as long as the
// connection, so the socket needs no table of callers. Connections that this end dials have a plain address, and so
// follow the machine's routes when those change.
type returnAddr struct {
	*net.UDPAddr
	local net.IP
}

// PlainAddr returns an address in the type that a game expects.
func PlainAddr(addr net.Addr) net.Addr {
	if caller, ok := addr.(*returnAddr); ok {
		return caller.UDPAddr
	}
	return addr
}

func (c wildcardConn) ReadFrom(data []byte) (int, net.Addr, error) {
	var control [128]byte
	n, controlSize, _, from, err := c.ReadMsgUDP(data, control[:])
	if err != nil {
		return 0, nil, err
	}
	return n, &returnAddr{from, parseDestination(control[:controlSize])}, nil
}

func (c wildcardConn) WriteTo(data []byte, to net.Addr) (int, error) {
	if caller, ok := to.(*returnAddr); ok && caller.local != nil {
		n, _, err := c.WriteMsgUDP(data, sendFrom(caller.local), caller.UDPAddr)
		if err == nil {
			return n, nil
		}
		// The machine may have lost that address, and a packet from its new one can still arrive.
	}
	return c.UDPConn.WriteTo(data, PlainAddr(to))
}

// parseDestination returns the address in a packet's control messages, or nil.
func parseDestination(control []byte) net.IP {
	var v6 ipv6.ControlMessage
	if err := v6.Parse(control); err == nil && v6.Dst != nil {
		return v6.Dst
	}
	var v4 ipv4.ControlMessage
	if err := v4.Parse(control); err == nil {
		return v4.Dst
	}
	return nil
}

// sendFrom returns the control message that sets a packet's source address.
func sendFrom(source net.IP) []byte {
	if source.To4() != nil {
		return (&ipv4.ControlMessage{Src: source}).Marshal()
	}
	return (&ipv6.ControlMessage{Src: source}).Marshal()
}
