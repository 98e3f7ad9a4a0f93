package session

import (
	"slices"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Owners returns, by seat, who was last admitted to it. A peer that has been dropped keeps its claim until another is.
func (s *Session[S, I]) Owners() []peer.ID { return slices.Clone(s.driver.owners) }

// LocalSeats returns this peer's seats in order, for a view to follow: all of them with no transport, none on a
// spectator, and those of Config.Claim once the peer is admitted.
func (s *Session[S, I]) LocalSeats() []kernel.Seat {
	d := &s.driver
	if d.follower != nil {
		return seatList(d.follower.seats & seatsOf(d.owners, d.self))
	}
	return seatList(d.local.Seats)
}

// Spectators returns the spectators that this peer feeds.
func (s *Session[S, I]) Spectators() (ids []peer.ID) {
	for _, g := range s.driver.guests {
		if g.request.Seats == 0 {
			ids = append(ids, g.id)
		}
	}
	return ids
}
