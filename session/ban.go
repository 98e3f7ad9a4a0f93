package session

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/peer"
)

// Remove keeps a peer out of the match for good: another player, who is dropped on an agreed tick, an owner who has left,
// or a spectator that watches through this peer. Any player may remove any other, so put it to a vote in the game first.
// What a spectator removes, it only stops feeding.
func (s *Session[S, I]) Remove(id peer.ID) error {
	d := &s.driver
	owner := d.local != nil && id != d.self && id != peer.None && slices.Contains(d.owners, id)
	if !owner && d.player(id) == nil && d.guest(id) == nil {
		return fmt.Errorf("session: cannot remove peer %d, which is neither another player nor a spectator of this peer", id)
	}
	// The votes against a player tell the others. Of anyone else they learn by an order.
	if d.local != nil && d.player(id) == nil && !slices.Contains(d.banning, id) {
		d.banning = append(d.banning, id)
	}
	d.expel(id)
	return nil
}

// expel bans a peer, and parts from it if it is here.
func (d *driver) expel(id peer.ID) {
	d.ban(id)
	if r := d.player(id); r != nil {
		d.suspect(r, membership.Removed)
	}
	d.dismiss(func(g *guest) bool { return g.id == id })
}

func (d *driver) ban(id peer.ID) {
	if !slices.Contains(d.banned, id) {
		d.banned = slices.Insert(d.banned, 0, id) // newest first, since only so many are passed on
	}
}
