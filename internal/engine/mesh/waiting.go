package mesh

import (
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/status"
)

// Waiting returns the peers that are too slow, and then those that the match stands still for.
func (m *Mesh) Waiting() []status.Wait {
	switch {
	case m.Resync.Active():
		return m.debtors(owesEvidence, status.CauseResync)
	case m.Pacer.Paused:
		return nil
	case m.Match.Ended:
		return append(m.debtors(owesHashes, status.CauseHash), m.unsettled()...)
	}
	waits := m.slowPeers()
	someoneIsSlow := len(waits) > 0
	stood := m.Pacer.Now - m.Pacer.RanAt
	if m.Pacer.Thinking {
		waits = append(waits, status.Wait{Peer: m.Port.Self, Cause: status.CausePlayer, For: stood})
	}
	for p := range m.trusted() {
		if cause, awaited := m.whyAwaited(p, someoneIsSlow); awaited {
			wait := status.Wait{Peer: p.id(), Cause: cause, For: stood}
			if cause == status.CauseVote {
				wait.For = m.waited(p, owesVote) // Until the vote began, the match stood still for the leaver.
			}
			waits = append(waits, wait)
		}
	}
	return waits
}

// debtors returns the players that have a debt. After the end one is named only when it is late, since that wait is usual.
func (m *Mesh) debtors(d debt, cause status.Cause) []status.Wait {
	var waits []status.Wait
	for p := range m.trusted() {
		owed := m.debtsOf(p).has(d)
		waited := m.waited(p, d)
		if d == owesHashes {
			waited = m.Pacer.Now - m.Pacer.RanAt // The debt's own time begins anew whenever another player goes.
		}
		if owed && (d != owesHashes || waited > interruptAfter+p.link.RoundTrip()) {
			waits = append(waits, status.Wait{Peer: p.id(), Cause: cause, For: waited})
		}
	}
	return waits
}

// unsettled returns the players that owe no hash of the ending, and for which this peer has long stayed all the same.
func (m *Mesh) unsettled() []status.Wait {
	var waits []status.Wait
	waited := m.Pacer.Awake - m.endedAt
	for p := range m.trusted() {
		late := m.endedAt > 0 && waited > interruptAfter+p.link.RoundTrip()
		stays := m.neededBy(p) || m.delivering(p)
		if late && (m.finished(p) && stays || m.mayFollowALostPlayer(p)) {
			waits = append(waits, status.Wait{Peer: p.id(), Cause: status.CauseLink, For: waited})
		}
	}
	return waits
}

// stalled reports whether this peer cannot go on for lack of inputs. That is also so when it has predicted the end of the
// match, though it then has no further tick to run.
func (m *Mesh) stalled() bool { return m.Pacer.Stalled || m.Match.Head.Ended && !m.Match.Ended }

// holdsUp reports whether this peer needs more of a player's inputs to run the next tick, or to confirm the last one.
func (m *Mesh) holdsUp(p *player) bool {
	head := m.Match.Head
	if head.Ended {
		return p.member.HoldsUp(head.Tick-1, 0)
	}
	return p.member.HoldsUp(head.Tick, m.Policy.Window)
}

// waited returns how long a player has paid nothing of a debt.
func (m *Mesh) waited(p *player, d debt) time.Duration {
	if w := &p.waits[d]; w.owed {
		return m.Pacer.Now - w.since
	}
	return 0
}

// awaitsDrop reports whether the next tick cannot run until a suspect is dropped.
func (m *Mesh) awaitsDrop() bool {
	for _, p := range m.players {
		if !p.trusted() && m.holdsUp(p) {
			return true
		}
	}
	return false
}

func (m *Mesh) slowPeers() []status.Wait {
	var waits []status.Wait
	now := m.Pacer.Now
	if own := m.Pacer.Load; own.Slow() {
		waits = append(waits, status.Wait{Peer: m.Port.Self, Cause: status.CauseCPU, For: now - own.Since})
	}
	for p := range m.trusted() {
		if load := p.timing.load; load.Slow() && !p.interrupted {
			waits = append(waits, status.Wait{Peer: p.id(), Cause: status.CauseCPU, For: now - load.Since})
		}
	}
	return waits
}

func (m *Mesh) whyAwaited(p *player, someoneIsSlow bool) (cause status.Cause, awaited bool) {
	switch {
	case !m.Match.Started:
		return status.CauseLink, !p.handshake.Bound()
	case !m.stalled():
		return 0, false
	case m.awaitsDrop() && m.Votes.Awaits(p.member.Key, m.LogLength):
		return status.CauseVote, true
	case m.Match.Head.Tick >= p.witness.Verified()+match.MaxUnverified:
		return status.CauseHash, true
	case !m.holdsUp(p):
		return 0, false
	case p.member.Thinking && !p.interrupted:
		return status.CausePlayer, true
	default:
		// A slow peer starves the others of inputs, and they are not to blame for being late in turn.
		return status.CauseLink, p.interrupted || !someoneIsSlow
	}
}
