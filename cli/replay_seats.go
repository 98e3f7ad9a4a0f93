package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// How much of a match's owners the text shows: a plain list for a few seats, and otherwise the seats of the first few peers.
const maxPlainOwners, maxShownOwners = 16, 8

// maxSeatsText is the most bytes of a list of seats that the text shows. Any list of the first 64 seats fits.
const maxSeatsText = 256

// seatsText lists seats, with each long run as a range.
func seatsText(list []int) string {
	text := seats.Of(list...).Join(", ")
	switch {
	case text == "":
		return "none"
	case len(text) > maxSeatsText:
		whole := text[:strings.LastIndex(text[:maxSeatsText], ",")]
		return fmt.Sprintf("%s, ... (%d in all)", whole, len(list))
	}
	return text
}

// namedSeats is seatsText after the word seat or seats.
func namedSeats(list []int) string {
	if len(list) == 1 {
		return "seat " + seatsText(list)
	}
	return "seats " + seatsText(list)
}

// ownersText says who owned the seats when a replay began.
func ownersText(owners []peer.ID) string {
	if len(owners) <= maxPlainOwners && !slices.Contains(owners, peer.None) {
		return "peers " + numberList(owners)
	}
	owned := map[peer.ID][]int{}
	var players []peer.ID
	for seat, id := range owners {
		if id != peer.None && owned[id] == nil {
			players = append(players, id)
		}
		owned[id] = append(owned[id], seat)
	}
	if len(players) == 0 {
		return "none at the start"
	}
	var parts []string
	for _, id := range players[:min(len(players), maxShownOwners)] {
		parts = append(parts, fmt.Sprintf("peer %d has %s", id, namedSeats(owned[id])))
	}
	if more := len(players) - maxShownOwners; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more, which --json lists", more))
	}
	return strings.Join(parts, "; ")
}

// changeGroup is the seats to which the same thing happened on one tick.
type changeGroup struct {
	tick  kernel.Tick
	kind  string
	fresh bool
	seats []int
}

// groupChanges takes changes in the order of their ticks.
func groupChanges(changes []seatChange) (groups []changeGroup) {
	first := 0 // of the groups of the newest tick
	for _, c := range changes {
		if first < len(groups) && groups[first].tick != c.Tick {
			first = len(groups)
		}
		i := slices.IndexFunc(groups[first:], func(g changeGroup) bool { return g.kind == c.Kind && g.fresh == c.Fresh })
		if i < 0 {
			groups = append(groups, changeGroup{tick: c.Tick, kind: c.Kind, fresh: c.Fresh, seats: []int{c.Seat}})
			continue
		}
		group := &groups[first+i]
		group.seats = append(group.seats, c.Seat)
	}
	return groups
}

func (g changeGroup) text() string {
	text := fmt.Sprintf("%s on tick %d", namedSeats(g.seats), g.tick)
	if g.fresh {
		return text + ", with a new owner"
	}
	return text
}
