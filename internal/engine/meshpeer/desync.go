package meshpeer

import (
	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/format/capture"
)

// compareHashes opens a resync if another member's hashes differ from this peer's.
func (p *Peer) compareHashes() {
	mismatch, differs := p.Mesh.Compare()
	if !differs {
		return
	}
	p.resync.Open(mismatch.From, mismatch.Last)
	p.accuser = mismatch.Member
	if !mismatch.Member.Trusted() {
		p.resync.Lack("peer %d differs, and had left before it could send anything", mismatch.Member.Key.Peer)
	}
}

// catchUp runs and confirms the ticks before end, for a resync, as far as their records have come.
func (p *Peer) catchUp(end int64) {
	p.correct()
	p.Confirm()
	p.Advance(engine.Run{Reason: engine.CatchUp, End: end})
}

// endResync repairs the match or ends the session, and gives the game the capture.
func (p *Peer) endResync(evidence *capture.Contents) {
	public := new(desync.Capture)
	*capture.Of(public) = *evidence
	survives := p.recoverFrom(evidence)
	p.accuser = nil
	if !survives {
		// Fail writes the confirmed ticks to the replay, and the evidence must come after those.
		p.Status.Fail(&engine.Desync{Tick: evidence.Tick, Capture: public})
		if own := &evidence.Sides[0]; own.HasStateAfter(evidence.Tick) {
			p.Match.Game.RecordEvidence(own.State)
		}
	}
	if p.Config.OnDesync != nil {
		p.Config.OnDesync(public)
	}
}

// recoverFrom lets the session go on after a desync, and reports whether it could. A follower loads another snapshot, and
// a player carries out the repair that package resync decides.
func (p *Peer) recoverFrom(evidence *capture.Contents) bool {
	if p.role.follows() {
		reloads := p.follower.Reload()
		return reloads <= int(p.Port.Terms.Repairs)
	}
	source, survives := p.resync.DecideRepair(evidence)
	if !survives {
		return p.rejoinAfterMissedRepair(evidence)
	}
	p.Publisher.Repaired()
	p.Mesh.Repaired(evidence.Tick)
	if source == nil {
		p.Status.Notify(status.Notice{Kind: status.Desynced, Tick: evidence.Tick})
		p.countFalseAlarm()
		return true
	}
	return p.repair(source, evidence.Tick)
}

// maxFalseAlarms is more than an honest player raises. It can raise one if a leaver went wrong on an earlier tick than it did.
const maxFalseAlarms = 3

// countFalseAlarm suspects a player that keeps stopping the match with hashes that its own evidence belies.
func (p *Peer) countFalseAlarm() {
	if p.accuser == nil || !p.accuser.Trusted() {
		return
	}
	p.accuser.FalseAlarms++
	if p.accuser.FalseAlarms >= maxFalseAlarms {
		p.Mesh.Suspect(p.accuser, membership.Silent)
	}
}

// rejoinAfterMissedRepair lets a new player that has yet to play load another snapshot, and reports whether it may. The
// others did not wait for it, so they may have repaired a desync that it sees differently.
func (p *Peer) rejoinAfterMissedRepair(evidence *capture.Contents) bool {
	repairs := int64(p.Port.Terms.Repairs)
	wasBystander := p.Match.Local.Admission.Since > int64(p.Port.Terms.Start) && p.Match.Local.Start > evidence.Tick
	if !wasBystander || p.Match.Epoch >= repairs || int64(p.rejoins) >= repairs {
		return false
	}
	p.rejoins++
	p.rejoin()
	return true
}

// repair makes the source's state after a tick this peer's, and runs the ticks since then again.
func (p *Peer) repair(source *capture.Side, tick int64) bool {
	m := p.Match
	repaired := status.Notice{Kind: status.Repaired, Tick: tick, Peer: source.Peer}
	if m.Confirmed() <= tick {
		p.Status.Notify(repaired)
		return true // This peer has yet to confirm the tick. Should it go wrong there too, that is another desync.
	}
	p.correct()
	p.Recording.Write(tick)
	end := m.Head.Tick
	point, _ := source.Point(tick + 1)
	// A sparse timeline loads the state even if it agrees, since it may lack its own copy for the replay.
	if point != m.History.At(tick+1) || p.Config.Policy.Sparse {
		if err := m.Game.Load(source.State, tick+1, point.Hash); err != nil {
			return false
		}
		m.History.Replace(tick+1, point)
		m.Game.Reopen(p.Obeyed)
		m.Ended = m.Head.Ended
	}
	p.Status.Notify(repaired)
	p.Recording.Repaired(tick)
	p.Advance(engine.Run{Reason: engine.Repair, End: end})
	return true
}
