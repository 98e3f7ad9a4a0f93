package seating

import (
	"context"
	"slices"

	"github.com/isotick/isotick/examples/play/internal/visit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/lobby"
)

// Action is something that the room would let this member do. The screen offers no other, since a refusal does not say its reason in a
// way that a program can read.
type Action struct {
	Label   string
	Request visit.Request
}

// KindNames are what the screen calls the kinds of vacant seat.
var KindNames = map[lobby.SeatKind]string{
	lobby.Free: "Waiting for a player", lobby.Open: "Open to a latecomer", lobby.Bot: "Bot", lobby.Closed: "Closed",
}

var kindActions = map[lobby.SeatKind]string{
	lobby.Free: "Wait for a player", lobby.Open: "Leave open to a latecomer", lobby.Bot: "Give to a bot", lobby.Closed: "Close to everyone",
}

// Governs reports whether this member may arrange the room, lock it and kick.
func (t *Table) Governs() bool { return t.Own.Owner && !t.quick }

// Arranges reports whether this member may now change the number and the kinds of the seats.
func (t *Table) Arranges() bool { return t.Governs() && t.Undecided == 0 }

// Actions returns what this member may do with a row.
func (t *Table) Actions(row Row) (actions []Action) {
	if t.Undecided == 0 {
		actions = t.moves(row)
	}
	switch {
	case row.Member == nil && t.Arranges():
		for _, kind := range t.kinds() {
			if kind != row.Kind {
				actions = append(actions, Action{kindActions[kind], setSeats(kind, row.Seat)})
			}
		}
	case row.Member != nil && !row.Self && t.Governs():
		actions = append(actions,
			Action{"Kick", visit.Call((*lobby.Room).Kick, row.Member.Fingerprint)},
			Action{"Ban", visit.Call((*lobby.Room).Ban, row.Member.Fingerprint)})
	}
	return actions
}

// moves returns the ways in which this member may get into a row's seat, or out of its own.
func (t *Table) moves(row Row) []Action {
	own := t.Own
	switch {
	case row.Self:
		if action, allowed := t.SwitchRole(); allowed {
			return []Action{action}
		}
		return nil
	case row.takeable():
		return []Action{{"Sit here", sit(row.Seat)}}
	case row.Member == nil || !row.Plays() || !own.Plays():
		return nil
	case own.Wants == row.Seat:
		return []Action{{"Stop asking to swap", swap(own.Seat, own.Seat)}}
	case row.Wants == own.Seat:
		return []Action{{"Agree to swap", swap(own.Seat, row.Seat)}}
	case t.Governs():
		return []Action{{"Swap seats", swap(own.Seat, row.Seat)}}
	}
	return []Action{{"Ask to swap seats", swap(own.Seat, row.Seat)}}
}

// SwitchRole returns the action that makes a player a spectator or a spectator a player, or false if the room would refuse it.
func (t *Table) SwitchRole() (_ Action, allowed bool) {
	if t.quick || t.Undecided > 0 {
		return Action{}, false
	}
	if t.Own.Plays() {
		return Action{"Watch instead", sit()}, t.Taken > 1
	}
	vacant := slices.IndexFunc(t.Rows, Row.takeable)
	return Action{"Take a seat", sit(kernel.Seat(vacant))}, vacant >= 0
}

// StartWithFewer returns the action that stops waiting for more players, or false if there is none.
func (t *Table) StartWithFewer() (_ Action, allowed bool) {
	start := func(ctx context.Context, room *lobby.Room) error { return room.Start(ctx) }
	return Action{"Start with fewer", start}, t.Arranges() && t.rules.Absences && t.Free > 0
}

// Fills returns the actions that set every vacant seat at once.
func (t *Table) Fills() (actions []Action) {
	if !t.Arranges() {
		return nil
	}
	for _, kind := range t.kinds() {
		var seats []kernel.Seat
		for _, row := range t.Rows {
			if row.Member == nil && row.Kind != kind {
				seats = append(seats, row.Seat)
			}
		}
		if len(seats) > 0 {
			actions = append(actions, Action{kindActions[kind], setSeats(kind, seats...)})
		}
	}
	return actions
}

func (t *Table) kinds() []lobby.SeatKind {
	kinds := []lobby.SeatKind{lobby.Free}
	if t.rules.Bots {
		kinds = append(kinds, lobby.Bot)
	}
	if t.rules.Absences {
		kinds = append(kinds, lobby.Open, lobby.Closed)
	}
	return kinds
}

func (r Row) takeable() bool {
	return r.Member == nil && (r.Kind == lobby.Free || r.Kind == lobby.Open)
}

func sit(seats ...kernel.Seat) visit.Request {
	return func(ctx context.Context, room *lobby.Room) error { return room.Sit(ctx, seats...) }
}

func swap(from, to kernel.Seat) visit.Request {
	return func(ctx context.Context, room *lobby.Room) error { return room.Swap(ctx, from, to) }
}

func setSeats(kind lobby.SeatKind, seats ...kernel.Seat) visit.Request {
	requests := make([]visit.Request, len(seats))
	for i, seat := range seats {
		requests[i] = func(ctx context.Context, room *lobby.Room) error { return room.SetSeat(ctx, seat, kind) }
	}
	return visit.Spaced(requests)
}
