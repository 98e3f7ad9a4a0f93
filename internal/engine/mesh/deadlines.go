package mesh

import (
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/netcode/packet"
)

// A player that answers can still hold the match up, by withholding something that this peer needs. Each such debt has a
// deadline that follows the timeout, and starts again whenever the player pays some of it.
//
// The debtor may be innocent, and wait for a third player in turn. So a debtor that says that it is blocked gets one more
// timeout, in which it can vote against the third. And no deadline runs while some other player says that a transfer is
// under way. No player can lift its own deadline by what it says.

// debt is something that a player can owe this peer.
type debt uint8

const (
	owesInputs debt = iota
	owesHashes
	owesVote
	owesEvidence
	owesChatAck
	debtCount
)

const (
	// blockedAfter is how long a wait lasts before the other players are told of it.
	blockedAfter = 300 * time.Millisecond
	// transferLull is the longest gap between two fragments of a transfer that is making progress.
	transferLull = 2 * time.Second
	// leastTransfer is how much time bytes must have bought to count as a transfer.
	leastTransfer = 100 * time.Millisecond
)

// wait is this peer's wait for one debt of one player.
type wait struct {
	pacing.Deadline
	owed bool
	// paid grows whenever the player pays some of the debt.
	paid  int64
	since time.Duration // when it last grew, on the session's clock
	// excused is how long other players' transfers have stopped the deadline.
	excused time.Duration
}

// debts is a set of debts.
type debts uint8

func (s debts) has(d debt) bool { return s&(1<<d) != 0 }

// debtsOf returns what a player owes.
func (m *Mesh) debtsOf(p *player) (owed debts) {
	if m.stalled() && !p.member.Thinking && m.holdsUp(p) {
		owed |= 1 << owesInputs
	}
	if p.witness.Verified() < m.Match.Confirmed() {
		owed |= 1 << owesHashes
	}
	if m.Votes.Busy() && !m.Match.Ended && m.Votes.Awaits(p.member.Key, m.LogLength) {
		owed |= 1 << owesVote
	}
	if m.Resync.Active() {
		if awaited, _ := m.Resync.Awaits(m.describe(p)); awaited {
			owed |= 1 << owesEvidence
		}
	}
	if p.link.Chat.Queued() > 0 {
		owed |= 1 << owesChatAck
	}
	return owed
}

// debtsDue returns the debts that a player is to pay now. During a resync that is only evidence. In a pause a game may stop
// calling Update, so only a player that goes on answering has to take its messages.
func (m *Mesh) debtsDue(p *player) debts {
	switch {
	case !m.canAnswer(p):
		return 0
	case m.Resync.Active():
		return m.debtsOf(p) & (1 << owesEvidence)
	case !m.Pacer.Paused:
		return m.debtsOf(p)
	case p.link.Watch.Quiet() < 2*m.heartbeat():
		return m.debtsOf(p) & (1 << owesChatAck)
	default:
		return 0
	}
}

// paid returns a number that grows whenever a player pays some of a debt.
func (m *Mesh) paid(p *player, d debt) int64 {
	confirmed := p.witness.Confirmed()
	switch d {
	case owesInputs:
		// A joiner pays by catching up, until it reaches its first tick.
		return p.member.Log.End() + confirmed
	case owesHashes:
		return p.witness.Verified() + confirmed
	case owesVote:
		return m.suspectsRecords() + confirmed
	case owesEvidence:
		_, paid := m.Resync.Awaits(m.describe(p))
		return paid
	default:
		return p.link.Chat.Acked()
	}
}

// suspectsRecords returns a number that grows when this peer gets records of a suspect.
func (m *Mesh) suspectsRecords() int64 {
	var sum int64
	for _, p := range m.players {
		if !p.trusted() {
			sum += p.member.Log.End()
		}
	}
	return sum
}

// checkDeadlines suspects the players whose debts are overdue.
func (m *Mesh) checkDeadlines() {
	span := m.Pacer.Awake - m.deadlinesCheckedAt
	m.deadlinesCheckedAt = m.Pacer.Awake
	m.status = 0
	if !m.Match.Started {
		return
	}
	if m.Resync.Active() {
		m.status |= packet.Blocked
	}
	for p := range m.trusted() {
		due := m.debtsDue(p)
		for d := range debtCount {
			if due.has(d) {
				m.checkDeadline(p, d, span)
			} else {
				p.waits[d].owed = false
			}
		}
		if !p.link.InTransit() {
			p.transferUntil = 0 // A transfer that is complete excuses nobody any longer.
		}
		if m.transferring(p) {
			m.status |= packet.Transferring
		}
	}
}

// checkDeadline times a debt that is owed.
func (m *Mesh) checkDeadline(p *player, d debt, span time.Duration) {
	w := &p.waits[d]
	paid := m.paid(p, d)
	if !w.owed || paid != w.paid {
		*w = wait{owed: true, paid: paid, since: m.Pacer.Now}
		w.Restart(p.link.Moved())
		return
	}
	if m.excused(p) && m.mayExcuse(w) {
		w.excused += span
	} else {
		w.Pass(span)
	}
	bought := w.Credit(p.link.Moved(), m.allowance(p, d), m.slowestTransfer())
	p.transferUntil = min(max(p.transferUntil, m.Pacer.Awake)+bought, m.Pacer.Awake+transferLull)
	if w.Spent() > blockedAfter {
		m.status |= packet.Blocked
	}
	if w.Passed(m.deadline(p, d)) {
		m.suspect(p, membership.Silent)
	}
}

// restartDeadlines gives every player its whole time again. The time for evidence is three timeouts, of which a player
// gets back only two, or each suspicion would give one that withholds it that long again.
func (m *Mesh) restartDeadlines() {
	for _, p := range m.players {
		evidence := p.waits[owesEvidence]
		p.waits = [debtCount]wait{}
		if m.Timeout > 0 {
			evidence.ForgiveAllBut(m.Timeout)
			p.waits[owesEvidence] = evidence
		}
	}
}

// deadline returns how long a player may leave a debt unpaid, or a negative time for ever.
func (m *Mesh) deadline(p *player, d debt) time.Duration {
	if m.Timeout < 0 {
		return deadlineWithoutTimeout(p, d)
	}
	timeout := min(m.Timeout, longestTimeout)
	// In a slow game the player's next tick can be due this much later than ours.
	limit := timeout + 2*m.Pacer.Clock.Period()
	if p.status&packet.Blocked != 0 {
		limit += timeout
	}
	if d == owesEvidence {
		limit += timeout // The player has states to encode, and a tick to run several times.
	}
	if p.hasSpoken() {
		return limit
	}
	// The player may still be waiting for a third to load.
	if m.StartTimeout < 0 {
		return -1
	}
	return limit + min(m.StartTimeout, longestTimeout)
}

// deadlineWithoutTimeout is deadline for a session whose timeout is off. A desync must still end in a capture or a repair.
func deadlineWithoutTimeout(p *player, d debt) time.Duration {
	const silent, answering = 5 * time.Second, 30 * time.Second
	switch {
	case d != owesEvidence:
		return -1
	case p.link.Watch.Quiet() >= silent:
		return silent
	default:
		return answering
	}
}

// longestTimeout keeps sums of timeouts from overflowing.
const longestTimeout = 365 * 24 * time.Hour

// allowance returns how many bytes may buy time for a debt: as many as an honest player may have to exchange first.
func (m *Mesh) allowance(p *player, d debt) int64 {
	switch {
	case p.sentNonsense:
		return 0
	case d == owesEvidence:
		return m.Resync.Allowance(m.describe(p))
	default:
		return int64(m.recordsLimit()) + p.link.Chat.Queued()
	}
}

// slowestTransfer returns the rate at which a transfer buys as much time as it takes. All links share this peer's line.
func (m *Mesh) slowestTransfer() int64 {
	var links int64
	for range m.trusted() {
		links++
	}
	return pacing.SlowestLink / 2 / max(links, 1)
}

// transferring reports whether a transfer with a player is under way. A trickle must not count: two players that it goes to
// would each take the other's wait as an excuse for the sender.
func (m *Mesh) transferring(p *player) bool { return m.Pacer.Awake+leastTransfer < p.transferUntil }

// mayExcuse bounds the excuses where the rules limit pauses. Two players could otherwise stop the match for ever, one by
// withholding its inputs and the other by saying that a transfer is under way.
func (m *Mesh) mayExcuse(w *wait) bool {
	const timeouts = 4
	return !m.Port.Terms.Rules.LimitsPauses() || w.excused < timeouts*min(m.Timeout, longestTimeout)
}

// excused reports whether a debtor may be waiting for a transfer of some other player's.
func (m *Mesh) excused(debtor *player) bool {
	for p := range m.trusted() {
		busy := m.transferring(p) || p.status&packet.Transferring != 0
		if p != debtor && busy && !p.interrupted {
			return true
		}
	}
	return false
}
