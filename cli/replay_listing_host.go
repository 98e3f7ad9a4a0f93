package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

// listedHost is a host's session that keeps the listing of its replay up to date.
type listedHost[S, I any] struct {
	botSession[S, I]
	// rename brings the names of the seats up to date. It is nil if the players have none.
	rename func(names []string)
}

// listHost wraps a session. Its players' names are those in its room, or those that follow their keys in the file of --keys.
func (g GameOf[S, I]) listHost(s *session.Session[S, I], setup hostSetup) (hostSession, error) {
	h := &listedHost[S, I]{botSession: botSession[S, I]{Session: s}}
	if setup.record == nil {
		return h, nil
	}
	if g.setup != nil {
		h.describe = g.setup.Status
	}
	if setup.room != nil {
		h.rename = func(names []string) { nameByRoom(names, setup.room) }
		return h, beginListing(s, seatNames(setup.room))
	}
	peers, identifies := setup.transport.(peer.Identifier)
	if byKey := setup.keys.names(); identifies && len(byKey) > 0 {
		h.rename = func(names []string) { nameByKey(names, s.Owners(), peers, byKey) }
	}
	return h, beginListing(s, nil)
}

// nameByRoom gives each seat the name of its holder. The seat of a player who has left the room keeps its name.
func nameByRoom(names []string, room *lobby.Connection) {
	for seat, name := range seatNames(room) {
		names[seat] = cmp.Or(clip(name, replays.MaxName), names[seat])
	}
}

// nameByKey gives each seat the name of its owner. A free seat keeps that of its last one.
func nameByKey(names []string, owners []peer.ID, peers peer.Identifier, byKey map[string]string) {
	for seat, id := range owners {
		if key := peers.Identify(id).Key; key != "" {
			names[seat] = byKey[key]
		}
	}
}

// names returns the names that the list has, by the text of their fingerprints.
func (l keyList) names() map[string]string {
	names := map[string]string{}
	for key, name := range l {
		if name != "" {
			names[key.String()] = name
		}
	}
	return names
}

// Update also names the seats that have got an owner.
func (h *listedHost[S, I]) Update(now time.Time) error {
	if err := h.Session.Update(now); err != nil || h.rename == nil {
		return err
	}
	seatsPlayers := func(n session.Notice) bool { return n.Kind == session.Started || n.Kind == session.PeerJoined }
	if !slices.ContainsFunc(h.Notices(), seatsPlayers) {
		return nil
	}
	listing := h.Listing()
	if len(listing.Names) == 0 {
		listing.Names = make([]string, h.Match().Seats)
	}
	h.rename(listing.Names)
	return h.SetListing(listing)
}
