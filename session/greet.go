package session

import (
	"fmt"

	"github.com/isotick/isotick/internal/handshake"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// greet repeats the hellos until the match starts. To a peer that has started, they also show that this one is alive.
func (d *driver) greet() {
	if d.start(); d.started {
		return
	}
	for _, r := range d.players {
		if r.shake.Due(d.now) {
			d.sendHello(r, peer.Datagram, r.shake.Nonce(), false)
		}
	}
}

// start begins the match once every player has accepted this session or been given up on.
func (d *driver) start() {
	for _, r := range d.players {
		if !r.shake.Bound() {
			return
		}
	}
	d.started = true
	for _, r := range d.players {
		r.watch.Answer()
	}
	d.notify(Notice{Kind: Started, Tick: kernel.Tick(d.head.Tick)})
}

func (d *driver) sendHello(r *remote, lane peer.Lane, echo uint64, satisfied bool) {
	h := handshake.Hello{
		Nonce: d.nonce, Echo: echo, Satisfied: satisfied, Late: r.late && echo != 0,
		Window: uint8(d.policy.Window), Terms: d.terms,
	}
	d.transmit(r, lane, d.key, h.Append(d.message(packet.KindHello)))
}

func (d *driver) onHello(from peer.ID, r *remote, data []byte) bool {
	body, ok := d.key.Open(data)
	if !ok {
		if r != nil && d.ended && len(data) > packet.Overhead {
			d.suspect(r, membership.Left) // it is in the next match already
		}
		return false
	}
	h, err := handshake.Parse(body)
	if err != nil {
		return false
	}
	if r == nil {
		// It may think that it plays here. The terms will tell it otherwise.
		if !h.Satisfied && from != d.self {
			d.sendHello(&remote{id: from}, peer.Datagram, 0, true)
		}
		return false
	}
	if difference := d.terms.Differ(&h.Terms); difference != "" {
		return d.mismatch(r, &h, difference)
	}
	outcome := r.shake.Receive(&h, d.nonce)
	switch outcome {
	case handshake.Stale:
		return false
	case handshake.Stranger:
		d.sendHello(r, peer.Datagram, 0, false)
		return true
	case handshake.First, handshake.Replaced:
		if r.late = d.started || r.gone != 0; r.late {
			d.suspect(r, membership.Restarted)
		}
		r.window = h.Window
		r.out, r.in = d.key.Link(d.nonce, h.Nonce), d.key.Link(h.Nonce, d.nonce)
	case handshake.Same:
	}
	if h.Echo == d.nonce {
		if r.watch.Answer(); h.Late && !d.started {
			d.fail(&detailed{ErrRemoved, fmt.Sprintf("peer %d has begun the match without this session", r.id)})
		}
	}
	if !h.Satisfied {
		d.sendHello(r, peer.Datagram, h.Nonce, r.shake.Bound())
	}
	return true
}

func (d *driver) mismatch(r *remote, h *handshake.Hello, difference string) bool {
	if d.started || r.gone != 0 { // a newcomer's mistake does not end a running match
		if !h.Satisfied {
			d.sendHello(r, peer.Datagram, 0, true)
		}
		return false
	}
	// There will be no repeats, and everyone should learn the cause rather than time out.
	for _, other := range d.players {
		d.sendHello(other, peer.Reliable, 0, true)
	}
	d.fail(&detailed{ErrMismatch, fmt.Sprintf("peer %d %s", r.id, difference)})
	return true
}
