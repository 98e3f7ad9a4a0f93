// Package roster knows what to call the players of a match.
package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
)

const longestName = 14

// Match is what a roster reads of a session or of a replica's client.
type Match interface {
	Owners() []peer.ID
	Server() peer.ID
}

// Roster names the seats and the peers of a live match. It goes by who owns each seat now, which a saved game or a server may change.
type Roster struct {
	Match Match
	// Self is this machine, or peer.None offline.
	Self peer.ID
	// Chosen holds the names that the players gave themselves.
	Chosen map[peer.ID]string
	// Bots holds the seats that the program plays.
	Bots []kernel.Seat
	// Absent says, by seat, who is to be marked as away. It may be short.
	Absent []bool
}

// Names returns a name for each seat, for sentences and for the replay.
func (r *Roster) Names() []string {
	owners := r.Match.Owners()
	names := make([]string, len(owners))
	for seat, owner := range owners {
		names[seat] = r.name(kernel.Seat(seat), owner)
	}
	return names
}

func (r *Roster) name(seat kernel.Seat, owner peer.ID) string {
	if slices.Contains(r.Bots, seat) {
		return fmt.Sprint("Bot ", seat+1)
	}
	return nameOr(r.Chosen[owner], seat)
}

// Labels returns the names as a scoreboard shows them, which says whether a seat is the player's own, free or away.
func (r *Roster) Labels() []string {
	labels := r.Names()
	if r.Self == peer.None {
		return labels
	}
	for seat, owner := range r.Match.Owners() {
		switch {
		case owner == r.Self && r.Chosen[owner] == "" && !slices.Contains(r.Bots, kernel.Seat(seat)):
			labels[seat] += " (you)"
		case owner == peer.None:
			labels[seat] += " (free)"
		case seat < len(r.Absent) && r.Absent[seat]:
			labels[seat] += " (away)"
		}
	}
	return labels
}

// Who describes a peer. If the peer no longer owns a seat, it is named after the first of the seats that it had.
func (r *Roster) Who(id peer.ID, had ...kernel.Seat) words.Who {
	who := words.Who{Name: "Another player", Self: id == r.Self || r.Self == peer.None}
	switch seat := slices.Index(r.Match.Owners(), id); {
	case id == peer.None:
	case id == r.Match.Server():
		who.Name = cmp.Or(OneLine(r.Chosen[id], longestName), "The server")
	case seat >= 0:
		who.Name = nameOr(r.Chosen[id], kernel.Seat(seat))
	case len(had) > 0:
		who.Name = nameOr(r.Chosen[id], had[0])
	}
	return who
}

// OfListing returns a name for each seat of a replay.
func OfListing(listing replays.Listing, seats int) []string {
	names := make([]string, seats)
	for seat := range kernel.Seat(seats) {
		names[seat] = nameOr(listing.Name(seat), seat)
	}
	return names
}

func nameOr(chosen string, seat kernel.Seat) string {
	return cmp.Or(OneLine(chosen, longestName), fmt.Sprint("Player ", seat+1))
}

// OneLine makes a stranger's text fit to show: printable, on one line, and no longer than so many letters.
func OneLine(text string, letters int) string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	return strings.TrimSpace(fmt.Sprintf("%.*s", letters, strings.Join(parts, " ")))
}
