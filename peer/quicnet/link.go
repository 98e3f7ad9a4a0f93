package quicnet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/peer"
)

const (
	maxOutgoing = 64  // datagrams; a full queue drops its oldest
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
// other, and at least one needs an address. Adding a peer again changes its address. A stranger that is added
// is a stranger no more.
func (e *Endpoint) AddPeer(p Peer) error {
	if udp, ok := p.Addr.(*net.UDPAddr); ok && !dialable(udp) {
		return fmt.Errorf("quicnet: peer %d cannot be dialed at %v; give a host and a port, or no Addr", p.ID, udp)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	l := e.byID[p.ID]
	owner := e.byKey[p.Fingerprint]
	switch {
	case e.closed:
		return ErrClosed
	case p.ID == peer.None:
		return errors.New("quicnet: Peer.ID is 0; number peers from 1")
	case p.ID == e.config.Self || p.Fingerprint == e.config.Identity.Fingerprint():
		return fmt.Errorf("quicnet: peer %d has this endpoint's own ID or key; each peer needs its own", p.ID)
	case p.Fingerprint == Fingerprint{}:
		return fmt.Errorf("quicnet: peer %d has no Fingerprint; get it from that peer's Identity", p.ID)
	case owner != nil && owner != l:
		return fmt.Errorf("quicnet: peer %d has the key of peer %d; each peer needs its own", p.ID, owner.id)
	case l != nil && owner == nil:
		return fmt.Errorf("quicnet: peer %d already has another key; call RemovePeer first", p.ID)
	case l == nil:
		l = e.addLink(p.ID, p.Fingerprint)
	}
	e.strangers.forget(e.strangers.ids[p.Fingerprint])
	e.strangers.forget(p.ID)
	l.endVisit()
	l.addr, l.added = p.Addr, time.Now()
	if l.addr != nil && !l.maintained {
		l.maintained = true
		e.workers.Go(l.reliable.maintain)
		e.workers.Go(l.bulk.maintain)
	}
	return nil
}

func (e *Endpoint) addLink(id peer.ID, f Fingerprint) *link {
	l := &link{endpoint: e, id: id, fingerprint: f, incarnation: rand.Uint64() | 1}
	l.ctx, l.cancel = context.WithCancel(e.ctx)
	l.reliable = channel{link: l, lane: peer.Reliable, keepAlive: 250 * time.Millisecond}
	l.bulk = channel{link: l, lane: peer.Bulk, keepAlive: 500 * time.Millisecond}
	e.byID[id] = l
	e.byKey[f] = l
	return l
}

func dialable(addr *net.UDPAddr) bool {
	if addr == nil || addr.IP == nil {
		return false
	}
	return addr.Port != 0 && !addr.IP.IsUnspecified()
}

// RemovePeer disconnects a peer, drops what is queued to and from it, and refuses its key from now on. To an endpoint
// that is open, the key is a stranger's again, and the ID is free.
func (e *Endpoint) RemovePeer(id peer.ID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.strangers.forget(id)
	if l := e.byID[id]; l != nil {
		e.removeLink(l)
	}
}

func (e *Endpoint) removeLink(l *link) {
	l.cancel()
	l.endVisit()
	l.removed = true
	delete(e.byID, l.id)
	delete(e.byKey, l.fingerprint)
	for range e.line.Len() {
		if other := e.line.PopFront(); other != l {
			*e.line.Push() = other
		}
	}
}

// link is everything about one peer.
type link struct {
	endpoint    *Endpoint
	id          peer.ID
	fingerprint Fingerprint
	incarnation uint64          // this end's; see wire.go
	ctx         context.Context // ends in RemovePeer or Close
	cancel      context.CancelFunc

	addr           net.Addr
	added          time.Time
	reliable, bulk channel
	outgoing       deque.Deque[datagram]
	incoming       deque.Deque[[]byte]
	stranger       *visit // nil for a peer that was added
	maintained     bool   // goroutines dial it whenever it is down
	removed        bool
	ready          bool      // it is in the endpoint's line
	turn           peer.Lane // the lane that Receive served last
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

// queueDatagram copies data into the buffer that its slot of the queue already has.
func (l *link) queueDatagram(data []byte) {
	if l.outgoing.Len() == maxOutgoing {
		l.outgoing.DropFront(1)
		l.dropped++
	}
	d := l.outgoing.Push()
	d.data = append(d.data[:0], data...)
	d.queued = time.Now()
	if c := l.reliable.current; c != nil {
		c.hasDatagram.raise()
	}
}

// freshDatagram takes the first datagram that is not stale, and leaves the spare buffer in its slot. If there is none, it
// returns the spare buffer.
func (l *link) freshDatagram(now time.Time, spare []byte) ([]byte, bool) {
	for l.outgoing.Len() > 0 {
		d := l.outgoing.At(0)
		l.outgoing.DropFront(1)
		if now.Sub(d.queued) <= staleAfter {
			data := d.data
			d.data = spare
			return data, true
		}
		l.dropped++
	}
	return spare, false
}

// joinLine puts the link at the end of the line for Receive, if it has a message and is not in the line.
func (l *link) joinLine() {
	hasMessage := l.incoming.Len()+l.reliable.in.messages.Len()+l.bulk.in.messages.Len() > 0
	if hasMessage && !l.ready && !l.removed {
		l.ready = true
		*l.endpoint.line.Push() = l
	}
}

// receive takes a message from the next lane that has one. A link in the line always has one.
func (l *link) receive() peer.Message {
	for {
		l.turn = (l.turn + 1) % (peer.Bulk + 1)
		if data, ok := l.take(l.turn); ok {
			return peer.Message{From: l.id, Lane: l.turn, Data: data}
		}
	}
}

func (l *link) take(lane peer.Lane) ([]byte, bool) {
	if lane == peer.Datagram {
		if l.incoming.Len() == 0 {
			return nil, false
		}
		return l.incoming.PopFront(), true
	}
	ch := l.channel(lane)
	if ch.in.messages.Len() == 0 {
		return nil, false
	}
	if ch.current != nil {
		ch.current.hasRoom.raise()
	}
	return ch.in.pop(), true
}
