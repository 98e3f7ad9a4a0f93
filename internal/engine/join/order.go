package join

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// maxLead bounds how far ahead an order can hold seats.
const maxLead = 1024

// Order admits a joiner.
//
//	uint16      Peer
//	uint64      Nonce
//	2 uvarint   Seats, Lead
//	byte        Window
type Order struct {
	Peer   peer.ID
	Nonce  uint64
	Seats  seats.Set
	Lead   int64 // the joiner plays from this many ticks after the next
	Window uint8
}

// Append appends the encoding.
func (o *Order) Append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint16(b, uint16(o.Peer))
	b = binary.LittleEndian.AppendUint64(b, o.Nonce)
	b = o.Seats.Append(b)
	b = binary.AppendUvarint(b, uint64(o.Lead))
	return append(b, o.Window)
}

// ReadOrder reads what Append wrote.
func ReadOrder(r *wire.Reader) Order {
	return Order{
		Peer:   peer.ID(r.Uint16()),
		Nonce:  r.Uint64(),
		Seats:  seats.Read(r),
		Lead:   int64(r.Count(maxLead)),
		Window: r.Byte(),
	}
}
