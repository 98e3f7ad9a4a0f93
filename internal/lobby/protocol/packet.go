package protocol

import (
	"encoding/binary"

	"github.com/isotick/isotick/peer"
)

const (
	packetMark   = 0 // no JSON begins with it
	packetHeader = 3
	// MaxPacket is the most bytes in a packet's payload.
	MaxPacket = 1500
)

// AppendPacket appends the binary message that takes a packet through the tunnel, which is the relay over the lobby's WebSockets:
//
//	byte    0
//	uint16  the receiver on the way to the server, and the sender on the way from it; little-endian
//	...     the payload, which the server does not read
//
// The server sends a packet for [peer.None] straight back. That is how a browser, which cannot send a WebSocket ping, checks its
// connection.
func AppendPacket(to []byte, member peer.ID, payload []byte) []byte {
	to = append(to, packetMark)
	to = binary.LittleEndian.AppendUint16(to, uint16(member))
	return append(to, payload...)
}

// IsPacket reports whether a message is a packet, and not JSON.
func IsPacket(message []byte) bool { return len(message) > 0 && message[0] == packetMark }

// ParsePacket reads a message for which [IsPacket] is true. The payload shares its memory.
func ParsePacket(message []byte) (member peer.ID, payload []byte, err *Error) {
	if len(message) < packetHeader || len(message) > packetHeader+MaxPacket {
		return peer.None, nil, Fatalf(Malformed, "a packet has %d to %d bytes, and this has %d", packetHeader, packetHeader+MaxPacket, len(message))
	}
	return peer.ID(binary.LittleEndian.Uint16(message[1:])), message[packetHeader:], nil
}
