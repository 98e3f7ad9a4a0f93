package capture

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isotick/isotick/peer"
)

// maxDisputes is how many seats DisputedInputs names.
const maxDisputes = 4

// seat returns what a step got for a seat. The prefix tells an empty input from an absent seat, and a new owner from an old one.
func (in Inputs) seat(seat int) string {
	switch {
	case !in.Present.Has(seat) || seat >= len(in.Seats):
		return ""
	case in.Fresh.Has(seat):
		return "*" + string(in.Seats[seat])
	}
	return "+" + string(in.Seats[seat])
}

// SeatCount returns the most seats for which any side has the inputs of the first bad tick.
func (c *Contents) SeatCount() (count int) {
	for i := range c.Sides {
		if in := c.Sides[i].Inputs; in.Tick == c.Tick {
			count = max(count, len(in.Seats))
		}
	}
	return count
}

// DisputedInputs says whose inputs for the first bad tick differ among the sides, and who ran which. It returns "" if none do.
func (c *Contents) DisputedInputs() string {
	var disputes []string
	for seat := range c.SeatCount() {
		groups := c.groupByInput(seat)
		if len(groups) < 2 {
			continue
		}
		whose := fmt.Sprintf("seat %d", seat)
		if seat < len(c.Owners) && c.Owners[seat] != peer.None {
			whose = fmt.Sprintf("peer %d's seat %d", c.Owners[seat], seat)
		}
		text := fmt.Sprintf("for %s, %s reported one input", whose, Peers(groups[0]))
		for _, group := range groups[1:] {
			text += fmt.Sprintf(", and %s another", Peers(group))
		}
		disputes = append(disputes, text)
	}
	if more := len(disputes) - maxDisputes; more > 0 {
		disputes = append(disputes[:maxDisputes], fmt.Sprintf("and so on for %d more of the seats", more))
	}
	return strings.Join(disputes, "; ")
}

// SeatsByRelevance returns every seat of the capture's inputs, with those first that are the likeliest to bear on the first
// bad tick: those that the sides differ on, then those with a new owner, a changed input, and any input.
func (c *Contents) SeatsByRelevance() []int {
	var before, bad Inputs
	count := 0
	for _, in := range c.Inputs {
		count = max(count, len(in.Seats))
		switch in.Tick {
		case c.Tick - 1:
			before = in
		case c.Tick:
			bad = in
		}
	}
	var disputed, fresh, changed, present, absent []int
	for seat := range count {
		switch {
		case len(c.groupByInput(seat)) > 1:
			disputed = append(disputed, seat)
		case bad.Fresh.Has(seat):
			fresh = append(fresh, seat)
		case bad.seat(seat) != before.seat(seat):
			changed = append(changed, seat)
		case bad.Present.Has(seat):
			present = append(present, seat)
		default:
			absent = append(absent, seat)
		}
	}
	return slices.Concat(disputed, fresh, changed, present, absent)
}

// groupByInput groups the peers by what they ran for a seat on the first bad tick, in order of ID.
func (c *Contents) groupByInput(seat int) (groups [][]peer.ID) {
	byInput := map[string][]peer.ID{}
	for i := range c.Sides {
		if s := &c.Sides[i]; s.Inputs.Tick == c.Tick && seat < len(s.Inputs.Seats) {
			input := s.Inputs.seat(seat)
			byInput[input] = append(byInput[input], s.Peer)
		}
	}
	for _, group := range byInput {
		slices.Sort(group)
		groups = append(groups, group)
	}
	slices.SortFunc(groups, slices.Compare)
	return groups
}

// Peers returns text such as "peer 2" or "peers 1, 2 and 3". ids must not be empty.
func Peers(ids []peer.ID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.Itoa(int(id))
	}
	last := len(ids) - 1
	if last == 0 {
		return "peer " + names[0]
	}
	return "peers " + strings.Join(names[:last], ", ") + " and " + names[last]
}
