package netsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/internal/sendcheck"
)

// Network is a set of endpoints, the links between them, and a clock.
type Network struct {
	seed      uint64
	link      Link // for paths not used yet
	start     time.Time
	now       time.Duration // since start
	endpoints []*Endpoint   // by ID
	filter    func(from, to peer.ID, lane peer.Lane, data []byte) Verdict
	buffers   pool
}

// New returns a network in which every link is l.
func New(seed uint64, l Link) *Network {
	return &Network{seed: seed, link: l, start: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
}

// Now returns the virtual time.
func (n *Network) Now() time.Time { return n.start.Add(n.now) }

// Advance moves the clock forward by d. It never moves back.
func (n *Network) Advance(d time.Duration) { n.now += max(d, 0) }

// Endpoint returns the transport of a peer, the same one on each call.
func (n *Network) Endpoint(id peer.ID) *Endpoint {
	i, found := slices.BinarySearchFunc(n.endpoints, id, func(e *Endpoint, id peer.ID) int { return cmp.Compare(e.id, id) })
	if !found {
		n.endpoints = slices.Insert(n.endpoints, i, &Endpoint{net: n, id: id})
	}
	return n.endpoints[i]
}

// SetLink changes one direction. Messages on their way keep their arrival times.
func (n *Network) SetLink(from, to peer.ID, l Link) { n.path(from, to).setLink(l) }

// SetAll changes every link, present and future. Cuts stay.
func (n *Network) SetAll(l Link) {
	n.link = l
	for _, e := range n.endpoints {
		for _, p := range e.out {
			p.setLink(l)
		}
	}
}

// Cut breaks one direction. Datagrams that have not arrived are lost, and reliable messages wait for [Network.Heal].
func (n *Network) Cut(from, to peer.ID) { n.path(from, to).setCut(true) }

// Heal undoes [Network.Cut].
func (n *Network) Heal(from, to peer.ID) { n.path(from, to).setCut(false) }

// Reset re-makes the link between a and b: the reliable messages that neither has received yet are lost.
func (n *Network) Reset(a, b peer.ID) {
	n.path(a, b).clear(peer.Reliable)
	n.path(b, a).clear(peer.Reliable)
}

// Restart acts as if the peer's process died and came back: every unreceived message to or from it is lost.
func (n *Network) Restart(id peer.ID) {
	e := n.Endpoint(id)
	for _, p := range e.in {
		p.clear(peer.Datagram)
	}
	for _, p := range e.out {
		p.clear(peer.Datagram)
	}
}

// Filter has f judge each message as it is sent, before the link does. Nil removes the filter.
// The data is the network's own copy: f may change its bytes, and must not keep it.
func (n *Network) Filter(f func(from, to peer.ID, lane peer.Lane, data []byte) Verdict) { n.filter = f }

// Traffic returns what one peer has sent to another so far, on the given lanes or, with none, on all.
func (n *Network) Traffic(from, to peer.ID, lanes ...peer.Lane) Traffic {
	var sum Traffic
	for lane, t := range n.path(from, to).traffic {
		if len(lanes) == 0 || slices.Contains(lanes, peer.Lane(lane)) {
			sum.Messages += t.Messages
			sum.Bytes += t.Bytes
		}
	}
	return sum
}

func (n *Network) path(from, to peer.ID) *path { return n.Endpoint(from).pathTo(to) }

// Endpoint is one peer's [peer.Transport].
type Endpoint struct {
	net     *Network
	id      peer.ID
	in, out []*path
	lent    []byte // the last message received, which the caller may use until the next Receive
}

var _ peer.Transport = (*Endpoint)(nil)

// Self returns the local peer.
func (e *Endpoint) Self() peer.ID { return e.id }

// Send queues one message. The receiver's endpoint need not have been asked for yet.
func (e *Endpoint) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if err := sendcheck.Check(e.id, to, lane, len(data)); err != nil {
		return fmt.Errorf("netsim: %w", err)
	}
	return e.pathTo(to).send(lane, data)
}

// Receive returns the waiting message that arrived first.
func (e *Endpoint) Receive() (peer.Message, bool) {
	var from *path
	var lane peer.Lane
	first := e.net.now + 1
	for _, p := range e.in {
		for l := range p.lanes {
			if arrives := p.lanes[l].nextArrival(); arrives < first {
				from, lane = p, peer.Lane(l)
				first = arrives
			}
		}
	}
	if from == nil {
		return peer.Message{}, false
	}
	e.net.buffers.put(e.lent)
	e.lent = from.lanes[lane].pop()
	return peer.Message{From: from.from, Lane: lane, Data: e.lent[:len(e.lent):len(e.lent)]}, true
}

func (e *Endpoint) pathTo(to peer.ID) *path {
	for _, p := range e.out {
		if p.to == to {
			return p
		}
	}
	p := newPath(e.net, e.id, to)
	e.out = append(e.out, p)
	receiver := e.net.Endpoint(to)
	receiver.in = append(receiver.in, p)
	return p
}
