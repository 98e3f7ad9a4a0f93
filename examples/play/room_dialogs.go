package main

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/examples/play/internal/seating"
	"github.com/isotick/isotick/examples/play/internal/visit"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/peer/lobby"
)

// askAbout offers what can be done with a row. The actions are fixed now, so a kick cannot hit someone who takes the seat meanwhile.
func (r *room) askAbout(row seating.Row) {
	title := row.Name
	note := "This member is watching."
	if row.Plays() {
		note = fmt.Sprintf("This player is in seat %d.", row.Seat+1)
	}
	if row.Member == nil {
		title = fmt.Sprint("Seat ", row.Seat+1)
		note = seating.KindNames[row.Kind] + "."
	}
	r.offerActions(title, note, r.table.Actions(row))
}

func (r *room) askFill() {
	r.offerActions("ALL VACANT SEATS", "This sets every seat that has no player.", r.table.Fills())
}

func (r *room) offerActions(title, note string, actions []seating.Action) {
	if len(actions) == 0 {
		return
	}
	r.page.Open(title, note, func() (rows []widget.Widget) {
		for _, action := range actions {
			rows = append(rows, r.button(action))
		}
		return rows
	})
}

// askSettings lets the owner change the room. Nothing is sent before Apply, since a new size takes back everyone's ready flag.
func (r *room) askSettings() {
	listing, seats := r.status.Listing, r.table.Seats
	var password string
	apply := func() {
		ask := r.app.visit.Ask
		ask(visit.Call((*lobby.Room).SetListing, listing))
		if password != "" {
			ask(visit.Call((*lobby.Room).SetPassword, password))
		}
		if seats != r.table.Seats {
			ask(visit.Call((*lobby.Room).Resize, seats))
		}
		r.page.Dismiss()
	}
	r.page.Open("ROOM SETTINGS", "Those who are in the room need no new password.", func() []widget.Widget {
		hint := "none"
		if r.status.Locked {
			hint = "unchanged"
		}
		rows := []widget.Widget{
			widget.Text("Title", widget.Field{Text: &listing.Title, Limit: longestText, Hint: "none"}, apply),
			widget.Switch("Public", &listing.Public),
			passwordField(&password, hint, apply),
		}
		sizes := slices.DeleteFunc(slices.Clone(r.offer().sizes), func(size int) bool { return size < r.table.Taken })
		if r.table.Arranges() && len(sizes) > 0 && len(r.offer().sizes) > 1 {
			rows = append(rows, widget.Choice("Seats", fmt.Sprint(seats), &seats, sizes...))
		}
		return append(append(rows, widget.Button("Apply", apply)), r.undoRows()...)
	})
}

// undoRows returns the buttons that open the room again to those whom it keeps out.
func (r *room) undoRows() (rows []widget.Widget) {
	if r.status.Locked {
		rows = append(rows, r.button(seating.Action{Label: "Remove the password", Request: visit.Call((*lobby.Room).SetPassword, "")}))
	}
	// A room knows only the keys of those whom it has banned, so there are no names to choose from.
	var lifts []visit.Request
	for _, key := range r.status.Bans {
		lifts = append(lifts, visit.Call((*lobby.Room).Unban, key))
	}
	if len(lifts) > 0 {
		rows = append(rows, r.button(seating.Action{Label: "Lift all bans", Request: visit.Spaced(lifts)}))
	}
	return rows
}

// backInRoom answers Escape in a room: it closes the dialog, or else asks whether the player wants to leave.
func backInRoom(a *app, page *widget.Page) {
	if page.Dismiss() {
		return
	}
	page.Open("LEAVE THE ROOM?", "You go back to the list of rooms.", func() []widget.Widget {
		return []widget.Widget{widget.Button("Leave", func() { a.goHome("") })}
	})
	page.Dialog.Focus.Give(widget.Back)
}
