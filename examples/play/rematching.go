package main

import (
	"cmp"
	"strings"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/lobbyview"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/rematch"
	"github.com/isotick/isotick/examples/play/internal/visit"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/examples/play/internal/words"
)

// rematching is the scene after the match of a room. It leads back into the room, by itself if everyone wants a rematch.
type rematching struct {
	app             *app
	entry           entry
	result, problem string
	page            widget.Page
	rows            widget.List
	chat            chatPanel

	status visit.Status
	poll   rematch.Poll
	asked  bool
}

func newRematching(a *app, e entry, poll rematch.Poll, result, problem string) *rematching {
	r := &rematching{app: a, entry: e, result: result, problem: problem, poll: poll, chat: newChatPanel(a.visit), status: a.visit.Status()}
	r.rows.Box = membersBox
	return r
}

func (r *rematching) Update(f *controls.Frame) error {
	// A spectator has nothing to decide, and goes along.
	if !r.asked && !r.poll.Played() {
		r.ask()
	}
	r.status = r.app.visit.Status()
	if r.status.Ended != nil {
		r.app.endedVisit(r.status.Ended)
		return nil
	}
	nextHasBegun := r.asked && r.status.Match != nil
	r.poll.Observe(r.status.State)
	if r.inNextRoom() && r.poll.Unanimous() || nextHasBegun {
		r.showRoom()
		return nil
	}
	r.chat.update(f, &r.page, r.status.Chat)
	r.page.Update(f, r.widgets())
	return nil
}

func (r *rematching) ask() {
	r.asked = true
	r.app.visit.Rematch()
}

func (r *rematching) inNextRoom() bool { return r.asked && !r.status.Returning }

func (r *rematching) showRoom() { r.app.show(newRoom(r.app, r.entry)) }

func (r *rematching) widgets() []widget.Widget {
	onward := widget.Button("Rematch", r.ask)
	switch {
	case r.inNextRoom():
		onward = widget.Button("Back to the room", r.showRoom)
	case r.asked:
		onward = widget.Button("Asking", nil)
	}
	return []widget.Widget{
		onward.Named("onward").At(slot(0, 0)),
		r.rows.Widget("players", len(r.poll.Players), nil),
		r.chat.widget(),
		leaveButton(r.app),
	}
}

func (r *rematching) Draw(c *paint.Canvas) {
	widgets := r.widgets()
	lobbyview.Background(c, strings.ToUpper(r.result), cmp.Or(r.problem, "The room keeps its seats for a rematch."))
	lobbyview.Code(c, r.status.State)
	lobbyview.Answers(c, &r.rows, &r.poll)
	r.chat.draw(c, r.status.Chat)
	sentence, color := r.footer()
	lobbyview.Footer(c, sentence, color)
	lobbyview.Page(c, &r.page, widgets)
}

func (r *rematching) footer() (string, paint.Color) {
	undecided := r.poll.Count(rematch.Undecided)
	switch {
	case r.status.Err != nil:
		return words.Trouble(r.status.Err), paint.Bad
	case r.poll.Count(rematch.Left) > 0 && r.status.Quick:
		return "A player has left, and the room of a quick match takes no other.", paint.Gold
	case r.poll.Count(rematch.Left) > 0:
		return "Not everyone stays for a rematch. In the room you can wait for other players.", paint.Gold
	case r.asked:
		return words.Awaiting(undecided, 0, 0), paint.White
	}
	return "Do you want a rematch?", paint.White
}

func (r *rematching) back() (handled bool) {
	backInRoom(r.app, &r.page)
	return true
}

func (r *rematching) Close() {}
