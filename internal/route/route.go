// Package route finds a way to a peer whose direct link is broken.
//
// A sender that gets no answers floods its datagrams through every other player. The receiver tells it which of them came,
// and it keeps to that way. Its datagrams also go direct, so the receiver can tell it when that works again.
package route

import (
	"encoding/binary"
	"time"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

const (
	// patience is how long, beyond the round trip, an answer may take before the search begins.
	patience = 300 * time.Millisecond
	// fresh is how long a way counts as working after a message came by it.
	fresh = 300 * time.Millisecond
	// Hops is the most relays that one message passes.
	Hops = 4
)

// State is the way to one peer, and what is known of its way here. The zero value is direct.
type State struct {
	via                  peer.ID
	searching            bool
	settledAt, doubtedAt time.Duration

	directUntil, bestUntil time.Duration
	best                   peer.ID
	relayed                bool // since the last advice
}

// Direct reports whether messages take the direct link alone.
func (s *State) Direct() bool { return s.via == peer.None && !s.searching }

// Via returns the first relay or None, and whether to flood.
func (s *State) Via() (relay peer.ID, searching bool) { return s.via, s.searching }

// Judge begins a search, or ends one that has brought answers and no advice, which means that they came direct.
func (s *State) Judge(unanswered, rtt, now time.Duration) {
	if min(unanswered, now-s.settledAt) > patience+rtt {
		s.searching, s.doubtedAt = true, now
	} else if s.searching && now-s.doubtedAt > 4*(patience+rtt) {
		s.Advised(peer.None, now)
	}
}

// Advised takes the peer's word on the way by which it hears this one.
func (s *State) Advised(via peer.ID, now time.Duration) {
	s.via, s.searching, s.settledAt = via, false, now
}

// Heard notes a message that the peer first handed to via, or with None sent direct.
func (s *State) Heard(via peer.ID, now time.Duration) {
	if via == peer.None {
		s.directUntil = now + fresh
	} else if s.relayed = true; via == s.best || now >= s.bestUntil {
		s.best, s.bestUntil = via, now+fresh
	}
}

// Advice returns what to tell a peer that has been using relays.
func (s *State) Advice(now time.Duration) (via peer.ID, due bool) {
	if due, s.relayed = s.relayed, false; now < s.directUntil {
		return peer.None, due
	}
	return s.best, due
}

// Envelope carries a sealed message through other players.
//
//	3 uint16   Origin, Target, First
//	byte       Passed
//	...        the message
type Envelope struct {
	Origin, Target peer.ID
	First          peer.ID // the relay that the origin chose
	Passed         uint8   // relays so far
	Message        []byte
}

// Append appends the encoding.
func (e *Envelope) Append(b []byte) []byte {
	for _, id := range [...]peer.ID{e.Origin, e.Target, e.First} {
		b = binary.LittleEndian.AppendUint16(b, uint16(id))
	}
	return append(append(b, e.Passed), e.Message...)
}

// ParseEnvelope reads what Append wrote.
func ParseEnvelope(body []byte) (Envelope, error) {
	r := wire.NewReader(body)
	e := Envelope{peer.ID(r.Uint16()), peer.ID(r.Uint16()), peer.ID(r.Uint16()), r.Byte(), r.Rest()}
	if e.Passed > Hops || e.First == peer.None {
		r.Fail(wire.ErrRange)
	}
	return e, r.Err()
}
