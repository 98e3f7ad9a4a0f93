package mesh

import (
	"math"

	"github.com/isotick/isotick/peer"
)

// Send sends the votes, the reliable channels and the sync packets that are due.
func (m *Mesh) Send() {
	if m.Votes.Busy() {
		m.sendVotes()
	}
	if !m.Match.Started {
		return
	}
	if unpaused, _ := m.Match.Tempo.Unpaused(); unpaused > 0 {
		m.sendUnpause()
	}
	if m.Match.Ended {
		m.noteEnd()
	}
	for p := range m.trusted() {
		newRecordsDue := p.sync.sentEnd < m.Match.Local.Log.End() && !m.yields(p)
		switch {
		case p.sync.flush:
			p.sync.flush = false
			m.sendAll(p, false)
		case newRecordsDue || m.repeatDue(p):
			m.sendSync(p, peer.Datagram, false)
		}
		if p.link.Busy() {
			p.link.SendChannels(m.Pacer.Now)
		}
	}
}

// Flush makes the next Send give each player all that it lacks, reliably.
func (m *Mesh) Flush() {
	for p := range m.trusted() {
		p.sync.flush = true
	}
}

// Leave says goodbye to each player, which then drops this peer at once.
func (m *Mesh) Leave() {
	for p := range m.trusted() {
		if p.handshake.Nonce() != 0 {
			m.sendAll(p, true)
		}
	}
}

// sendAll sends all that a player may still lack, in a way that needs no later Update.
func (m *Mesh) sendAll(p *player, bye bool) {
	m.postBacklog(p, math.MaxInt64)
	p.link.Records.Flush()
	p.link.Chat.Flush()
	p.link.SendChannels(m.Pacer.Now)
	m.sendSync(p, peer.Reliable, bye)
	m.sendSync(p, peer.Datagram, bye)
}
