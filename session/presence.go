package session

import (
	"slices"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Owners returns, by seat, who was last admitted to it. A peer that has been dropped keeps its claim until another is,
// or until a server releases it.
func (s *Session[S, I]) Owners() []peer.ID { return slices.Clone(s.engine.Match.Owners) }

// LocalSeats returns this peer's seats in order, for a view to follow: all of them with no transport, none on a
// spectator, and those of Config.Claim once the peer is admitted.
func (s *Session[S, I]) LocalSeats() []kernel.Seat {
	return seats.List[kernel.Seat](s.engine.Topology.LocalSeats())
}

// Spectators returns the spectators that this peer feeds.
func (s *Session[S, I]) Spectators() []peer.ID { return s.engine.Topology.Spectators() }

// Remove keeps a peer out of the match for good: another player, who is dropped on an agreed tick, an owner who has left,
// or a spectator that watches through this peer. Any player may remove any other, so put it to a vote in the game first,
// or forbid it in Config.Rules. On a spectator, Remove only stops feeding that peer. In a hosted match only the server may
// remove, which frees the seats.
func (s *Session[S, I]) Remove(id peer.ID) error { return s.engine.Topology.Remove(id) }
