package spectate

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// MaxWaits is the most waits that one Status names. It is more than the players of any mesh can cause.
const MaxWaits = 64

// Status is a source's sign of life, and says why its feed stands still if it does. It is a datagram, so that it gets
// through a link that a snapshot has filled.
//
//	byte           Held
//	uint16, byte   for each wait: the peer and the cause
type Status struct {
	// Held says that the source has a reason to send no ticks or to admit nobody, so that the follower's deadlines wait.
	Held  bool
	Waits []status.Wait
}

// Append appends the encoding.
func (s *Status) Append(b []byte) []byte {
	b = append(b, wire.Flag(s.Held, 1))
	for _, w := range s.Waits {
		b = binary.LittleEndian.AppendUint16(b, uint16(w.Peer))
		b = append(b, byte(w.Cause))
	}
	return b
}

// ParseStatus reads what Append wrote.
func ParseStatus(body []byte) (Status, error) {
	r := wire.NewReader(body)
	s := Status{Held: r.Count(1) == 1}
	for r.Len() > 0 && len(s.Waits) < MaxWaits {
		w := status.Wait{Peer: peer.ID(r.Uint16()), Cause: status.Cause(r.Count(int(status.LastCause)))}
		s.Waits = append(s.Waits, w)
	}
	return s, r.Finish()
}
