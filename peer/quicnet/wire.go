package quicnet

// Two peers keep two QUIC connections, one for the Reliable lane and datagrams and one for the Bulk lane. A datagram is
// the game's bytes and nothing else. Integers are little-endian. Each connection has three streams:
//
//	control, opened by the dialer; in each direction one hello, then receipts
//	  hello    | from u16 | to u16 | lane u8 | life u64 | rank u64 |
//	  receipt  | offset u64 | deaf u8 |
//
//	data, one from each end
//	  | offset u64 | size u32 | message | size u32 | message | ...
//
// Offsets count a lane's bytes, sizes included, across connections, so a new data stream can start inside a message.
// Life is drawn at random in AddPeer: a new value says that the sender has forgotten the offsets. Of two connections
// in one life, both ends keep the one with the higher rank. Deaf is 1 while the sender hears nothing, which asks the
// other end to dial again.

import (
	"encoding/binary"
	"io"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/peer"
)

const sizeBytes = 4

// Why a connection was closed.
const (
	codeSpare    quic.ApplicationErrorCode = iota // another connection serves, or will
	codeLeft                                      // Close or RemovePeer
	codeRefused                                   // the key is known, but under another ID
	codeProtocol                                  // the streams break the layouts above
)

type hello struct {
	From, To   peer.ID
	Lane       peer.Lane
	Life, Rank uint64
}

type receipt struct {
	Offset uint64
	Deaf   bool
}

type record interface{ hello | receipt | uint64 }

func write[T record](w io.Writer, v T) error { return binary.Write(w, binary.LittleEndian, v) }

func read[T record](r io.Reader) (T, error) {
	var v T
	err := binary.Read(r, binary.LittleEndian, &v)
	return v, err
}

func frame(data []byte) []byte {
	framed := make([]byte, 0, sizeBytes+len(data))
	return append(binary.LittleEndian.AppendUint32(framed, uint32(len(data))), data...)
}
