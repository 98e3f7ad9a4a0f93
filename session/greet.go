package session

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/handshake"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// greet repeats the hellos until the match starts. To a peer that has started, they also show that this one is alive.
func (d *driver) greet(chores bool) {
	if d.start(); d.started {
		return
	}
	for _, r := range d.players {
		if r.shake.Due(d.now) {
			r.watch.Ask()
			d.sendHello(r, peer.Datagram, handshake.Hello{Echo: r.shake.Nonce()})
		}
	}
	// The match may be going on among latecomers alone, of whom Config.Owners knows nothing.
	for _, id := range d.sources {
		if chores && id != d.self && d.remote(id) == nil {
			d.sendHello(&remote{id: id}, peer.Datagram, handshake.Hello{})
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
	for _, r := range d.players {
		r.watch.Answer()
	}
	d.local.terms.Nonce = d.nonce
	d.begun()
}

func (d *driver) sendHello(r *remote, lane peer.Lane, h handshake.Hello) {
	h.Nonce, h.Depth, h.Window, h.Terms = d.nonce, d.depth(), uint8(d.policy.Window), d.terms
	h.Oldest = d.history.Oldest()
	if h.Age = uint32(d.now.Milliseconds()); d.follower != nil && !d.follower.served {
		h.Echo = 0 // it makes no offer, since it has nothing to give and its nonce is about to change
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
	if err != nil || from == d.self {
		return false
	}
	if d.toldLate(from, r, &h) {
		// Some may have accepted this session as a player from the start, so it comes in under another name.
		d.nonce += 2
		d.beginFollowing(d.local.Seats)
		return true
	}
	if d.follower != nil {
		d.onAnswer(from, &h)
	} else if r != nil && !d.started && h.Depth > 0 {
		d.suspect(r, membership.Restarted) // another player has told it that it is late
	}
	// A session that has played needs no handshake. Its nonce may come again from a process whose clock began as its own did.
	if r != nil && r.gone == 0 && h.Depth == 0 && (!d.started || h.Nonce == r.shake.Nonce() && !r.hasSpoken()) {
		return d.shakeHands(r, &h)
	}
	// Anyone else gets the terms and leaves no trace, so a newcomer's mistake cannot end a match.
	if !h.Satisfied {
		if r == nil {
			r = &remote{id: from}
		}
		d.sendHello(r, peer.Datagram, handshake.Hello{Echo: h.Nonce, Satisfied: true, Late: d.follower == nil && (d.started || r.gone != 0)})
	}
	return true
}

// toldLate reports whether a hello says that the match is running without this session.
func (d *driver) toldLate(from peer.ID, r *remote, h *handshake.Hello) bool {
	return h.Late && h.Echo == d.nonce && !d.started && d.follower == nil && (r != nil || slices.Contains(d.sources, from)) && h.Terms == d.terms
}

func (d *driver) shakeHands(r *remote, h *handshake.Hello) bool {
	if difference := d.terms.Differ(&h.Terms); difference != "" {
		if d.started {
			return false
		}
		// There will be no repeats, and everyone should learn the cause rather than time out.
		for _, other := range d.players {
			d.sendHello(other, peer.Reliable, handshake.Hello{Satisfied: true})
		}
		d.fail(&detailed{ErrMismatch, fmt.Sprintf("peer %d %s", r.id, difference)})
		return true
	}
	switch r.shake.Receive(h, d.nonce) {
	case handshake.Stale:
		return false
	case handshake.Stranger:
		d.sendHello(r, peer.Datagram, handshake.Hello{})
		return true
	case handshake.First, handshake.Replaced:
		r.member.terms.Nonce, r.member.terms.Window = h.Nonce, h.Window
		d.deriveKeys(r)
	case handshake.Same:
	}
	if h.Echo == d.nonce {
		r.watch.Answer()
	}
	if !h.Satisfied {
		d.sendHello(r, peer.Datagram, handshake.Hello{Echo: h.Nonce, Satisfied: r.shake.Bound()})
	}
	return true
}

// begun notes that the first state is here, or a new one that a follower has skipped to.
func (d *driver) begun() {
	if !d.started || d.game.RecordingHeld() {
		d.startRecording()
	}
	d.started = true
	d.notify(Notice{Kind: Started, Tick: kernel.Tick(d.head.Tick)})
}
