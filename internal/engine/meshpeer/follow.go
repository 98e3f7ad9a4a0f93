package meshpeer

import (
	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/spectate"
)

// Follower returns the feed of a spectator or a joiner, or nil if this peer plays.
func (p *Peer) Follower() *spectate.Follower {
	if !p.role.follows() {
		return nil
	}
	return p.follower
}

// follow is the frame of a spectator or a joiner. It runs the ticks that the feed has brought, and checks them.
func (p *Peer) follow() {
	f := p.follower
	f.Release()
	if !f.HasState() {
		return
	}
	speed, topSpeed := f.Speed()
	p.Pacer.Speed = speed
	extra := (topSpeed - 1) * p.Pacer.TicksPerFrame()
	p.Advance(engine.Run{Reason: engine.Live, Due: p.Pacer.Clock.Due(extra)})
	p.checkFeed()
	if !p.resync.Active() {
		p.ReleaseSnapshots()
	}
}

// awaitFeed reports whether the feed has brought the next tick. If not, the clock waits.
func (p *Peer) awaitFeed() bool {
	if p.Match.Head.Tick < p.Known() {
		return true
	}
	p.Pacer.Clock.Hold()
	return false
}

// checkFeed reports whether the ticks that were run agree with the feed, and opens a resync if not.
func (p *Peer) checkFeed() bool {
	last, differs := p.follower.Check()
	if differs {
		p.resync.Open(p.follower.Checked(), last)
		p.resync.Lack("peer %d only followed the match, so it has no side but its own", p.Port.Self)
	}
	return !differs
}

// checkEntry checks the ticks that a new player was fed. If it has gone wrong on those, the fault is its own and the
// others have no evidence left. So it leaves the match, and joins again.
func (p *Peer) checkEntry() {
	agrees := p.checkFeed()
	if !agrees {
		p.Mesh.Leave()
		p.follower.Resume()
		p.becomeFollower(p.follower)
		return
	}
	if p.follower.Checked() >= p.Match.Fed {
		p.follower = nil
		p.Match.Game.ReleaseRecording()
	}
}
