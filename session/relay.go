package session

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/route"
	"github.com/isotick/isotick/peer"
)

// relay sends a sealed message to a player whose direct link is in doubt.
func (d *driver) relay(r *remote, lane peer.Lane, message []byte) bool {
	via, searching := r.route.Via()
	sent := false
	for _, p := range d.players {
		if p != r && (p.id == via || searching && lane == peer.Datagram && p.route.Direct()) {
			sent = d.forward(p, lane, &route.Envelope{Origin: d.self, Target: r.id, First: p.id, Message: message}) || sent
		}
	}
	if lane == peer.Datagram || d.player(via) == nil {
		sent = d.hand(r, lane, message) || sent
	}
	return sent
}

func (d *driver) forward(next *remote, lane peer.Lane, e *route.Envelope) bool {
	if next.shake.Nonce() == 0 {
		return false
	}
	d.envelope = next.out.Seal(e.Append(append(d.envelope[:0], byte(packet.KindRelay))))
	return d.hand(next, lane, d.envelope)
}

func (d *driver) onRelay(r *remote, lane peer.Lane, body []byte) bool {
	e, err := route.ParseEnvelope(body)
	if err != nil || e.Passed == 0 && e.Origin != r.id || packet.KindOf(e.Message) == packet.KindRelay {
		return false
	}
	if e.Target == d.self {
		return d.remote(e.Origin) != nil && d.dispatch(&peer.Message{From: e.Origin, Lane: lane, Data: e.Message}, e.First)
	}
	next := d.player(e.Target)
	if next != nil {
		if via, _ := next.route.Via(); via != peer.None {
			next = d.player(via)
		}
	}
	if e.Passed++; next != nil && next != r && e.Passed <= route.Hops {
		d.forward(next, lane, &e)
	}
	return true
}

// advise tells a player that uses relays which way works. The body is the first relay, or None, as a uint16.
func (d *driver) advise(r *remote) {
	if via, due := r.route.Advice(d.now); due && r.shake.Nonce() != 0 {
		d.transmit(r, peer.Datagram, r.out, binary.LittleEndian.AppendUint16(d.message(packet.KindAdvice), uint16(via)))
	}
}

func (d *driver) onAdvice(r *remote, body []byte) bool {
	if len(body) == 2 {
		r.route.Advised(peer.ID(binary.LittleEndian.Uint16(body)), d.now)
	}
	return len(body) == 2
}
