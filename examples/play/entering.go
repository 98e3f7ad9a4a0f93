package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/lobbyview"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/visit"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/lobby"
)

// An entry is one try at entering a room.
type entry struct {
	config lobby.Config
	// otherGames are tried in turn if the room is for another game. A typed code does not say which it is for.
	otherGames []string
}

// entering is the scene between the list and a room. In a quick match it is the search.
type entering struct {
	app   *app
	entry entry
	page  widget.Page
	since time.Time
}

// enter begins a visit, which the app holds until the player is back at the list.
func (b *browser) enter(e entry) {
	b.page.Dismiss()
	b.problem = ""
	b.app.endVisit()
	b.app.visit = visit.Enter(e.config)
	b.app.showEntering(e)
}

func (a *app) showEntering(e entry) { a.show(&entering{app: a, entry: e, since: a.now}) }

func (e *entering) widgets() []widget.Widget {
	return []widget.Widget{widget.Button("Cancel", func() { e.app.goHome("") }).At(geom.R(530, 470, 220, 44))}
}

func (e *entering) Update(f *controls.Frame) error {
	switch s := e.app.visit.Status(); {
	case s.Entered:
		e.app.show(newRoom(e.app, e.entry))
	case s.Ended != nil:
		return e.refused(s.Ended)
	default:
		e.page.Update(f, e.widgets())
	}
	return nil
}

// refused tries again where that can help, and otherwise returns the error.
func (e *entering) refused(err error) error {
	b, config, others := e.app.browser, e.entry.config, e.entry.otherGames
	switch {
	case errors.Is(err, lobby.ErrPassword):
		e.app.goHome("")
		b.askPassword(e.entry)
	case errors.Is(err, lobby.ErrVersion) && len(others) > 0:
		next := b.entryByCode(others[0], config.Room, config.Spectate)
		next.otherGames = others[1:]
		b.enter(next)
	case errors.Is(err, lobby.ErrNoRoom) && config.Quick != nil:
		logError(err)
		e.app.goHome("No other players were found. Try again, or with other choices.")
	default:
		return words.Explain(err, cannotEnter)
	}
	return nil
}

func (e *entering) Draw(c *paint.Canvas) {
	config := e.entry.config
	title, note := "ENTERING THE ROOM", words.Lobby(e.app.visit.Status().Progress)
	if config.Quick != nil {
		title = "SEARCHING  " + words.Clock(e.app.now.Sub(e.since))
		note += fmt.Sprintf("\nA match of %s for %d", config.Game, config.Seats)
		if limit := config.Quick.MaxPing; limit > 0 {
			note += fmt.Sprintf(", with a ping of up to %d ms", limit.Milliseconds())
		}
		note += "."
	}
	lobbyview.Background(c, "", "")
	c.Banner(title, note)
	lobbyview.Page(c, &e.page, e.widgets())
}

func (e *entering) Close() {}
