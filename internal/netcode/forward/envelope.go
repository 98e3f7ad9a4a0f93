package forward

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Hops is the most relays that one message passes.
const Hops = 4

// Envelope carries a sealed message through other players.
//
//	3 uint16   Origin, Target, First
//	byte       Passed
//	...        the message
type Envelope struct {
	Origin, Target peer.ID
	First          peer.ID // the relay that the origin chose
	Passed         uint8   // relays so far
	Message        []byte
}

// Append appends the encoding.
func (e *Envelope) Append(b []byte) []byte {
	for _, id := range [...]peer.ID{e.Origin, e.Target, e.First} {
		b = binary.LittleEndian.AppendUint16(b, uint16(id))
	}
	b = append(b, e.Passed)
	return append(b, e.Message...)
}

// ParseEnvelope reads what Append wrote.
func ParseEnvelope(body []byte) (Envelope, error) {
	r := wire.NewReader(body)
	e := Envelope{
		Origin:  peer.ID(r.Uint16()),
		Target:  peer.ID(r.Uint16()),
		First:   peer.ID(r.Uint16()),
		Passed:  r.Byte(),
		Message: r.Rest(),
	}
	if e.Passed > Hops || e.First == peer.None {
		r.Fail(wire.ErrRange)
	}
	return e, r.Err()
}
