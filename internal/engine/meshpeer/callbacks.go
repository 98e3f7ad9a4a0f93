package meshpeer

import (
	"github.com/isotick/isotick/internal/engine/arrival"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/peer"
)

// callbacks is how a peer's parts reach it. It implements mesh.Host, spectate.Source and spectate.Consumer,
// where each method is documented.
type callbacks struct{ p *Peer }

func (c callbacks) Connected() { c.p.becomePlayer() }

func (c callbacks) OtherOrigin(from peer.ID, h *handshake.Hello) {
	switch {
	case c.p.Port.Resumed:
		c.p.giver.Hello(from, h)
	case h.Resumed:
		c.p.taker.Hello(from, h)
	default:
		c.p.taker.Rumour(from, h.SaveHops)
	}
}

func (c callbacks) SaveHops() uint8 { return c.p.taker.Hops() }

func (c callbacks) FoundLate(from peer.ID, h *handshake.Hello) {
	// Some players may have accepted this session as one from the start, so it joins under a new nonce.
	c.p.Port.RenewNonce()
	c.p.becomeFollower(c.p.newFollower(c.p.Match.Local.Seats))
	c.p.follower.Offer(from, h)
}

func (c callbacks) Verified() int64 { return c.p.Verified() }

func (c callbacks) Entering() bool { return c.p.role == entering }

func (c callbacks) AwaitsFirstTick() bool {
	return c.p.role == entering && c.p.Match.Confirmed() <= c.p.Match.Local.Start
}

func (c callbacks) Stranded(err error) {
	if c.p.gaveWay {
		c.p.stranded = true
	} else {
		c.p.Status.Fail(err)
	}
}

func (c callbacks) BrokeRules(member *match.Member) { c.p.reportBreach(member) }

func (c callbacks) Resyncing() bool { return c.p.resync.Active() }

func (c callbacks) Arriving(a arrival.Announcement) { c.p.contacts.Arriving(a) }

func (c callbacks) Announce(a arrival.Announcement) {
	c.p.contacts.Arriving(a)
	c.p.Mesh.Announce(a)
}

func (c callbacks) Standstill() spectate.Status {
	p := c.p
	s := spectate.Status{Waits: p.Waiting()}
	if p.role.follows() {
		// A spectator that is being fed leaves the deadlines to its own source. It may also be holding ticks back.
		s.Held = p.follower.Fresh() || p.Match.Ended
		return s
	}
	slowGame := p.Pacer.Clock.Period() > pacing.SlowRepeat
	s.Held = p.role != playing || p.held() || len(s.Waits) > 0 || p.Match.Ended || slowGame
	return s
}

func (c callbacks) Upstream() *spectate.Follower { return c.p.Follower() }

func (c callbacks) Returning(id peer.ID, nonce uint64) {
	if member := c.p.Match.Other(id); member != nil && member.Admission.Nonce != nonce {
		c.p.Mesh.Suspect(member, membership.Restarted)
	}
}

func (c callbacks) Begin() { c.p.begin() }

func (c callbacks) Loaded() {
	p := c.p
	tick := p.Match.Confirmed()
	p.Recording.Skipped()
	p.Publisher.DismissAll()
	// A spectator that reloads from a side that is further back has shown some of the coming ticks already. Their callbacks
	// and events are not repeated.
	shown := tick
	if p.role == spectating {
		if p.Match.Started {
			p.Match.FirstAnnounced = max(p.Match.FirstAnnounced, p.Obeyed)
		}
		shown = max(tick, p.Match.FirstAnnounced)
	}
	p.Obeyed = tick
	p.ApplySpeed()
	p.Match.Game.Reopen(shown)
}
