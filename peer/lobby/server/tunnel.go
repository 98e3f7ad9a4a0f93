package server

import (
	"net/netip"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// The tunnel is the relay over WebSocket. It passes packets between the lobby connections of two members, and shares the quotas of
// the relay over UDP: each member's bytes count against its grant, and a member who sends holds one allocation.

// tunnel is that allocation.
type tunnel struct {
	network netip.Prefix  // against which it counts
	sentAt  time.Duration // the relay's uptime at the member's latest packet
}

// receivePacket handles a binary message. It drops a packet that cannot be passed on, as a network would.
func (s *Server) receivePacket(c *client, data []byte) *protocol.Error {
	to, payload, refusal := protocol.ParsePacket(data)
	if refusal != nil {
		return refusal
	}
	if to == peer.None {
		if c.meter.charge() {
			c.enqueue(message{data: data})
		}
		return nil
	}
	if s.options.NoWebSocketRelay {
		return protocol.Fatalf(protocol.NotAllowed, "the server has no WebSocket relay")
	}
	c.meter.waive()
	if !c.piped && !c.trusted {
		c.meter.pacePacket(len(data))
	}
	s.mu.Lock()
	forward, sender, joined := c.forward, c.member, c.opened
	if sender != nil {
		sender.tunnelTo(to, payload)
	}
	s.mu.Unlock()
	switch {
	case !joined:
		return protocol.Fatalf(protocol.Malformed, "a connection has one join, as its first message")
	case forward != nil:
		forward.passPacket(data)
	}
	return nil
}

// tunnelTo passes a packet on to another member. Server.mu must be held.
func (m *member) tunnelTo(id peer.ID, payload []byte) {
	if !m.room.state.Tunnels(m.id, id) {
		return
	}
	to := m.room.members[id]
	if m.grant == nil || to.grant == nil || !m.grant.useTunnel() {
		return
	}
	packet := protocol.AppendPacket(nil, m.id, payload)
	if m.chargeTunnel(len(packet)) && to.chargeTunnel(len(packet)) {
		to.client.enqueue(message{data: packet, packet: true})
	}
}

// chargeTunnel reports whether a packet is within a member's rate. A dedicated server has none, since each of its clients has.
func (m *member) chargeTunnel(size int) bool {
	return m.id == protocol.WorkerID || m.grant.charge(size)
}

// useTunnel takes the member's allocation for the tunnel, unless it has one, and reports whether the member may send.
func (g *grant) useTunnel() bool {
	r := g.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tunnels[g] == nil {
		if r.stopping || !r.makeRoom(g, g.network) {
			return false
		}
		r.tunnels[g] = &tunnel{network: g.network}
		r.countHeld(g.network, 1)
		r.metrics.tunnels.Inc()
	}
	r.tunnels[g].sentAt = r.uptime()
	return true
}

// hasTunnel reports whether the member has lately sent through the tunnel.
func (g *grant) hasTunnel() bool {
	if g == nil {
		return false
	}
	g.relay.mu.Lock()
	defer g.relay.mu.Unlock()
	return g.relay.tunnels[g] != nil
}

// releaseTunnel frees the member's allocation for the tunnel, if it has one. relay.mu must be held.
func (g *grant) releaseTunnel() {
	r := g.relay
	if t := r.tunnels[g]; t != nil {
		delete(r.tunnels, g)
		r.countHeld(t.network, -1)
		r.metrics.tunnels.Dec()
	}
}
