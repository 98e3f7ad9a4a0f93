package quicnet

// Two peers keep two QUIC connections, one for the Reliable lane and datagrams and one for the Bulk lane. A datagram is
// the game's bytes and nothing else. Integers are little-endian. Each connection has three streams:
//
//	control, opened by the dialer; in each direction one hello, then acks
//	  hello    | from u16 | to u16 | lane u8 | incarnation u64 | rank u64 |
//	  ack      | offset u64 | silent u8 |
//
//	data, one from each end
//	  | offset u64 | size u32 | message | size u32 | message | ...
//
// Offsets count a lane's bytes, sizes included, across connections, so a new data stream can start inside a message.
// The incarnation is drawn at random in AddPeer: a new value says that the sender has forgotten the offsets. Of two
// connections with one incarnation, both ends keep the one with the higher rank. Silent is 1 while the sender hears
// nothing, which asks the other end to dial again.
//
// A hello from peer 0 asks for the IDs. The listener answers with its own hello, and the connection carries nothing more.

import (
	"encoding/binary"
	"io"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/peer"
)

const sizeBytes = 4

// Why a connection was closed.
const (
	codeUnneeded quic.ApplicationErrorCode = iota // another connection serves, or will
	codeLeft                                      // Close or RemovePeer
	codeRefused                                   // the key is not admitted, or not under that ID; the message says why
	codeProtocol                                  // the streams break the layouts above
)

type hello struct {
	From, To          peer.ID
	Lane              peer.Lane
	Incarnation, Rank uint64
}

type ack struct {
	Offset uint64
	Silent bool
}

type record interface{ hello | ack | uint64 }

func write[T record](w io.Writer, v T) error { return binary.Write(w, binary.LittleEndian, v) }

func read[T record](r io.Reader) (T, error) {
	var v T
	err := binary.Read(r, binary.LittleEndian, &v)
	return v, err
}

func frame(data []byte) []byte {
	framed := make([]byte, 0, sizeBytes+len(data))
	framed = binary.LittleEndian.AppendUint32(framed, uint32(len(data)))
	return append(framed, data...)
}
