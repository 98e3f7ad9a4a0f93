// Package link is a session's connection to one other session. A link seals and opens messages, measures the path, watches
// for signs of life and carries reliable channels. It knows nothing of the game, nor of whether the other session plays.
package link

import (
	"time"

	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// Port is a session's end of all its links: the transport, and the names under which the session speaks.
type Port struct {
	Transport peer.Transport // nil if every seat is local
	Self      peer.ID
	// Nonce tells this session from the peer's earlier ones. It is 0 before the first Update.
	Nonce    uint64
	MatchKey packet.Key
	Terms    handshake.Terms
	// TermsKey is shared by the sessions whose terms are equal. It seals what is sent with no handshake before it.
	TermsKey packet.Key
	// Resumed says that the match began from a saved game.
	Resumed bool
	// Updates counts the Updates so far.
	Updates int64
	// Window is the most ticks that this session predicts.
	Window uint8

	buffer []byte
}

// NewPort returns a port for a session that has no nonce yet.
func NewPort(transport peer.Transport, self peer.ID, matchID uint64, terms handshake.Terms, window uint8) *Port {
	p := &Port{Transport: transport, Self: self, MatchKey: packet.MatchKey(matchID), Window: window}
	p.SetTerms(terms)
	return p
}

// SetTerms sets Terms and TermsKey.
func (p *Port) SetTerms(terms handshake.Terms) {
	p.Terms = terms
	p.TermsKey = p.MatchKey.Link(terms.Hash(), 0)
}

// TermsToFollow returns the terms under which this session could follow the sender of a hello. They are its own, unless
// the match began from a saved game. A snapshot then brings all that the saved game decided, and who got which seat.
func (p *Port) TermsToFollow(h *handshake.Hello) handshake.Terms {
	terms := p.Terms
	switch {
	case !h.Resumed || terms.Rules.NoResume:
	case p.Resumed:
		terms.Seating = h.Terms.Seating
	default:
		terms = terms.WithOrigin(&h.Terms)
	}
	return terms
}

// InitNonce makes the nonce from the time of the first Update. The core has no source of chance and needs none, since a restarted
// peer starts at another time. Nonces are odd, so none is 0.
func (p *Port) InitNonce(now time.Time) { p.Nonce = uint64(now.UnixNano())<<1 | 1 }

// RenewNonce takes a new nonce, under which this session is a stranger to the others.
func (p *Port) RenewNonce() { p.Nonce += 2 }

// Buffer returns an empty slice in which to build a message. The slice is good until the next message is begun.
func (p *Port) Buffer() []byte { return p.buffer[:0] }

// Begin starts a message in the buffer.
func (p *Port) Begin(kind packet.Kind) []byte { return append(p.buffer[:0], byte(kind)) }

// Link returns a new link to a peer. Until its keys are set it carries only hellos.
func (p *Port) Link(id peer.ID) *Link { return &Link{Peer: id, port: p} }
