package packet

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Records carries a span of any player's input log on a link's records channel: a backlog, a large input, or what a leaver
// played.
//
//	uint16    Peer
//	uvarint   Start
//	uvarint   From
//	uvarint   End - From
//	...       the span
type Records struct {
	Peer      peer.ID
	Start     int64 // the tick on which Peer joined, which tells its stays apart
	From, End int64
	Span      []byte
}

// AppendHead appends all of the body but the span.
func (m *Records) AppendHead(b []byte) []byte {
	b = binary.LittleEndian.AppendUint16(b, uint16(m.Peer))
	b = binary.AppendUvarint(b, uint64(m.Start))
	b = binary.AppendUvarint(b, uint64(m.From))
	return binary.AppendUvarint(b, uint64(m.End-m.From))
}

// ParseRecords reads a body.
func ParseRecords(body []byte) (Records, error) {
	r := wire.NewReader(body)
	m := Records{Peer: peer.ID(r.Uint16()), Start: r.Tick(), From: r.Tick()}
	m.End = m.From + r.Tick()
	m.Span = r.Rest()
	return m, r.Err()
}
