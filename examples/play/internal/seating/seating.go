// Package seating turns the state of a room into the rows of its screen, and says what a member may do with each.
package seating

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
)

// NoSeat is the seat of a spectator's row.
const NoSeat kernel.Seat = -1

// Rules say which seats a game can do without a player in.
type Rules struct {
	Bots bool
	// Absences says that a match can begin with empty seats, and take latecomers.
	Absences bool
}

// Row is a seat, or a spectator.
type Row struct {
	Seat kernel.Seat
	Kind lobby.SeatKind // of a vacant seat
	// Member is nil for a vacant seat.
	Member      *lobby.Member
	Name        string // of the member, fit to show
	Self, Owner bool
	Color       Color // of a seat
	// Wants is the seat that this one's holder waits to swap to, or NoSeat.
	Wants kernel.Seat
}

// Table is a room as one member sees it.
type Table struct {
	// Rows has the seats in order, and then the spectators.
	Rows []Row
	// Own is this member's row.
	Own Row

	Seats, Taken, Ready, Free, Bots, Spectators int
	// Undecided is how many players are still in the last match. The seats are fixed until none is.
	Undecided int

	rules Rules
	quick bool
}

// New lays a room out.
func New(room lobby.State, rules Rules) Table {
	t := Table{Seats: len(room.Lineup), Own: Row{Seat: NoSeat, Wants: NoSeat}, rules: rules, quick: room.Quick}
	members := make(map[peer.ID]*lobby.Member, len(room.Members))
	for i, m := range room.Members {
		members[m.ID] = &room.Members[i]
	}
	colors := Colors(room.Lineup)
	for seat, place := range room.Lineup {
		t.add(&room, Row{Seat: kernel.Seat(seat), Kind: place.Kind, Member: members[place.Holder], Color: colors[seat]})
	}
	for seat, place := range room.Lineup {
		if place.Wanted && place.WantedBy >= 0 && int(place.WantedBy) < t.Seats {
			t.Rows[place.WantedBy].Wants = kernel.Seat(seat)
		}
	}
	for _, m := range room.Members {
		if m.Spectator {
			t.add(&room, Row{Seat: NoSeat, Member: members[m.ID]})
		}
	}
	if own := t.OwnIndex(); own >= 0 {
		t.Own = t.Rows[own]
	}
	return t
}

func (t *Table) add(room *lobby.State, row Row) {
	row.Wants = NoSeat
	if m := row.Member; m != nil {
		row.Name = Name(*m)
		row.Self = m.ID == room.Self
		row.Owner = m.ID == room.Owner
	}
	t.Rows = append(t.Rows, row)
	t.count(row)
}

func (t *Table) count(row Row) {
	switch {
	case row.Seat == NoSeat:
		t.Spectators++
	case row.Member != nil:
		t.Taken++
		if row.Undecided() {
			t.Undecided++
		} else if row.Member.Ready {
			t.Ready++
		}
	case row.Kind == lobby.Free:
		t.Free++
	case row.Kind == lobby.Bot:
		t.Bots++
	}
}

// OwnIndex returns the place of this member's row, or -1.
func (t *Table) OwnIndex() int { return slices.IndexFunc(t.Rows, func(r Row) bool { return r.Self }) }

// Suitor returns the row of a player who waits to swap with this member, or false.
func (t *Table) Suitor() (Row, bool) {
	for _, row := range t.Rows {
		if t.Own.Plays() && row.Wants == t.Own.Seat {
			return row, true
		}
	}
	return Row{}, false
}

// Plays reports whether the row is a seat.
func (r Row) Plays() bool { return r.Seat != NoSeat }

// Undecided reports whether the room still counts the row's member as in the last match.
func (r Row) Undecided() bool { return r.Member != nil && (r.Member.InMatch || r.Member.Left) }

// Name returns what to call a member. It is printable, and on one line.
func Name(m lobby.Member) string {
	const longest = 24
	unnamed := fmt.Sprint("Player ", m.Seat+1)
	if m.Spectator {
		unnamed = "A spectator"
	}
	return cmp.Or(roster.OneLine(m.Name, longest), unnamed)
}
