package mesh

import (
	"encoding/binary"
	"time"

	"github.com/isotick/isotick/internal/netcode/forward"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// relayLull is the longest gap in an exchange between two players, at the end of a match or in a resync.
const relayLull = 2 * time.Second

// Needed reports whether this peer has lately relayed for other players.
func (m *Mesh) Needed() bool { return m.Pacer.Awake < m.relayingUntil }

// detour carries a player's messages through the other players while its direct link is in doubt.
type detour struct {
	mesh *Mesh
	to   *player
}

// followRoute makes a player's link take the route that has just been chosen.
func (m *Mesh) followRoute(p *player) {
	switch {
	case p.route.Direct():
		p.link.Detour = nil
	case p.link.Detour == nil:
		p.link.Detour = &detour{mesh: m, to: p}
	}
}

// Carry sends a message through the chosen relay. During a search it floods datagrams through every player too. Datagrams
// also go direct, so that the receiver notices when that works again.
func (d *detour) Carry(lane peer.Lane, sealed []byte) bool {
	m := d.mesh
	via, searching := d.to.route.Via()
	flooding := searching && lane == peer.Datagram
	sent := false
	for relay := range m.trusted() {
		chosen := relay.id() == via || flooding && relay.route.Direct()
		if relay == d.to || !chosen {
			continue
		}
		envelope := forward.Envelope{Origin: m.Port.Self, Target: d.to.id(), First: relay.id(), Message: sealed}
		sent = m.forward(relay, lane, &envelope) || sent
	}
	if lane == peer.Datagram || m.trustedPlayer(via) == nil {
		sent = d.to.link.SendDirect(lane, sealed) || sent
	}
	return sent
}

func (m *Mesh) forward(next *player, lane peer.Lane, e *forward.Envelope) bool {
	if next.handshake.Nonce() == 0 {
		return false
	}
	m.envelope = append(m.envelope[:0], byte(packet.KindRelay))
	m.envelope = next.link.Out.Seal(e.Append(m.envelope))
	return next.link.SendDirect(lane, m.envelope)
}

func (m *Mesh) onRelay(from *player, lane peer.Lane, body []byte) bool {
	e, err := forward.ParseEnvelope(body)
	if err != nil {
		return false
	}
	forged := e.Passed == 0 && e.Origin != from.id()
	nested := packet.KindOf(e.Message) == packet.KindRelay
	if forged || nested {
		return false
	}
	if e.Target == m.Port.Self {
		message := peer.Message{From: e.Origin, Lane: lane, Data: e.Message}
		return m.player(e.Origin) != nil && m.dispatch(&message, e.First) == Accepted
	}
	e.Passed++
	next := m.nextHop(e.Target)
	if next != nil && next != from && e.Passed <= forward.Hops {
		m.forward(next, lane, &e)
		// Datagrams also come here during a search. The other lanes do only once this peer is the chosen relay.
		if lane != peer.Datagram {
			m.relayingUntil = m.Pacer.Awake + relayLull
		}
	}
	return true
}

// nextHop returns the player to which a message for a target is handed, or nil.
func (m *Mesh) nextHop(target peer.ID) *player {
	p := m.trustedPlayer(target)
	if p == nil {
		return nil
	}
	if via, _ := p.route.Via(); via != peer.None {
		return m.trustedPlayer(via)
	}
	return p
}

// advise tells a player that uses relays which route works. The body is the first relay, or None, as a uint16.
func (m *Mesh) advise(p *player) {
	via, due := p.route.Advice(m.Pacer.Now)
	if due && p.handshake.Nonce() != 0 {
		message := binary.LittleEndian.AppendUint16(m.Port.Begin(packet.KindAdvice), uint16(via))
		p.link.Send(peer.Datagram, message)
	}
}

func (m *Mesh) onAdvice(p *player, body []byte) bool {
	if len(body) != 2 {
		return false
	}
	p.route.Advised(peer.ID(binary.LittleEndian.Uint16(body)), m.Pacer.Now)
	m.followRoute(p)
	return true
}
