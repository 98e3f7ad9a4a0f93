package mesh

import (
	"slices"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/netcode/reliable"
	"github.com/isotick/isotick/peer"
)

// Greet repeats the hellos until the match starts. To a peer that has started, they also show that this one is alive.
func (m *Mesh) Greet(chores bool) {
	m.startIfConnected()
	if m.Match.Started {
		return
	}
	for p := range m.trusted() {
		if p.handshake.Due(m.Pacer.Now) {
			p.link.Watch.Ask()
			m.sendHello(p.link, peer.Datagram, handshake.Hello{Echo: p.handshake.Nonce()})
		}
	}
	if !chores {
		return
	}
	// The match may be going on among latecomers alone, of whom the owners' list knows nothing.
	for _, id := range m.Sources {
		if id != m.Port.Self && m.player(id) == nil {
			m.sendHello(m.Port.Link(id), peer.Datagram, handshake.Hello{})
		}
	}
}

// startIfConnected begins the match once every player has accepted this session or been given up on.
func (m *Mesh) startIfConnected() {
	if m.Host.SaveHops() > 0 {
		return
	}
	for p := range m.trusted() {
		if !p.handshake.Bound() {
			return
		}
	}
	for p := range m.trusted() {
		p.link.Watch.Answer()
	}
	m.Host.Connected()
}

func (m *Mesh) sendHello(l *link.Link, lane peer.Lane, h handshake.Hello) {
	h.Oldest = m.Match.History.Oldest()
	h.SaveHops = m.Host.SaveHops()
	if m.Port.Resumed {
		h.Seats = match.SeatsOf(m.Match.Owners, l.Peer)
	}
	if reseated := m.Port.Terms.Seating != 0; reseated && h.Seats.Empty() {
		h.Seats = match.SeatsOf(m.Match.Owners, peer.None)
	}
	l.SendHello(lane, h, m.Pacer.Now)
}

// onHello handles a hello from any peer. p is nil if the sender is no player.
func (m *Mesh) onHello(from peer.ID, p *player, data []byte) bool {
	body, ok := m.Port.MatchKey.Open(data)
	if !ok {
		if p != nil && m.hasMovedOn(p, data) {
			m.suspect(p, membership.Left)
		}
		return false
	}
	h, err := handshake.Parse(body)
	if err != nil || from == m.Port.Self {
		return false
	}
	if m.saysLate(from, p, &h) {
		m.Host.FoundLate(from, &h)
		return true
	}
	if p != nil && !m.Match.Started && h.Depth > 0 {
		// Another player has told that peer that it is late, so the peer follows the match and will not shake hands.
		m.suspect(p, membership.Restarted)
	}
	if p != nil && m.wantsHandshake(p, &h) {
		return m.shakeHands(p, &h)
	}
	if !h.Satisfied {
		m.answerStranger(from, p, &h)
	}
	return true
}

// hasMovedOn reports whether a hello under another match's key shows that a player is in the next match. It may as well be
// a stray one of the match before. So the player must have stopped answering, and the hello must be from a later session,
// whose nonce is larger.
func (m *Mesh) hasMovedOn(p *player, data []byte) bool {
	quiet := p.link.Watch.Quiet() > m.heartbeat()+p.link.RoundTrip()
	if !m.Match.Ended || !quiet || len(data) <= packet.Overhead {
		return false
	}
	h, err := handshake.Parse(packet.Body(data))
	return err == nil && int64(h.Nonce-p.handshake.Nonce()) > 0
}

// saysLate reports whether a hello says that the match is running without this session.
func (m *Mesh) saysLate(from peer.ID, p *player, h *handshake.Hello) bool {
	if !h.Late || m.Match.Started {
		return false
	}
	believed := p != nil || slices.Contains(m.Sources, from)
	return believed && h.Echo == m.Port.Nonce && h.Terms == m.Port.TermsToFollow(h)
}

// wantsHandshake reports whether a hello belongs to the handshake with a player. After the start, only a player that has
// yet to send a sync packet needs one. A later hello with the same nonce is from a new process whose clock began at the
// same time, and is answered as a stranger's.
func (m *Mesh) wantsHandshake(p *player, h *handshake.Hello) bool {
	if !p.trusted() || h.Depth > 0 {
		return false
	}
	stillConnecting := h.Nonce == p.handshake.Nonce() && !p.hasSpoken()
	return !m.Match.Started || stillConnecting
}

// answerStranger sends the terms and keeps no trace of the sender, so that a newcomer's mistake cannot end a match.
func (m *Mesh) answerStranger(from peer.ID, p *player, h *handshake.Hello) {
	answer := handshake.Hello{Echo: h.Nonce, Satisfied: true, Late: m.Match.Started}
	if p == nil {
		m.sendHello(m.Port.Link(from), peer.Datagram, answer)
		return
	}
	answer.Late = answer.Late || !p.trusted()
	m.sendHello(p.link, peer.Datagram, answer)
}

func (m *Mesh) shakeHands(p *player, h *handshake.Hello) bool {
	awaitsSave := h.SaveHops > 0 && !m.Port.Resumed && !m.Port.Terms.Rules.NoResume
	if h.Terms != m.Port.Terms || awaitsSave {
		return !m.Match.Started && m.onOtherTerms(p, h)
	}
	switch p.handshake.Receive(h, m.Port.Nonce) {
	case handshake.Stale:
		return false
	case handshake.Stranger:
		m.sendHello(p.link, peer.Datagram, handshake.Hello{})
		return true
	case handshake.First, handshake.Replaced:
		p.member.Admission.Nonce = h.Nonce
		p.member.Admission.Window = h.Window
		p.link.Chat.Receiver = reliable.Receiver{} // What has come so far was from an earlier session.
		m.setKeys(p)
	case handshake.Same:
	}
	if h.Echo == m.Port.Nonce {
		p.link.Watch.Answer()
	}
	if !h.Satisfied {
		m.sendHello(p.link, peer.Datagram, handshake.Hello{Echo: h.Nonce, Satisfied: p.handshake.Bound()})
	}
	return true
}

// onOtherTerms ends the session, unless all that differs is a saved game which one side has, or waits for.
func (m *Mesh) onOtherTerms(p *player, h *handshake.Hello) (valid bool) {
	own := m.Port.Terms
	if onlyOneResumes := h.Resumed != m.Port.Resumed; onlyOneResumes {
		own = own.WithOrigin(&h.Terms)
	}
	switch difference := own.Differ(&h.Terms); {
	case difference != "":
		m.FailMismatch(p.id(), difference)
	case own.Rules.NoResume:
		m.FailMismatch(p.id(), "differs in whether the match begins from a saved game, which Config.Rules.NoResume forbids")
	case h.Late && m.Port.Resumed:
		m.FailMismatch(p.id(), "has begun the match without this peer's saved game; join without Config.Resume, or begin again")
	default:
		m.Host.OtherOrigin(p.id(), h)
	}
	return true
}

// Excuse keeps a player that is busy with a saved game from timing out before the handshake.
func (m *Mesh) Excuse(id peer.ID) {
	if p := m.trustedPlayer(id); p != nil {
		p.link.Watch.Progress()
	}
}

// FailMismatch ends the session. A failed session cannot repeat its hello, so the terms go out once more on the reliable
// lane. Every other player then reports the difference, and not a timeout.
func (m *Mesh) FailMismatch(id peer.ID, difference string) {
	for other := range m.trusted() {
		m.sendHello(other.link, peer.Reliable, handshake.Hello{Satisfied: true})
	}
	m.Status.Fail(status.Errorf(status.ErrMismatch, "peer %d %s", id, difference))
}
