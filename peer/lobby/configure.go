package lobby

import (
	"slices"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// Configure fills in all that a room decides of a session's config, for any netcode, and for a latecomer, a returning player or a
// spectator too. Set Config.Admit first if the game has one: a peer then needs the consent of both the room and the game.
//
// A replicated match has no spectators without such an Admit, since one could tell a player what it sees.
func Configure[S, I any](config *session.Config[S, I], c *Connection) {
	config.Transport, config.MatchID, config.Claim = c.Transport, c.MatchID, c.Claim
	state := c.Room.State()
	own := config.Admit
	config.Admit = func(id peer.ID, seats []kernel.Seat) bool {
		switch {
		case !c.admits(id, seats):
			return false
		case own != nil:
			return own(id, seats)
		}
		return len(seats) > 0 || state.Netcode != Replica
	}
	if c.Server != peer.None && !c.Serves() {
		return // The server tells its clients the rest.
	}
	config.Match, config.Owners, config.Late = c.Match, c.Owners, c.Late
	if !c.Late || config.Sources != nil || c.Serves() {
		return
	}
	// Latecomers may be the only players who are left.
	for _, m := range state.Members {
		if !m.Spectator && m.ID != state.Self {
			config.Sources = append(config.Sources, m.ID)
		}
	}
}

// admits reports whether the room has given a peer some seats, or with none has let it in.
func (c *Connection) admits(id peer.ID, seats []kernel.Seat) bool {
	m, known := c.Room.links.member(id)
	return known && !slices.ContainsFunc(seats, func(seat kernel.Seat) bool { return !holds(&m, seat) })
}

func holds(m *protocol.Member, seat kernel.Seat) bool { return slices.Contains(m.Seats, int(seat)) }
