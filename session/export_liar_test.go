package session

import (
	"time"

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
