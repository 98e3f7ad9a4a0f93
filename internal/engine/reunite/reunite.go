// Package reunite decides which side of a split match gives up its own ticks and joins the other.
//
// Each player sends a claim, which names its side, to every known peer that it does not play with. A player whose side
// wins answers with an invitation, and thereby promises not to give way itself for a while. A player gives way only on a
// fresh invitation. So there is always a side left to join, even if the sides change while claims are on their way.
package reunite

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

const (
	claimInterval = 250 * time.Millisecond
	// A claim, or the echo of one, counts for fresh. The promise in an invitation outlasts that.
	fresh   = 1500 * time.Millisecond
	promise = 2 * fresh
	// maxRivals bounds the peers that are remembered.
	maxRivals = 256
)

// Config is what a Negotiator is made from.
type Config struct {
	Match *match.Match
	Pacer *pacing.Pacer
	Port  *link.Port
	// Sources are further peers that may be playing.
	Sources []peer.ID
	// CrowdedOut reports whether this side has no room for a peer and its seats.
	CrowdedOut func(id peer.ID, wanted seats.Set) bool
}

// Negotiator is one player's part in reuniting a match.
type Negotiator struct {
	Config
	rivals        []*rival
	claimAt       time.Duration
	promisedUntil time.Duration
}

// rival is a peer that has played, and may be on another side.
type rival struct {
	id      peer.ID
	claim   claim // its newest; the side is nil if there is none
	heardAt time.Duration
}

// New returns a negotiator that knows the owners and the sources.
func New(c Config) *Negotiator {
	n := &Negotiator{Config: c}
	n.learn(c.Match.Owners)
	n.learn(c.Sources)
	return n
}

func (n *Negotiator) learn(ids []peer.ID) {
	for _, id := range ids {
		n.rival(id)
	}
}

// rival returns what is known of a peer, which it enters if that is new. It is nil if the peer cannot be a rival.
func (n *Negotiator) rival(id peer.ID) *rival {
	for _, r := range n.rivals {
		if r.id == id {
			return r
		}
	}
	if id == peer.None || id == n.Port.Self || len(n.rivals) >= maxRivals {
		return nil
	}
	r := &rival{id: id}
	n.rivals = append(n.rivals, r)
	return r
}

// Receive takes a claim, and reports whether it was valid.
func (n *Negotiator) Receive(m *peer.Message) bool {
	body, ok := n.Port.TermsKey.Open(m.Data)
	if !ok {
		return false
	}
	c, err := parseClaim(body)
	if err != nil || !slices.Contains(c.side, m.From) {
		return false
	}
	if r := n.rival(m.From); r != nil {
		r.claim, r.heardAt = c, n.Pacer.Now
	}
	return true
}

// Negotiate is a player's chore. It returns the players of a side that this peer is to join now, or nil.
func (n *Negotiator) Negotiate() []peer.ID {
	n.learn(n.Match.Owners)
	own, settled := n.ownSide()
	if !settled {
		return nil
	}
	var winner *rival
	for _, r := range n.rivals {
		if n.contends(r, own) && r.claim.side.beats(own) && n.outranks(r, winner) {
			winner = r
		}
	}
	if winner != nil && n.invitedBy(winner) && n.Pacer.Now >= n.promisedUntil {
		return winner.claim.side
	}
	if n.Pacer.Now >= n.claimAt {
		n.claimAt = n.Pacer.Now + claimInterval
		n.sendClaims(own, winner == nil)
	}
	return nil
}

// outranks reports whether a rival is a better one to give way to: its side is stronger, or is the same and it invites.
func (n *Negotiator) outranks(r, other *rival) bool {
	if other == nil || r.claim.side.beats(other.claim.side) {
		return true
	}
	return !other.claim.side.beats(r.claim.side) && n.invitedBy(r)
}

// ownSide returns the players that this peer plays with. The side is not settled while a drop is being voted on. In a pause
// no drop can be decided, so the suspects count as gone.
func (n *Negotiator) ownSide() (own side, settled bool) {
	for _, member := range n.Match.Members {
		switch {
		case member.Trusted():
			own = append(own, member.Key.Peer)
		case !member.Dropped() && n.Pacer.Stalled && !n.Pacer.Thinking:
			return nil, false
		}
	}
	slices.Sort(own)
	return own, true
}

// contends reports whether a rival is known to play on another side, with which this one may reunite.
func (n *Negotiator) contends(r *rival, own side) bool {
	current := r.claim.side != nil && n.Pacer.Now-r.heardAt < fresh
	return current && !own.overlaps(r.claim.side) && !n.Match.IsBanned(r.id)
}

// hearsUs reports whether a rival's claim shows that it has had a fresh one of this peer's.
func (n *Negotiator) hearsUs(r *rival) bool {
	age := n.Pacer.Now - r.claim.echo
	return r.claim.echo > 0 && age > -time.Millisecond && age < fresh
}

// invitedBy reports whether this peer may give way to a rival. It does not join a peer that it has removed.
func (n *Negotiator) invitedBy(r *rival) bool {
	return r.claim.invites && n.hearsUs(r) && !slices.ContainsFunc(r.claim.side, n.Match.IsBanned)
}

func (n *Negotiator) sendClaims(own side, strongest bool) {
	now := n.Pacer.Now
	for _, r := range n.rivals {
		if slices.Contains(own, r.id) || n.Match.IsBanned(r.id) {
			continue
		}
		c := claim{sentAt: max(now, time.Millisecond), echo: r.claim.sentAt, seats: n.Match.Local.Seats, side: own}
		canJoin := n.contends(r, own) && n.hearsUs(r) && !n.CrowdedOut(r.id, r.claim.seats)
		if strongest && canJoin {
			c.invites = true
			n.promisedUntil = now + promise
		}
		n.Port.Link(r.id).SendUnder(n.Port.TermsKey, peer.Datagram, c.append(n.Port.Begin(packet.KindSide)))
	}
}
