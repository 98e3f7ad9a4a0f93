package meshpeer

import "time"

const (
	// Inputs and hashes are kept for keepFor after all have verified them, up to keepBytes, so that a spectator can move
	// to this peer without a gap.
	keepFor   = 10 * time.Second
	keepBytes = 8 << 20
	// While the inputs take less than trimBytes, they are trimmed only once in each trimInterval.
	trimInterval = time.Second
	trimBytes    = 64 << 10
)

// Trim frees the hashes, records and members that nothing needs any more.
func (p *Peer) Trim() {
	m := p.Match
	verified := p.Verified()
	if size := m.LogBytes(); size > trimBytes || p.Pacer.Now >= p.trimAt {
		p.trimAt = p.Pacer.Now + trimInterval
		oldest := p.oldestNeeded(verified, size)
		m.History.Trim(oldest)
		for _, member := range m.Members {
			member.Log.Trim(oldest)
		}
	}
	for _, member := range m.Members {
		if member.End < verified {
			p.Mesh.Forget(member)
		}
	}
	m.ForgetMembers()
}

// oldestNeeded returns the first tick whose hashes and records must be kept.
func (p *Peer) oldestNeeded(verified int64, logBytes int) int64 {
	oldest := min(p.Match.Game.Oldest(), verified)
	if p.Port.Transport != nil && logBytes < keepBytes {
		oldest = min(oldest, p.Match.Confirmed()-p.Pacer.TicksIn(keepFor))
	}
	return p.Publisher.OldestNeeded(oldest)
}
