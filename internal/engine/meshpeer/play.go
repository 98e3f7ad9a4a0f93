package meshpeer

import (
	"fmt"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/engine/status"
)

// play is a player's frame. It corrects the past, runs the ticks that are due, and compares hashes.
func (p *Peer) play(chores bool) {
	p.correct()
	p.Confirm()
	p.Pacer.ClearStall()
	if p.Pacer.Paused {
		p.expirePause()
	}
	p.Advance(engine.Run{Reason: engine.Live, Due: p.ticksDue()})
	if p.steps > 0 {
		p.runSteps()
	}
	if p.Failed() {
		return
	}
	if p.Config.Policy.Stress > 0 && p.Pacer.Ran > 0 {
		p.stress()
	}
	if p.Match.Head.Ended {
		p.Pacer.Thinking = false
		if p.Pacer.Paused {
			p.ApplyTempo() // A rollback has found an end before the pause, which is therefore over.
		}
	}
	if p.follower != nil {
		p.checkEntry()
	}
	// The snapshots of a small state may as well wait for the chores.
	urgent := p.HasLargeState() || p.Match.Ended || p.Match.Head.Tick >= p.runLimit
	if chores || urgent {
		p.compareHashes()
		if !p.resync.Active() {
			p.ReleaseSnapshots()
		}
	}
}

// ticksDue returns how many ticks a player should run in this frame. One that has just been admitted runs as many as it takes
// to reach the others, and is then a player like them.
func (p *Peer) ticksDue() int {
	due := p.Pacer.Clock.Due(p.Config.Policy.CatchUp)
	if p.role != entering {
		return due
	}
	m := p.Match
	usual := p.Pacer.TicksPerFrame()
	front := max(p.Mesh.Front(), m.Fed)
	behind := int(min(front-m.Head.Tick, int64(spectate.JoinSpeed*usual)))
	due = max(behind, min(due, usual))
	p.Pacer.Clock.Grant(due)
	if behind <= usual && m.Head.Tick >= m.Local.Start {
		p.becomePlayer()
	}
	return due
}

// BeginTick reports whether the next tick can be run, and if so charges the clock for it.
func (p *Peer) BeginTick() bool {
	plays := !p.role.follows()
	var ready bool
	if plays {
		ready = p.awaitInputs()
	} else {
		ready = p.awaitFeed()
	}
	if ready {
		p.Pacer.TickRan(plays)
	}
	return ready
}

// awaitInputs reads the local inputs, and reports whether the next tick is within the policy's window of the known ones.
// If not, the match stalls.
func (p *Peer) awaitInputs() bool {
	if err := p.pullInputs(); err != nil {
		p.Status.Fail(fmt.Errorf("session: %w", err))
		return false
	}
	tick := p.Match.Head.Tick
	beyondWindow := tick >= p.Known()+int64(p.Config.Policy.Window)
	lacksLocal := p.Pacer.Thinking && tick >= p.Match.Local.Log.End()
	unverified := tick >= p.runLimit && p.lacksHashes()
	if beyondWindow || lacksLocal || unverified {
		p.stall()
		return false
	}
	return true
}

// lacksHashes reports whether the next tick must wait for the others' hashes. Inputs and snapshots are kept until their ticks
// are verified, so a player that withheld its hashes could otherwise fill this peer's memory.
func (p *Peer) lacksHashes() bool {
	p.runLimit = p.Verified() + match.MaxUnverified
	return p.Match.Head.Tick >= p.runLimit
}

// pullInputs asks the game for the local inputs up to the delay, and on to the end of that turn.
func (p *Peer) pullInputs() error {
	game, local := p.Match.Game, p.Match.Local
	end := p.Match.Head.Tick + int64(p.Pacer.Delay) + 1
	if turn := int64(p.Config.Policy.Turn); turn > 1 {
		end = (end + turn - 1) / turn * turn
	}
	p.Pacer.Thinking = false
	for local.Log.End() < end {
		if p.Config.TurnBased && !game.Ready(local.Stream) {
			p.Pacer.Thinking = true
			return nil
		}
		record, err := game.Pull(p.record[:0], local.Stream)
		if err != nil {
			return err
		}
		if p.Match.Tempo.HasOrder() || p.gate.HasOrders() {
			record = p.appendOrders(record)
		}
		p.record = record
		p.Pacer.PulledAt = p.Pacer.Now
		local.Log.Append(p.record)
	}
	return nil
}

// stall stops the clock, and counts the lost time against each member whose input is late.
func (p *Peer) stall() {
	first, lost := p.Pacer.Stall()
	anyLate := false
	for _, member := range p.Match.Members {
		late := member != p.Match.Local && !member.Thinking && member.HoldsUp(p.Match.Head.Tick, p.Config.Policy.Window)
		if late {
			anyLate = true
			member.Setbacks.AddStall(first, lost)
		}
	}
	if anyLate {
		p.Setbacks.AddStall(first, lost)
	}
}

// correct rolls back over the ticks that were run on a wrong guess.
func (p *Peer) correct() {
	m := p.Match
	if !m.Roster.News() {
		return
	}
	first := m.Head.Tick
	var cause *match.Member
	for _, member := range m.Members {
		if member == m.Local {
			continue
		}
		if wrong := member.FirstWrong(m.Head.Tick); wrong < first {
			first, cause = wrong, member
		}
	}
	if cause != nil {
		p.rollBack(first, cause)
	}
}

// rollBack runs the ticks from one on again, if any have been run, because a member's records for them have changed.
func (p *Peer) rollBack(from int64, cause *match.Member) {
	if end := p.Match.Head.Tick; from < end {
		cause.Setbacks.AddRollback(end - from)
		p.RollBack(from, end)
	}
}

// stress runs the newest ticks again, and ends the session if one comes out differently.
func (p *Peer) stress() {
	hashBefore := func(tick int64) uint64 { return p.Match.History.At(tick).Hash }
	tick, differences := p.Match.Game.Stress(p.Config.Policy.Stress, hashBefore)
	if differences != "" {
		p.Status.Fail(status.Errorf(status.ErrDesync, "desync: tick %d changed when it was run again, %s", tick, differences))
	}
}
