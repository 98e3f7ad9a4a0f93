package udpsocket

import "net"

// AnswerFromDialed returns the socket as it is, since a page has only one address.
func AnswerFromDialed(conn net.PacketConn) net.PacketConn { return conn }

// PlainAddr returns the address as it is.
func PlainAddr(addr net.Addr) net.Addr { return addr }
