package arrival

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Announcement is a source's word to the other players that it feeds a joiner. The source repeats it until the admission.
//
//	uint16    Peer
//	uint64    Nonce
//	uvarint   Seats
//	byte      Ready
type Announcement struct {
	Peer  peer.ID
	Nonce uint64
	Seats seats.Set
	Ready bool // the joiner has caught up
}

// Append appends the encoding.
func (a Announcement) Append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint16(b, uint16(a.Peer))
	b = binary.LittleEndian.AppendUint64(b, a.Nonce)
	b = a.Seats.Append(b)
	return append(b, wire.Flag(a.Ready, 1))
}

// ParseAnnouncement reads what Append wrote.
func ParseAnnouncement(body []byte) (Announcement, error) {
	r := wire.NewReader(body)
	a := Announcement{Peer: peer.ID(r.Uint16()), Nonce: r.Uint64(), Seats: seats.Read(&r), Ready: r.Count(1) == 1}
	if a.Peer == peer.None || a.Nonce == 0 {
		r.Fail(wire.ErrRange)
	}
	return a, r.Finish()
}
