//go:build !js

package udpsocket

import "net"

// Listen opens a UDP socket on HOST:PORT.
func Listen(address string) (net.PacketConn, error) { return net.ListenPacket("udp", address) }
