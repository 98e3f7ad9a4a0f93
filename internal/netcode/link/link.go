package link

import (
	"time"

	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/netcode/reliable"
	"github.com/isotick/isotick/peer"
)

// Link is the connection to one other session.
type Link struct {
	Peer    peer.ID
	Out, In packet.Key
	Meter   Meter
	Watch   Watch
	// Detour carries the link's messages while the direct path is in doubt, and is nil otherwise.
	Detour Detour

	// Records carries the inputs that do not fit in a datagram, and Chat the game's messages. Bulk carries what is large and
	// can wait.
	Records, Chat, Bulk reliable.Channel
	// RecordsWait says that messages have come on Records which the next Update must Deliver.
	RecordsWait bool

	Sent, Received Traffic
	SendFailures   int64

	port *Port
	work work
}

// Detour is another way to a peer.
type Detour interface {
	// Carry sends a sealed message, and reports whether the transport took it.
	Carry(lane peer.Lane, sealed []byte) bool
}

// Traffic counts messages and their payload.
type Traffic struct{ Messages, Bytes int64 }

// Add counts one message.
func (t *Traffic) Add(message []byte) {
	t.Messages++
	t.Bytes += int64(len(message))
}

// SetKeys derives the keys of both directions from a base key and a name for each session.
func (l *Link) SetKeys(base packet.Key, own, other uint64) {
	l.Out = base.Link(own, other)
	l.In = base.Link(other, own)
}

// RoundTrip returns the smoothed round trip, or 0 if it has not been measured.
func (l *Link) RoundTrip() time.Duration {
	roundTrip, _ := l.Meter.RoundTrip()
	return roundTrip
}

// Send seals and sends a message that was built in the port's buffer, and reports whether the transport took it.
func (l *Link) Send(lane peer.Lane, message []byte) bool { return l.SendUnder(l.Out, lane, message) }

// SendUnder is Send under another key than the link's own.
func (l *Link) SendUnder(key packet.Key, lane peer.Lane, message []byte) bool {
	sealed := key.Seal(message)
	l.port.buffer = sealed
	if l.Detour != nil {
		return l.Detour.Carry(lane, sealed)
	}
	return l.SendDirect(lane, sealed)
}

// SendDirect gives a sealed message to the transport, and reports whether the transport took it.
func (l *Link) SendDirect(lane peer.Lane, sealed []byte) bool {
	if l.port.Transport.Send(l.Peer, lane, sealed) != nil {
		l.SendFailures++
		return false
	}
	l.Sent.Add(sealed)
	return true
}

// SendHello fills in who this session is, and sends a hello.
func (l *Link) SendHello(lane peer.Lane, h handshake.Hello, now time.Duration) {
	h.Nonce = l.port.Nonce
	h.Window = l.port.Window
	h.Terms = l.port.Terms
	h.Resumed = l.port.Resumed
	h.Age = uint32(now.Milliseconds())
	l.SendUnder(l.port.MatchKey, lane, h.Append(l.port.Begin(packet.KindHello)))
}
