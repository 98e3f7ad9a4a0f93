package meshpeer

import (
	"cmp"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/status"
)

// held reports whether ticks stand still for something that may take any time: a pause, a player's move or a resync. Drops
// and admissions take ticks, so they wait too.
func (p *Peer) held() bool {
	if p.Pacer.Paused || p.Pacer.Thinking || p.resync.Active() {
		return true
	}
	for member := range p.Match.Others() {
		if member.Thinking && p.Pacer.Stalled {
			return true
		}
	}
	return false
}

// tendPresence tells the game of the peers that come and go while that cannot be given a tick.
func (p *Peer) tendPresence() {
	switch p.role {
	case joining:
		if p.follower.HasState() {
			p.contacts.TendPlayers()
		}
	case playing, entering:
		p.reportLeavers()
		if !p.contacts.Idle() {
			p.contacts.TendJoiners(p.held())
		}
	case connecting, spectating:
	}
}

// reportLeavers tells the game of each suspect whose drop cannot follow soon.
func (p *Peer) reportLeavers() {
	for _, member := range p.Match.Members {
		if member.Reason == 0 || member.Dropped() || member.Reported {
			continue
		}
		over := p.Match.Ended && !p.resync.Active()
		if !over && !p.held() {
			continue
		}
		if over && p.Mesh.PartedInAgreement(member) {
			continue // This is asked again in each Update, since a repair may yet change this peer's ending.
		}
		member.Reported = true
		p.Status.Notify(status.Notice{Kind: status.PeerLeaving, Peer: member.Key.Peer, Seats: member.Seats, Reason: member.Reason})
	}
}

// reportUnacknowledged tells the game of each player that may lack a message, when this peer gives up its links.
func (p *Peer) reportUnacknowledged() {
	for _, other := range p.Mesh.Peers() {
		member := other.Member
		if other.Link.Chat.Queued() == 0 || member.Dropped() || member.Reported {
			continue
		}
		reason := cmp.Or(member.Reason, membership.Parted)
		p.Status.Notify(status.Notice{Kind: status.PeerLeaving, Peer: member.Key.Peer, Seats: member.Seats, Reason: reason})
	}
}
