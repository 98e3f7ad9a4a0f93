package main

import (
	"cmp"
	"strings"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/lobbyview"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/seating"
	"github.com/isotick/isotick/examples/play/internal/visit"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/lobby"
)

var membersBox = geom.R(30, 130, 760, 12*widget.RowHeight)

// room is the scene of a room before its match. It reads the room anew for each frame, so a request shows when the server has granted it.
type room struct {
	app   *app
	entry entry
	page  widget.Page
	rows  widget.List
	chat  chatPanel
	copy  copyButton

	status visit.Status
	table  seating.Table
}

func newRoom(a *app, e entry) *room {
	r := &room{app: a, entry: e, chat: newChatPanel(a.visit), copy: copyButton{label: "Copy the link"}}
	r.rows.Box = membersBox
	r.read()
	r.rows.Follow(0, len(r.table.Rows))
	r.rows.Select(r.table.OwnIndex())
	return r
}

func (r *room) read() {
	r.status = r.app.visit.Status()
	r.table = seating.New(r.status.State, r.offer().rules(r.status.Dedicated))
}

func (r *room) offer() offer { return offers[r.entry.config.Game] }

func (r *room) Update(f *controls.Frame) error {
	r.read()
	switch s := r.status; {
	case s.Ended != nil:
		r.app.endedVisit(s.Ended)
	case !s.Entered:
		// A quick match has lost a player, and searches again.
		r.app.showEntering(r.entry)
	case s.Match != nil:
		r.app.playRoomsMatch(r.entry, s.Match)
	default:
		if f.Hit(controls.PadStart) && r.page.Dialog == nil && r.table.Own.Plays() {
			r.toggleReady()
		}
		r.copy.update()
		r.chat.update(f, &r.page, s.Chat)
		r.page.Update(f, r.widgets())
	}
	return nil
}

// slot returns the place of a button beneath the seats.
func slot(column, row int) geom.Rect {
	return geom.R(30+256*float64(column), 594+42*float64(row), 248, 36)
}

func leaveButton(a *app) widget.Widget {
	return widget.Button("Leave the room", func() { a.goHome("") }).At(geom.R(1002, 636, 248, 36))
}

func (r *room) widgets() (widgets []widget.Widget) {
	t := &r.table
	if t.Own.Plays() {
		label := "Ready"
		if t.Own.Member.Ready {
			label = "Not ready after all"
		}
		widgets = append(widgets, widget.Button(label, r.toggleReady).Named("ready").At(slot(0, 0)))
	}
	widgets = append(widgets, r.rows.Widget("seats", len(t.Rows), func(row int) { r.askAbout(t.Rows[row]) }))
	if action, allowed := t.SwitchRole(); allowed {
		widgets = append(widgets, r.button(action).Named("role").At(slot(1, 0)))
	}
	if action, allowed := t.StartWithFewer(); allowed {
		widgets = append(widgets, r.button(action).At(slot(2, 0)))
	}
	if t.Own.Plays() {
		widgets = append(widgets, r.colorChoice().At(slot(0, 1)))
	}
	if t.Governs() {
		widgets = append(widgets, widget.Button("Room settings", r.askSettings).At(slot(1, 1)))
	}
	if len(t.Fills()) > 0 && t.Seats > 2 {
		widgets = append(widgets, widget.Button("All vacant seats", r.askFill).At(slot(2, 1)))
	}
	widgets = append(widgets, r.chat.widget())
	if r.app.address.link != "" {
		widgets = append(widgets, widget.Button(r.copy.label, r.copyLink).Named("copy").At(geom.R(810, 636, 184, 36)))
	}
	return append(widgets, leaveButton(r.app))
}

func (r *room) copyLink() { r.copy.answer = r.app.tab.copyText(r.app.address.link) }

// button returns the widget that asks for an action, and closes any dialog.
func (r *room) button(action seating.Action) widget.Widget {
	return widget.Button(action.Label, func() {
		r.app.visit.Ask(action.Request)
		r.page.Dismiss()
	})
}

func (r *room) toggleReady() {
	r.app.visit.Ask(visit.Call((*lobby.Room).SetReady, !r.table.Own.Member.Ready))
}

func (r *room) colorChoice() widget.Widget {
	wish := r.table.Own.Member.Data
	return widget.Widget{Label: "Color", Value: cmp.Or(wish, "any"), Turn: func(by int) {
		r.app.color = widget.Next(wish, by, r.table.ColorsToWish())
		r.app.visit.Ask(visit.Call((*lobby.Room).SetData, r.app.color))
	}}
}

func (r *room) Draw(c *paint.Canvas) {
	s, widgets := r.status, r.widgets()
	title := words.RoomTitle(roster.OneLine(s.Listing.Title, longestText), s.Code)
	if s.Quick {
		title = "Quick match"
	}
	lobbyview.Background(c, title, r.description())
	lobbyview.Code(c, s.State)
	lobbyview.Seats(c, &r.rows, &r.table)
	r.chat.draw(c, s.Chat)
	switch {
	case s.Stage == lobby.Counting:
		lobbyview.Countdown(c, words.Countdown(s.StartsAt.Sub(r.app.now)))
	case s.Stage > lobby.Counting:
		lobbyview.Countdown(c, "Connecting")
	default:
		lobbyview.Link(c, r.app.address.link)
	}
	sentence, color := r.footer()
	lobbyview.Footer(c, sentence, color)
	lobbyview.Page(c, &r.page, widgets)
}

func (r *room) description() string {
	parts := []string{r.entry.config.Game}
	if r.offer().hasServer() {
		parts = append(parts, "played on "+serverNames[r.status.Dedicated])
	}
	if r.status.Listing.Public {
		parts = append(parts, "public")
	} else {
		parts = append(parts, "not in the list")
	}
	return strings.Join(parts, "  ·  ")
}

// footer returns what most needs the player's attention.
func (r *room) footer() (string, paint.Color) {
	s, t := r.status, &r.table
	suitor, wanted := t.Suitor()
	switch {
	case s.Err != nil:
		return words.Trouble(s.Err), paint.Bad
	case s.Stage > lobby.Waiting:
		return words.Lobby(lobby.Progress{Stage: s.Stage}), paint.White
	case wanted:
		return suitor.Name + " asks to swap seats with you. Choose that row to agree.", paint.Gold
	}
	return words.Awaiting(t.Undecided, t.Free, t.Taken-t.Ready), paint.White
}

func (r *room) back() (handled bool) {
	backInRoom(r.app, &r.page)
	return true
}

func (r *room) Close() {}
