package session

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Remove drops another player on an agreed tick, or a spectator that watches through this peer, and keeps it from coming
// back. Any player may remove any other, so put it to a vote in the game first.
func (s *Session[S, I]) Remove(id peer.ID) error {
	d := &s.driver
	r, g := d.player(id), d.guest(id)
	if r == nil && g == nil {
		return fmt.Errorf("session: cannot remove peer %d, which is neither another player nor a spectator of this peer", id)
	}
	if d.ban(id); r != nil {
		d.suspect(r, membership.Removed)
	}
	d.dismiss(func(other *guest) bool { return other == g })
	return nil
}

// Owners returns, by seat, who was last admitted to it. A peer that has been dropped keeps its claim until another is.
func (s *Session[S, I]) Owners() []peer.ID { return slices.Clone(s.driver.owners) }

// LocalSeats returns this peer's seats in order, for a view to follow: all of them with no transport, none on a
// spectator, and those of Config.Claim once the peer is admitted.
func (s *Session[S, I]) LocalSeats() []kernel.Seat {
	return seatList(seatsOf(s.driver.owners, s.driver.self))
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
