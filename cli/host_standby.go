package cli

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// A successor gets the match from the session, but that knows the clients only by ID. To let them in, it needs their keys too.
// So the server sends each standby the roster, on the Bulk lane and past the session:
//
//	rosterMagic, with which no packet of a session begins
//	uint64    the match's ID
//	then for each guest:
//	uint16    its ID
//	32 bytes  its fingerprint
const rosterMagic = "isotick roster 1\n"

// rosterEvery is how often a roster is repeated, for a standby that has restarted or has lost it.
const rosterEvery = time.Second

func (r roster) encode(matchID uint64) []byte {
	message := binary.LittleEndian.AppendUint64([]byte(rosterMagic), matchID)
	for id, key := range r {
		message = binary.LittleEndian.AppendUint16(message, uint16(id))
		message = append(message, key[:]...)
	}
	return message
}

func decodeRoster(body []byte) (r roster, matchID uint64, valid bool) {
	r = roster{}
	reader := wire.NewReader(body)
	matchID = reader.Uint64()
	for reader.Len() > 0 && reader.Err() == nil {
		var key quicnet.Fingerprint
		id := peer.ID(reader.Uint16())
		copy(key[:], reader.Take(len(key)))
		if id < firstGuest {
			return nil, 0, false
		}
		r[id] = key
	}
	return r, matchID, reader.Err() == nil
}

// hostTransport is a host's endpoint, which carries rosters besides the session's packets.
type hostTransport struct {
	*quicnet.Endpoint
	// others are the ticket's servers but this one.
	others []peer.ID
	// onRoster gets a roster from one of them.
	onRoster func(from peer.ID, matchID uint64, r roster)

	shared   roster
	sharedAt time.Time
}

// Receive returns the next message for the session.
func (t *hostTransport) Receive() (peer.Message, bool) {
	for {
		m, ok := t.Endpoint.Receive()
		body, isRoster := bytes.CutPrefix(m.Data, []byte(rosterMagic))
		if !ok || !isRoster || !slices.Contains(t.others, m.From) {
			return m, ok
		}
		if r, matchID, valid := decodeRoster(body); valid {
			t.onRoster(m.From, matchID, r)
		}
	}
}

// share sends the roster to the standbys, if it has changed or is due again.
func (t *hostTransport) share(now time.Time, matchID uint64, r roster) {
	if now.Sub(t.sharedAt) < rosterEvery && maps.Equal(t.shared, r) {
		return
	}
	t.shared, t.sharedAt = r, now
	for _, id := range t.others {
		if link, _ := t.Status(id); link.State == quicnet.Up {
			_ = t.Send(id, peer.Bulk, r.encode(matchID)) // a standby whose lane is busy gets the next
		}
	}
}
