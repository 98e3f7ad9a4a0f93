// Package forward finds a route to a peer whose direct link is broken.
//
// A sender that gets no answers floods its datagrams through every other player. The receiver advises it of the relay
// through which they came, and the sender keeps to that relay. Its datagrams also go direct, so that the receiver can
// advise it when the direct link works again.
package forward

import (
	"time"

	"github.com/isotick/isotick/peer"
)

const (
	// patience is how long, beyond the round trip, an answer may take before the search begins.
	patience = 300 * time.Millisecond
	// fresh is how long a route counts as working after a message came by it.
	fresh = 300 * time.Millisecond
)

// Route is the way to one peer, and what is known of that peer's way here. The zero value is direct.
type Route struct {
	via                  peer.ID
	searching            bool
	settledAt, doubtedAt time.Duration

	directUntil, bestUntil time.Duration
	best                   peer.ID
	relayed                bool // since the last advice
}

// Direct reports whether messages take the direct link alone.
func (r *Route) Direct() bool { return r.via == peer.None && !r.searching }

// Via returns the first relay or None, and whether to flood.
func (r *Route) Via() (relay peer.ID, searching bool) { return r.via, r.searching }

// Judge begins a search when answers are overdue. A search that has brought answers and no advice ends, since those
// answers must have come direct.
func (r *Route) Judge(unanswered, rtt, now time.Duration) {
	overdue := min(unanswered, now-r.settledAt) > patience+rtt
	switch {
	case overdue:
		r.searching, r.doubtedAt = true, now
	case r.searching && now-r.doubtedAt > 4*(patience+rtt):
		r.Advised(peer.None, now)
	}
}

// Advised takes the peer's word on the relay through which it hears this one.
func (r *Route) Advised(via peer.ID, now time.Duration) {
	r.via, r.settledAt = via, now
	r.searching = false
}

// Heard notes a message that the peer first handed to via, or with None sent direct.
func (r *Route) Heard(via peer.ID, now time.Duration) {
	if via == peer.None {
		r.directUntil = now + fresh
		return
	}
	r.relayed = true
	if via == r.best || now >= r.bestUntil {
		r.best, r.bestUntil = via, now+fresh
	}
}

// HeardDirect reports whether a message has lately come on the direct link.
func (r *Route) HeardDirect(now time.Duration) bool { return now < r.directUntil }

// Advice returns what to tell a peer that has been using relays.
func (r *Route) Advice(now time.Duration) (via peer.ID, due bool) {
	due = r.relayed
	r.relayed = false
	if r.HeardDirect(now) {
		return peer.None, due
	}
	return r.best, due
}
