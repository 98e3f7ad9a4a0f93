package mesh

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// A drop has three steps. Any part of the engine may suspect a member, which only stops this peer from listening to it.
// ApplySuspicions enters the suspects in the vote. DecideDrop ends a suspect's inputs once package membership finds the
// votes in agreement.

const voteInterval = 50 * time.Millisecond

// Suspect stops listening to a member for good.
func (m *Mesh) Suspect(member *match.Member, why membership.Reason) {
	if p := m.player(member.Key.Peer); p != nil && p.member == member {
		m.suspect(p, why)
	}
}

func (m *Mesh) suspect(p *player, why membership.Reason) {
	if p.trusted() {
		p.member.Reason = why
		m.suspected = append(m.suspected, p)
	}
}

// ApplySuspicions enters the new suspects in the vote. A joiner that has lost the last player is stranded.
func (m *Mesh) ApplySuspicions() {
	if len(m.suspected) > 0 {
		m.enterSuspects()
	}
}

func (m *Mesh) enterSuspects() {
	for _, p := range m.suspected {
		m.Votes.Suspect(p.member.Key, p.member.Reason)
	}
	lastLeft := m.suspected[len(m.suspected)-1].member.Reason == membership.Left
	m.suspected = nil
	m.voteAt = 0
	m.restartDeadlines() // The others may have been waiting for the suspects.
	if m.alone() && !lastLeft && m.Host.AwaitsFirstTick() {
		m.Host.Stranded(status.Errorf(status.ErrUnreachable, "the players went out of reach before this peer's first tick"))
	}
}

func (m *Mesh) alone() bool {
	for range m.trusted() {
		return false
	}
	return true
}

// LogLength returns the end of this peer's copy of a member's input log.
func (m *Mesh) LogLength(key membership.Key) int64 { return m.Match.Member(key).Log.End() }

func (m *Mesh) sendVotes() {
	if m.Pacer.Now < m.voteAt {
		return
	}
	m.voteAt = m.Pacer.Now + voteInterval
	vote := m.Votes.Vote(m.LogLength)
	for p := range m.trusted() {
		if p.handshake.Bound() && !m.finished(p) {
			m.sendVote(p, vote)
		}
	}
}

func (m *Mesh) sendVote(to *player, vote membership.Vote) {
	to.link.Send(peer.Datagram, vote.Append(m.Port.Begin(packet.KindVote)))
}

// turnAway tells a suspect that still speaks that it is out, so that it need not wait for its own timeout.
func (m *Mesh) turnAway(p *player) {
	reason := p.member.Reason
	knowsAlready := reason == membership.Left || reason == membership.Parted
	if knowsAlready || m.Pacer.Now-p.sync.sentAt < pacing.SlowRepeat {
		return
	}
	p.sync.sentAt = m.Pacer.Now
	m.sendVote(p, membership.Vote{{Key: p.member.Key, Length: p.member.Log.End(), Reason: reason}})
}

func (m *Mesh) onVote(voter *player, body []byte) bool {
	vote, err := membership.ParseVote(body)
	if err != nil {
		return false
	}
	if m.forbids(vote) {
		// The voter will not play with those that it has named, so it is the one to go.
		m.Host.BrokeRules(voter.member)
		m.suspect(voter, membership.Parted)
		return true
	}
	if own := vote.Find(m.Match.Local.Key); own != nil {
		m.onVotedOut(voter, own.Reason)
		return true
	}
	for _, suspect := range vote {
		member := m.Match.Member(suspect.Key)
		if member == nil {
			continue
		}
		if member.Trusted() {
			accused := m.player(member.Key.Peer)
			if m.doubts(voter, accused, suspect.Reason) {
				m.suspect(voter, membership.Silent)
				return true
			}
			m.suspect(accused, suspect.Reason)
		}
		// Pass on what the voter lacks of the suspect's log. A shorter length than the history holds is from an old vote.
		if suspect.Length >= m.Match.History.Oldest() {
			m.passOn(voter, member, suspect.Length)
		}
	}
	m.Votes.Count(voter.member.Key, vote)
	return true
}

// forbids reports whether a vote removes a player where the rules do not allow that.
func (m *Mesh) forbids(vote membership.Vote) bool {
	removes := func(s membership.Suspect) bool { return s.Reason == membership.Removed }
	return m.Port.Terms.Rules.NoRemove && slices.ContainsFunc(vote, removes)
}

// onVotedOut handles a vote against this peer. A player that was only timed out plays on without the voter.
func (m *Mesh) onVotedOut(voter *player, why membership.Reason) {
	err := status.Errorf(status.ErrRemoved, "this peer %v, says peer %d, and the match goes on without it", why, voter.id())
	switch {
	case why == membership.Removed || why == membership.Slow && !m.Port.Terms.Rules.NoRemove:
		m.Status.Fail(err)
	case m.Host.AwaitsFirstTick():
		m.Host.Stranded(err)
	}
	m.suspect(voter, membership.Parted)
}

// doubts reports whether to side with the accused. The two will not speak again, so one must go, and it should not be
// the healthy one: a peer that has lost its own connection accuses everybody.
func (m *Mesh) doubts(voter, accused *player, why membership.Reason) bool {
	aboutTheLink := why == membership.Silent || why == membership.Parted
	if !aboutTheLink || !m.Match.Started || m.Timeout <= 0 {
		return false
	}
	silence := voter.link.Watch.Longest()
	return silence > m.Timeout/2 && silence > accused.link.Watch.Longest()
}

// DecideDrop returns a suspect that every trusted player agrees to drop on a tick, or nil.
func (m *Mesh) DecideDrop(tick int64) *match.Member {
	if !m.Votes.Busy() {
		return nil
	}
	return m.agreedLeaver(tick)
}

func (m *Mesh) agreedLeaver(tick int64) *match.Member {
	key, agreed := m.Votes.Decide(tick, m.LogLength)
	if !agreed {
		return nil
	}
	return m.Match.Member(key)
}

// Dropped discards the suspects' unchecked hashes, since a leaver may have confirmed later ticks with its seats present.
func (m *Mesh) Dropped() {
	for _, p := range m.players {
		if !p.trusted() {
			p.witness.Forget()
		}
	}
}

// Forget takes a dropped member out of the vote.
func (m *Mesh) Forget(member *match.Member) {
	m.Votes.Forget(member.Key)
	for _, p := range m.players {
		delete(p.passedOn, member)
	}
}
