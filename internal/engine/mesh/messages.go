package mesh

import (
	"github.com/isotick/isotick/internal/engine/arrival"
	"github.com/isotick/isotick/internal/engine/chat"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// onFragment takes a fragment of records, of a game's messages, or of the evidence of a resync.
func (m *Mesh) onFragment(p *player, body []byte) bool {
	channel, _ := link.ChannelOf(body)
	switch channel {
	case link.RecordsChannel:
		return m.onRecordsFragment(p, body)
	case link.ChatChannel:
		return chat.Receive(p.link, body, m.Status)
	default:
		return p.link.ReceiveFragment(body, m.Resync.MessageLimit(), func(message []byte) bool {
			valid := m.Resync.Receive(p.member, message)
			p.sentNonsense = p.sentNonsense || !valid
			return valid
		})
	}
}

// Announce tells the other players of a joiner that this peer feeds.
func (m *Mesh) Announce(a arrival.Announcement) {
	for p := range m.trusted() {
		p.link.Send(peer.Datagram, a.Append(m.Port.Begin(packet.KindArrival)))
	}
}

func (m *Mesh) onArrival(body []byte) bool {
	a, err := arrival.ParseAnnouncement(body)
	if err != nil {
		return false
	}
	m.Host.Arriving(a)
	return true
}
