package mesh

import (
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// Receive handles one message that came direct.
func (m *Mesh) Receive(message *peer.Message) Outcome { return m.dispatch(message, peer.None) }

// dispatch handles a message that came direct, or that its sender first handed to the relay via.
func (m *Mesh) dispatch(message *peer.Message, via peer.ID) Outcome {
	p := m.player(message.From)
	if p != nil && via == peer.None {
		p.link.Received.Add(message.Data)
	}
	// A relay can write anything in another player's name, so none is believed about a player that is heard directly.
	// That player's datagrams come both ways, and it is advised to go direct.
	if p != nil && via != peer.None && p.route.HeardDirect(m.Pacer.Now) {
		p.route.Heard(via, m.Pacer.Now)
		return Accepted
	}
	kind := packet.KindOf(message.Data)
	if kind == packet.KindHello {
		if p != nil {
			p.route.Heard(via, m.Pacer.Now)
		}
		return outcomeOf(m.onHello(message.From, p, message.Data))
	}
	if p == nil || p.handshake.Nonce() == 0 {
		return Unknown
	}
	body, ok := p.link.In.Open(message.Data)
	if !ok {
		return Unknown
	}
	p.route.Heard(via, m.Pacer.Now)
	if p.link.Overworked() {
		return Accepted
	}
	if !p.trusted() && !isLastWords(p, kind, body) {
		m.turnAway(p)
		return Accepted
	}
	p.handshake.Bind()
	if !m.Match.Started {
		m.startIfConnected()
	}
	if kind == packet.KindSync {
		return outcomeOf(m.onSync(p, message.Data[0], body))
	}
	return outcomeOf(m.handle(p, message, body))
}

// isLastWords reports whether a suspect's message is still wanted. A goodbye can overtake the messages and the evidence
// that were sent before it. Records are never taken from a suspect, since this peer has voted on how many it holds.
func isLastWords(p *player, kind packet.Kind, body []byte) bool {
	channel, _ := link.ChannelOf(body)
	return p.member.Reason == membership.Left && kind == packet.KindFragment && channel != link.RecordsChannel
}

func outcomeOf(valid bool) Outcome {
	if valid {
		return Accepted
	}
	return Rejected
}

// handle passes the body of a player's rarer messages to its handler. Like each handler, it reports whether the message was valid.
func (m *Mesh) handle(p *player, message *peer.Message, body []byte) bool {
	switch packet.KindOf(message.Data) {
	case packet.KindArrival:
		return m.onArrival(body)
	case packet.KindVote:
		return m.onVote(p, body)
	case packet.KindRelay:
		return m.onRelay(p, message.Lane, body)
	case packet.KindAdvice:
		return m.onAdvice(p, body)
	case packet.KindUnpause:
		return m.onUnpause(body)
	case packet.KindFragment:
		return m.onFragment(p, body)
	case packet.KindAck:
		return p.link.ReceiveAck(body, m.Pacer.Now)
	default:
		return false
	}
}
