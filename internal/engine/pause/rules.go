package pause

import (
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/peer"
)

// Left returns how many more pauses a peer may begin, or false if the rules set no limit.
func (s *Schedule) Left(rules *handshake.Rules, id peer.ID) (left int, limited bool) {
	switch {
	case rules.NoPause:
		return 0, true
	case rules.Pauses == 0:
		return 0, false
	default:
		return max(rules.Pauses-s.begun[id], 0), true
	}
}

// MayPause reports whether the rules let a peer begin a pause.
func (s *Schedule) MayPause(rules *handshake.Rules, id peer.ID) bool {
	left, limited := s.Left(rules, id)
	return left > 0 || !limited
}

// Vet returns what the rules allow of an order that is about to be applied, and whether that is all of it. A pause that the
// order begins is charged to its sender. Every peer vets the same orders in the same sequence, so all count alike.
func (s *Schedule) Vet(rules *handshake.Rules, by peer.ID, o Order) (allowed Order, whole bool) {
	allowed = o
	if rules.NoSpeed {
		allowed.Speed = 0
	}
	if !s.MayPause(rules, by) {
		allowed.Pause = 0
	}
	if rules.Pauses > 0 && allowed.Pause == s.pauses+1 {
		s.charge(by, 1)
	}
	return allowed, allowed == o
}

func (s *Schedule) charge(id peer.ID, pauses int) {
	if s.begun == nil {
		s.begun = map[peer.ID]int{}
	}
	s.begun[id] += pauses
}
