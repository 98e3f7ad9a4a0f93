package mesh

import (
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/status"
)

// interruptAfter is how long, beyond the round trip, an answer may take before the game is told.
const interruptAfter = 400 * time.Millisecond

// timeout returns how long a player may be out of touch, or a negative time for ever.
func (m *Mesh) timeout() time.Duration {
	if m.Match.Started {
		return m.Timeout
	}
	return m.StartTimeout
}

// PassTime adds the frame to each player's silence, and goes on with the work that the last Update had no time for.
func (m *Mesh) PassTime() {
	elapsed := m.Pacer.AwakeStep
	// However slow the caller, one frame must not use up the timeout: the answer may be waiting to be read.
	if limit := m.timeout(); limit > 0 {
		elapsed = min(elapsed, limit/2)
	}
	for p := range m.trusted() {
		if m.canAnswer(p) {
			p.link.Watch.Pass(elapsed)
		}
		if p.link.RecordsWait {
			m.resumeRecords(p)
		}
	}
}

// canAnswer reports whether a player can know that it plays. A joiner learns that from its feed, which holds only verified
// ticks.
func (m *Mesh) canAnswer(p *player) bool {
	return p.hasSpoken() || p.member.Admission.Since <= m.Host.Verified()
}

// CheckLinks chooses routes, reports interruptions, and suspects the players that have timed out or missed a deadline.
func (m *Mesh) CheckLinks() {
	for p := range m.trusted() {
		p.route.Judge(p.link.Watch.Unanswered(), p.link.RoundTrip(), m.Pacer.Now)
		m.followRoute(p)
		m.advise(p)
		m.reportInterruption(p)
		m.checkTimeout(p)
	}
	m.checkDeadlines()
}

func (m *Mesh) reportInterruption(p *player) {
	expected := m.Match.Started && p.member.Start <= m.Match.Head.Tick && !m.finished(p)
	overdue := p.link.Watch.Unanswered() > interruptAfter+p.link.RoundTrip()
	interrupted := expected && overdue
	if interrupted == p.interrupted {
		return
	}
	p.interrupted = interrupted
	kind := status.LinkResumed
	if interrupted {
		kind = status.LinkInterrupted
	}
	m.Status.Notify(status.Notice{Kind: kind, Peer: p.id()})
}

// checkTimeout suspects a player that has been out of touch for the timeout. In a pause the game is only told, since the
// player's own game may have stopped calling Update, and may go on.
func (m *Mesh) checkTimeout(p *player) {
	limit := m.timeout()
	timedOut := limit > 0 && p.link.Watch.Quiet() >= limit
	switch {
	case !timedOut:
		if p.reportedSilent && m.Pacer.Paused {
			m.Status.Notify(status.Notice{Kind: status.PeerReady, Peer: p.id(), Seats: p.member.Seats})
		}
		p.reportedSilent = false
	case !m.Pacer.Paused:
		m.suspect(p, membership.Silent)
	case !p.reportedSilent:
		p.reportedSilent = true
		m.Status.Notify(status.Notice{Kind: status.PeerLeaving, Peer: p.id(), Seats: p.member.Seats, Reason: membership.Silent})
	}
}

// CheckLoad suspects the players that have been too slow for too long. If this peer is too slow as well, nobody is to blame.
func (m *Mesh) CheckLoad() {
	if m.Policy.Slow != policy.Drop || m.Pacer.Load.Slow() || m.Pacer.Paused {
		return
	}
	for p := range m.trusted() {
		load := &p.timing.load
		if load.Slow() && m.Pacer.Now-load.Since >= m.Policy.DropAfter {
			m.suspect(p, membership.Slow)
		}
	}
}
