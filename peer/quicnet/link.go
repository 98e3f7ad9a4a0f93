package quicnet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"github.com/isotick/isotick/peer"
)

const (
	maxOutgoing = 64  // datagrams; the oldest makes way
	maxIncoming = 256 // likewise
	staleAfter  = 100 * time.Millisecond
)

// Peer says who holds an ID and where to find them.
type Peer struct {
	ID          peer.ID
	Fingerprint Fingerprint
	Addr        net.Addr // nil: the peer is never dialed, and must dial in
}

// AddPeer lets a peer connect, and starts dialing it if it has an address. It does not wait. Both ends must add each
// other, and at least one needs an address. Adding a peer again changes its address.
func (e *Endpoint) AddPeer(p Peer) error {
	if udp, ok := p.Addr.(*net.UDPAddr); ok && (udp == nil || udp.Port == 0 || udp.IP == nil || udp.IP.IsUnspecified()) {
		return fmt.Errorf("quicnet: peer %d cannot be dialed at %v; give a host and a port, or no Addr", p.ID, udp)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	l, holder := e.link(p.ID), e.holder(p.Fingerprint)
	switch {
	case e.closed:
		return ErrClosed
	case p.ID == peer.None:
		return errors.New("quicnet: Peer.ID is 0; number peers from 1")
	case p.ID == e.config.Self || p.Fingerprint == e.config.Identity.Fingerprint():
		return fmt.Errorf("quicnet: peer %d has this endpoint's own ID or key; each peer needs its own", p.ID)
	case p.Fingerprint == Fingerprint{}:
		return fmt.Errorf("quicnet: peer %d has no Fingerprint; get it from that peer's Identity", p.ID)
	case holder != nil && holder != l:
		return fmt.Errorf("quicnet: peer %d has the key of peer %d; each peer needs its own", p.ID, holder.id)
	case l != nil && holder == nil:
		return fmt.Errorf("quicnet: peer %d already has another key; call RemovePeer first", p.ID)
	case l != nil:
		l.addr, l.added = p.Addr, time.Now()
		return nil
	}
	l = &link{endpoint: e, id: p.ID, fingerprint: p.Fingerprint, life: rand.Uint64() | 1, addr: p.Addr, added: time.Now()}
	l.ctx, l.cancel = context.WithCancel(e.ctx)
	l.reliable = channel{link: l, lane: peer.Reliable, beat: 250 * time.Millisecond}
	l.bulk = channel{link: l, lane: peer.Bulk, beat: 500 * time.Millisecond}
	e.links = append(e.links, l)
	e.workers.Go(l.reliable.maintain)
	e.workers.Go(l.bulk.maintain)
	return nil
}

// RemovePeer disconnects a peer, drops what is queued to and from it, and refuses its key from now on.
func (e *Endpoint) RemovePeer(id peer.ID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if l := e.link(id); l != nil {
		l.cancel()
		e.links = slices.DeleteFunc(e.links, func(other *link) bool { return other == l })
	}
}

func (e *Endpoint) holder(f Fingerprint) *link {
	for _, l := range e.links {
		if l.fingerprint == f {
			return l
		}
	}
	return nil
}

// link is everything about one peer.
type link struct {
	endpoint    *Endpoint
	id          peer.ID
	fingerprint Fingerprint
	life        uint64
	ctx         context.Context // ends in RemovePeer or Close
	cancel      context.CancelFunc

	addr           net.Addr
	added          time.Time
	reliable, bulk channel
	outgoing       fifo[datagram]
	incoming       fifo[[]byte]
	greeting       int // accepted connections that have not said hello
	dropped        uint64
}

type datagram struct {
	data   []byte
	queued time.Time
}

func (l *link) channel(lane peer.Lane) *channel {
	if lane == peer.Bulk {
		return &l.bulk
	}
	return &l.reliable
}

func (l *link) queueDatagram(data []byte) {
	if l.outgoing.len() == maxOutgoing {
		l.outgoing.pop()
		l.dropped++
	}
	l.outgoing.push(datagram{data, time.Now()})
	if c := l.reliable.current; c != nil {
		c.hasDatagram.raise()
	}
}

func (l *link) freshDatagram(now time.Time) ([]byte, bool) {
	for l.outgoing.len() > 0 {
		if d := l.outgoing.pop(); now.Sub(d.queued) <= staleAfter {
			return d.data, true
		}
		l.dropped++
	}
	return nil, false
}

func (l *link) receive(lane peer.Lane) ([]byte, bool) {
	if lane == peer.Datagram {
		if l.incoming.len() == 0 {
			return nil, false
		}
		return l.incoming.pop(), true
	}
	ch := l.channel(lane)
	if ch.in.messages.len() == 0 {
		return nil, false
	}
	if ch.current != nil {
		ch.current.hasRoom.raise()
	}
	return ch.in.pop(), true
}

// flushing reports whether the peer may yet receive something that is queued.
func (l *link) flushing() bool {
	return !l.reliable.left && l.reliable.out.messages.len()+l.bulk.out.messages.len() > 0
}
