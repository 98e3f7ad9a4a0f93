package cli

import (
	"context"
	"errors"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// networkKind says what carries a demo's packets.
type networkKind string

const (
	quicNetwork    networkKind = "quic"
	virtualNetwork networkKind = "virtual"
)

// mostOverQUIC is the most players that get QUIC by default. One machine runs both ends of every connection, and their
// heartbeats keep real time. So a crowd's connections fail on a machine that is small or busy, where the virtual network
// only slows down.
const mostOverQUIC = 32

func (*networkKind) Type() string { return "kind" }

func (k *networkKind) String() string { return string(*k) }

func (k *networkKind) Set(text string) error {
	if networkKind(text) != quicNetwork && networkKind(text) != virtualNetwork {
		return errors.New("write quic or virtual")
	}
	*k = networkKind(text)
	return nil
}

func defaultNetwork(players int) networkKind {
	if players > mostOverQUIC {
		return virtualNetwork
	}
	return quicNetwork
}

func (k networkKind) phrase() string {
	if k == virtualNetwork {
		return "a virtual network"
	}
	return "QUIC on loopback"
}

// demoNetwork connects the peers of a demo, which are numbered from 1.
type demoNetwork interface {
	transport(id peer.ID) peer.Transport
	// pass lets some of the peers' time go by.
	pass(elapsed time.Duration)
	// measure returns the ping of a peer's link, and the bytes that it has sent on the wire, or 0 if there is no wire.
	measure(from peer.ID, to session.PeerStats) (ping session.Measured[time.Duration], wireBytes uint64)
	close()
}

func (p demoPlan) connect(ctx context.Context) (demoNetwork, error) {
	switch {
	case p.network == virtualNetwork:
		return simulated{netsim.New(p.link.Seed, netsim.Link{Latency: p.link.Latency, Jitter: p.link.Jitter, Loss: p.link.Loss})}, nil
	case p.mode.hasServer():
		return connectLoopback(ctx, p.peers(), loopback.star, p.link, connectTimeout)
	}
	return connectLoopback(ctx, p.peers(), loopback.mesh, p.link, connectTimeout)
}

func (l loopback) transport(id peer.ID) peer.Transport { return l[id-1] }

func (l loopback) pass(time.Duration) {}

// measure uses the transport's ping, because the session's own includes the wait for the next frame.
func (l loopback) measure(from peer.ID, to session.PeerStats) (session.Measured[time.Duration], uint64) {
	link, added := l[from-1].Status(to.Peer)
	return session.Measured[time.Duration]{Value: link.RoundTrip, Known: added}, link.Sent.Bytes
}

// simulated is a virtual network that follows the peers' clock.
type simulated struct{ *netsim.Network }

func (s simulated) transport(id peer.ID) peer.Transport { return s.Endpoint(id) }

func (s simulated) pass(elapsed time.Duration) { s.Advance(elapsed) }

func (s simulated) measure(_ peer.ID, to session.PeerStats) (session.Measured[time.Duration], uint64) {
	return to.RoundTrip, 0
}

func (s simulated) close() {}
