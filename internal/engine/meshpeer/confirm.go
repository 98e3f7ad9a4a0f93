package meshpeer

import (
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/sim/roster"
)

// Known returns the first tick for which some member's record is missing, or which a follower may not run yet.
func (p *Peer) Known() int64 {
	if p.role.follows() {
		return p.Match.Roster.Known(p.follower.Allowed())
	}
	return p.Match.Roster.Known(roster.Open)
}

// Verified returns the first tick that some player has yet to agree with. For ticks that came by a feed, the feed's hashes
// stand for the players'.
func (p *Peer) Verified() int64 {
	if p.follower != nil {
		return p.follower.Checked()
	}
	return p.Mesh.Verified()
}

// Decide drops a member whose record for the next tick will never come, if the players have agreed on that.
func (p *Peer) Decide(tick int64) bool {
	leaver := p.Mesh.DecideDrop(tick)
	if leaver == nil {
		return false
	}
	p.drop(leaver, tick)
	return true
}

// Obey carries out what a tick's records hold besides inputs. An order may admit a member.
func (p *Peer) Obey(tick int64, hasOrders bool) bool {
	if tick < p.Match.Fed {
		p.reportFedDrops(tick)
	}
	if hasOrders {
		p.obeyOrders(tick)
	}
	if p.Port.Terms.Budget > 0 {
		p.enforceBudget(tick)
	}
	return hasOrders
}

// drop makes a member absent from a tick on, as the topology has decided.
func (p *Peer) drop(leaver *match.Member, tick int64) {
	leaver.Drop(tick)
	if !p.resync.Active() {
		p.compareHashes() // This is the last chance to compare the leaver's hashes.
	}
	p.Mesh.Dropped()
	p.rollBack(tick, leaver)
	p.reportDrop(leaver)
}

// reportFedDrops reports the drops on a tick that the feed has told of.
func (p *Peer) reportFedDrops(tick int64) {
	for _, member := range p.Match.Members {
		if member.End == tick {
			p.reportDrop(member)
		}
	}
}

// reportDrop notes what a drop means for the leaver's return, and tells the game.
func (p *Peer) reportDrop(leaver *match.Member) {
	p.Match.NoteAbsence(leaver, leaver.End)
	if leaver.Reason == membership.Removed {
		p.Match.Ban(leaver.Key.Peer)
	}
	p.Status.Notify(status.Notice{
		Kind:   status.PeerDropped,
		Tick:   leaver.End,
		Peer:   leaver.Key.Peer,
		Seats:  leaver.Seats,
		Reason: leaver.Reason,
	})
}

// enforceBudget removes the players whose inputs on a confirmed tick are past the budget. No honest session sends those.
func (p *Peer) enforceBudget(tick int64) {
	if p.role.follows() {
		return
	}
	for _, member := range p.Match.Members {
		if member != p.Match.Local && member.Plays(tick) && !member.Afford(tick) {
			p.evict(member)
		}
	}
}
