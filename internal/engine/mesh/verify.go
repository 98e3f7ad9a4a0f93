package mesh

import (
	"slices"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/verify"
	"github.com/isotick/isotick/internal/netcode/packet"
)

// takeHashes notes the hashes in a sync packet. Those of another epoch describe a history that a repair has replaced on
// one of the two sides.
func (m *Mesh) takeHashes(p *player, sync *packet.Sync) {
	p.otherEpoch = sync.Epoch != uint8(m.Match.Epoch)
	if !p.otherEpoch {
		p.witness.Claim(sync.Confirmed, sync.Chains)
	}
}

// Compare checks every player's hashes. A leaver's last word counts too.
func (m *Mesh) Compare() (Mismatch, bool) {
	for _, p := range m.players {
		if tick, differs := p.witness.Check(&m.Match.History); differs {
			return Mismatch{Member: p.member, From: p.witness.Verified(), Last: tick - 1}, true
		}
	}
	return Mismatch{}, false
}

// Verified returns the first tick that some trusted player has yet to agree with.
func (m *Mesh) Verified() int64 {
	tick := m.Match.Confirmed()
	for p := range m.trusted() {
		tick = min(tick, p.witness.Verified())
	}
	return tick
}

// finished reports whether the match has ended and a player is known to agree.
func (m *Mesh) finished(p *player) bool {
	return m.Match.Ended && p.witness.Verified() >= m.Match.Confirmed() && !m.mayFollowALostPlayer(p)
}

// PartedInAgreement reports whether a member that has gone after the last tick is known to have ended alike, and has had
// every message. Otherwise the game must not take that for granted.
func (m *Mesh) PartedInAgreement(member *match.Member) bool {
	return slices.ContainsFunc(m.players, func(p *player) bool {
		return p.member == member && m.finished(p) && p.link.Chat.Queued() == 0
	})
}

// mayFollowALostPlayer reports whether a joiner has yet to speak, while a player is lost whose ending is not known. A joiner
// is taken to agree on the ticks that it was fed, but that player may have fed it.
func (m *Mesh) mayFollowALostPlayer(p *player) bool {
	if p.hasSpoken() || p.member.Admission.Since < m.Match.Confirmed() {
		return false
	}
	return slices.ContainsFunc(m.players, func(other *player) bool {
		return !other.trusted() && !other.member.Dropped() && other.witness.Verified() < m.Match.Confirmed()
	})
}

// noteEnd keeps this peer's status up to date once the match has ended.
func (m *Mesh) noteEnd() {
	first := m.endedAt == 0
	if first {
		m.endedAt = m.Pacer.Awake
	}
	m.status &^= packet.Unsettled
	if m.Verified() < m.Match.Confirmed() {
		m.status |= packet.Unsettled
	}
	for p := range m.trusted() {
		if first || !m.finished(p) {
			p.lastChat = p.link.Chat.Posted()
		}
	}
}

// Settled reports whether the match has ended, every trusted player is known to agree, and the last messages have arrived. It also waits
// while a player needs this peer as a relay.
func (m *Mesh) Settled() bool {
	for p := range m.trusted() {
		if !m.finished(p) || m.delivering(p) || m.neededBy(p) {
			return false
		}
	}
	return m.Match.Ended
}

// delivering reports whether the match has ended, and a player has yet to acknowledge the game's last messages.
func (m *Mesh) delivering(p *player) bool { return m.Match.Ended && p.link.Chat.Acked() < p.lastChat }

// neededBy reports whether a player has messages on their way here, or lacks a last hash that may have to come through this
// peer. That wait ends with the timeout.
func (m *Mesh) neededBy(p *player) bool {
	inTime := m.endedAt == 0 || m.Timeout < 0 || m.Pacer.Awake-m.endedAt < m.Timeout
	needsRelay := p.status&packet.Unsettled != 0 && m.Needed()
	return inTime && (needsRelay || p.status&packet.Delivering != 0)
}

// statusFor returns what this peer says about its waits to one player.
func (m *Mesh) statusFor(p *player) packet.Status {
	if m.delivering(p) {
		return m.status | packet.Delivering
	}
	return m.status
}

// Repaired discards what each player has claimed about the history before the repair of a tick.
func (m *Mesh) Repaired(tick int64) {
	for _, p := range m.players {
		// A joiner is fed only verified ticks, so the ticks before its admission must not wait for its word.
		agreed := max(tick, p.member.Admission.Since)
		p.witness = verify.NewWitness(min(p.witness.Verified(), agreed))
		p.sync.sentConfirmed = 0
		p.sentNonsense = false
	}
	m.endedAt = 0
}

// isBystander reports whether a player is a joiner that may never send evidence. Either the joiner does not know of its
// admission yet, or its source had already finished this resync, so that the joiner began in the next epoch.
func (m *Mesh) isBystander(p *player) bool {
	hasPlayed := p.member.Start < m.Match.Confirmed()
	return !hasPlayed && (!p.hasSpoken() || p.otherEpoch)
}
