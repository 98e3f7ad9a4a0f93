package meshpeer

import (
	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// Progress returns how far this peer has come into the match.
func (p *Peer) Progress() status.Progress {
	m := p.Match
	switch {
	case p.taker.Hops() > 0:
		return p.taker.Progress()
	case p.role == connecting && p.downloaded:
		return status.Progress{Phase: status.Loading} // The phases do not go back for the second handshake.
	case p.role == connecting:
		return status.Progress{Phase: status.Connecting}
	case p.resync.Active():
		return p.resync.Progress()
	case p.role.follows():
		return p.follower.Progress()
	case m.Head.Tick < m.Local.Start:
		return status.Progress{Phase: status.CatchingUp, Behind: int(max(m.Fed-m.Head.Tick, 0))}
	default:
		return status.Progress{Phase: status.Playing}
	}
}

// Waiting returns who holds up the match.
func (p *Peer) Waiting() []status.Wait {
	switch {
	case !p.role.follows():
		return p.Mesh.Waiting()
	case p.Pacer.Paused || p.Match.Ended:
		return nil
	default:
		return p.follower.Waiting()
	}
}

// LocalSeats returns the seats that are this peer's. A joiner has those that it owns already.
func (p *Peer) LocalSeats() seats.Set {
	if p.role.follows() {
		return p.follower.Seats.Intersection(match.SeatsOf(p.Match.Owners, p.Port.Self))
	}
	return p.Match.Local.Seats
}

// Spectators returns the spectators that this peer feeds.
func (p *Peer) Spectators() []peer.ID { return p.Publisher.Spectators() }

// Delay returns the local input delay, in ticks.
func (p *Peer) Delay() int { return p.Pacer.Delay }

// Links describes the link to each other player.
func (p *Peer) Links() []engine.Link {
	var links []engine.Link
	for _, other := range p.Mesh.Peers() {
		links = append(links, engine.Link{
			Link:        other.Link,
			Setbacks:    other.Member.Setbacks,
			Via:         other.Via,
			Interrupted: other.Interrupted,
			Dropped:     !other.Member.Trusted(),
			Delay:       other.Delay,
			DelayKnown:  other.DelayKnown,
			Ahead:       other.Ahead,
			AheadKnown:  other.AheadKnown,
		})
	}
	return links
}
