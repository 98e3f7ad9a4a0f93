package session

import (
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/peer"
)

// NeverTimeOut makes this session wait for the others without end, as a modified client might.
func (s *Session[S, I]) NeverTimeOut() { s.meshPeer().Mesh.Timeout = time.Hour }

// RecordsHeld returns the end of this session's copy of another player's input log.
func (s *Session[S, I]) RecordsHeld(id peer.ID) int64 {
	for _, p := range s.meshPeer().Mesh.Peers() {
		if p.Link.Peer == id {
			return p.Member.Log.End()
		}
	}
	return 0
}

// Resyncs returns how many resyncs the match has had.
func (s *Session[S, I]) Resyncs() int64 { return s.engine.Match.Epoch }

// Trusts reports whether this session plays with another, and does not suspect it.
func (s *Session[S, I]) Trusts(other *Session[S, I]) bool {
	for _, p := range s.meshPeer().Mesh.Peers() {
		if p.Link.Peer == other.engine.Port.Self {
			return p.Member.Trusted() && p.Member.Admission.Nonce == other.engine.Port.Nonce
		}
	}
	return false
}

// Knows reports whether this session plays or has played with another, as that one's newest stay.
func (s *Session[S, I]) Knows(other *Session[S, I]) bool {
	for _, p := range s.meshPeer().Mesh.Peers() {
		if p.Link.Peer == other.engine.Port.Self {
			return p.Member.Admission.Nonce == other.engine.Port.Nonce
		}
	}
	return false
}

// ForceOrders asks for a pause, and for the top speed, whatever the rules say.
func (s *Session[S, I]) ForceOrders() {
	s.engine.Match.Tempo.AskPause()
	s.engine.Match.Tempo.AskSpeed(pause.MaxSpeed)
}

// DisregardRules makes a session that has shaken hands behave as if the match had no rules.
func (s *Session[S, I]) DisregardRules() { s.engine.Port.Terms.Rules = handshake.Rules{} }

// ClaimRules makes this session name rules in the handshake that its settings would be refused under.
func (s *Session[S, I]) ClaimRules(rules Rules) { s.engine.Port.Terms.Rules = handshake.Rules(rules) }

// Accuse votes against another player for any reason.
func (s *Session[S, I]) Accuse(id peer.ID, why DropReason) {
	s.meshPeer().Mesh.Suspect(s.engine.Match.Other(id), membership.Reason(why))
}

// OrderBan orders every player to ban a peer.
func (s *Session[S, I]) OrderBan(id peer.ID) {
	const orderBan = 3
	s.Order([]byte{orderBan, byte(id), byte(id >> 8)})
}
