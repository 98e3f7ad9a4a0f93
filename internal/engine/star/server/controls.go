package server

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/peer"
)

func (s *Server) order(carryOut func()) { s.orders = append(s.orders, carryOut) }

func (s *Server) obeyOrders() {
	orders := s.orders
	s.orders = nil
	for _, carryOut := range orders {
		// Clients stop reading the log at its last tick.
		if !s.Ledger.Ended {
			carryOut()
		}
	}
}

func (s *Server) checkKnown(verb string, id peer.ID) error {
	known := id != s.Port.Self && id != peer.None && (s.byPeer[id] != nil || slices.Contains(s.Ledger.Owners, id))
	if !known {
		return fmt.Errorf("session: cannot %s peer %d, which is neither a client nor an owner of a seat", verb, id)
	}
	return nil
}

// Remove keeps a peer out of the match for good, and frees its seats.
func (s *Server) Remove(id peer.ID) error {
	if err := s.checkKnown("remove", id); err != nil {
		return err
	}
	s.order(func() {
		s.write(ledger.Entry{Kind: ledger.Ban, Peer: id})
		s.release(id, protocol.Banned)
		if slices.Contains(s.Ledger.Successors, id) {
			rest := slices.DeleteFunc(s.Successors(), func(other peer.ID) bool { return other == id })
			s.write(ledger.Entry{Kind: ledger.Succeed, Peers: rest})
		}
	})
	return nil
}

// Release frees a peer's seats, and ends its session. It may come again as any stranger may.
func (s *Server) Release(id peer.ID) error {
	if err := s.checkKnown("release", id); err != nil {
		return err
	}
	s.order(func() { s.release(id, protocol.Released) })
	return nil
}

func (s *Server) release(id peer.ID, verdict protocol.Verdict) {
	if c := s.byPeer[id]; c != nil {
		s.close(c, verdict, membership.Removed)
	}
	delete(s.absentSince, id)
	if slices.Contains(s.Ledger.Owners, id) {
		s.write(ledger.Entry{Kind: ledger.Release, Peer: id})
	}
}

// CheckSuccessors returns an error if a server cannot name these successors.
func CheckSuccessors(self peer.ID, ids []peer.ID) error {
	if len(ids) > ledger.MaxSuccessors {
		return fmt.Errorf("there are %d successors, and the limit is %d", len(ids), ledger.MaxSuccessors)
	}
	for i, id := range ids {
		if id == peer.None || id == self || slices.Contains(ids[:i], id) {
			return fmt.Errorf("the successors are %v; name each once, and neither peer.None nor the server, which is peer %d", ids, self)
		}
	}
	return nil
}

// SetSuccessors says who takes over, in order.
func (s *Server) SetSuccessors(ids []peer.ID) error {
	if err := CheckSuccessors(s.Port.Self, ids); err != nil {
		return fmt.Errorf("session: %w", err)
	}
	if err := s.checkStandbys(ids); err != nil {
		return err
	}
	ids = slices.Clone(ids)
	s.order(func() {
		s.write(ledger.Entry{Kind: ledger.Succeed, Peers: ids})
		s.dismissStandbys()
	})
	return nil
}

// Pause stops the match before the next tick.
func (s *Server) Pause() {
	s.order(func() {
		s.Match.Tempo.AskPause()
		s.writeTempo()
	})
}

// Unpause ends the pause.
func (s *Server) Unpause() {
	s.order(func() {
		if s.Match.Tempo.Holds(s.Ledger.Tick) {
			s.write(ledger.Entry{Kind: ledger.Unpause})
			if s.Ledger.Begun {
				s.seatLoaded()
			}
		}
	})
}

// SetSpeed changes the speed from the next tick.
func (s *Server) SetSpeed(speed int) error {
	s.order(func() {
		s.Match.Tempo.AskSpeed(speed)
		s.writeTempo()
	})
	return nil
}

func (s *Server) writeTempo() {
	if s.Match.Tempo.HasOrder() {
		s.write(ledger.Entry{Kind: ledger.Tempo, Order: s.Match.Tempo.Take(0)})
	}
}
