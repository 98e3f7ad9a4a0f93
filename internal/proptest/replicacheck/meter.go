package replicacheck

import (
	"time"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// meter adds up what the network has taken for one client in the last second.
type meter struct {
	messages deque.Deque[message]
	total    int
}

type message struct {
	at   time.Time
	size int
}

// add counts a message, and returns the bytes of the second that ends with it.
func (m *meter) add(now time.Time, size int) int {
	for m.messages.Len() > 0 && now.Sub(m.messages.At(0).at) >= time.Second {
		m.total -= m.messages.PopFront().size
	}
	*m.messages.Push() = message{now, size}
	m.total += size
	return m.total
}

// measure holds to the cap all that the server sends after the handshake. The reliable lanes carry the first core, and so
// count only after that.
func (m *match[S, I]) measure(from, to peer.ID, lane peer.Lane, data []byte) netsim.Verdict {
	for _, c := range m.clients {
		if from != serverID || to != c.id || len(c.rounds) == 0 {
			continue
		}
		if lane != peer.Datagram && !c.pastFirstCore {
			continue
		}
		if total := c.add(m.net.Now(), len(data)); total > m.bytes {
			m.blame(faultf(ByteCap, c.seat, int64(m.server.Tick()), "", "the client was sent %d bytes in a second, and the cap is %d", total, m.bytes))
		}
	}
	return netsim.Deliver
}
