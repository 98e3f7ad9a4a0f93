package main

import (
	"slices"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/lobbyview"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/roomlist"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/lobby"
)

// The most bytes that a lobby takes in a name, a title or a password, and in a code.
const (
	longestText = 64
	longestCode = 32
)

// browser is the list of rooms, from which every way into one begins. It is kept while the player is in a room.
type browser struct {
	app     *app
	page    widget.Page
	rows    widget.List
	list    roomlist.List
	query   roomlist.Query
	wishes  wishes
	problem string
}

func newBrowser(a *app) *browser {
	b := &browser{app: a, wishes: defaultWishes}
	b.rows.Box = geom.R(390, 130, 860, 13*widget.RowHeight)
	b.query.Game = a.settings.Game
	return b
}

// browse shows the list of rooms.
func (a *app) browse() error {
	a.home = a.browser
	a.goHome("")
	return nil
}

func (b *browser) widgets() []widget.Widget {
	q := &b.query
	widgets := slices.Concat(
		widget.Column(geom.R(30, 130, 340, 38),
			widget.Button("Quick match", b.askQuickMatch),
			widget.Button("Create a room", b.askNewRoom),
			widget.Button("Enter a code", b.askCode)),
		widget.Column(geom.R(30, 276, 340, 38),
			b.gameChoice(),
			widget.Text("Title", widget.Field{Text: &q.Title, Limit: longestText, Hint: "any"}, nil),
			filter("Seats", "vacant", &q.Vacant),
			filter("Password", "none", &q.Unlocked),
			filter("Status", "waiting", &q.Waiting)),
		widget.Column(geom.R(30, 510, 340, 38), b.ownRows()...))
	rooms := b.list.Rooms
	widgets = append(widgets, b.rows.Widget("rooms", len(rooms), func(row int) { b.askAbout(rooms[row]) }))
	if q.After != "" {
		widgets = append(widgets, widget.Button("First page", func() { q.After = "" }).At(geom.R(390, 632, 200, 38)))
	}
	if b.list.More && len(rooms) > 0 {
		nextPage := func() { q.After = rooms[len(rooms)-1].Code }
		widgets = append(widgets, widget.Button("More rooms", nextPage).At(geom.R(1050, 632, 200, 38)))
	}
	return widgets
}

// ownRows returns the player's own settings, and the way out.
func (b *browser) ownRows() []widget.Widget {
	s := &b.app.settings
	rows := []widget.Widget{widget.Text("Name", widget.Field{Text: &s.Name, Limit: longestText, Hint: "yours"}, nil)}
	if !s.FixedLobby {
		rows = append(rows, widget.Text("Server", widget.Field{Text: &s.Lobby, Limit: 256}, nil))
	}
	return append(rows, widget.Button("Back to the menu", b.app.leaveLobby))
}

// filter returns a choice between any room and those that are as wanted.
func filter(label, wanted string, on *bool) widget.Widget {
	shown := "any"
	if *on {
		shown = wanted
	}
	return widget.Choice(label, shown, on, false, true)
}

func (b *browser) gameChoice() widget.Widget {
	return widget.Choice("Game", b.query.Game, &b.query.Game, roomGames...)
}

func (b *browser) Update(f *controls.Frame) error {
	before := b.query
	b.refresh()
	b.page.Update(f, b.widgets())
	if changed := b.query != before; changed && b.query.After == before.After {
		b.query.After = ""
	}
	return nil
}

// refresh keeps the cursor on its room while others come and go.
func (b *browser) refresh() {
	var code string
	if rooms := b.list.Rooms; b.rows.Cursor() < len(rooms) {
		code = rooms[b.rows.Cursor()].Code
	}
	query := b.query
	query.Server = b.app.settings.Lobby
	query.Version = games[query.Game].version()
	b.list.Update(b.app.now, query)
	row := slices.IndexFunc(b.list.Rooms, func(r lobby.Summary) bool { return r.Code == code })
	if row >= 0 {
		b.rows.Follow(row, len(b.list.Rooms))
	}
}

func (b *browser) whyEmpty() string {
	switch {
	case !b.list.Answered:
		return "Looking for rooms."
	case b.list.Err != nil:
		return words.Error(words.Explain(b.list.Err, "That is not the address of a server. It begins with ws:// or wss://."))
	}
	return "No public room of " + b.query.Game + " fits. Create one, or try a quick match."
}

func (b *browser) Draw(c *paint.Canvas) {
	widgets := b.widgets()
	lobbyview.Background(c, "ROOMS", "Choose a room to play or to watch.")
	lobbyview.Rooms(c, &b.rows, b.list.Rooms, b.whyEmpty())
	lobbyview.Footer(c, b.problem, paint.Bad)
	lobbyview.Page(c, &b.page, widgets)
}

func (b *browser) report(problem string) { b.problem = problem }

func (b *browser) back() (handled bool) {
	if !b.page.Dismiss() {
		b.app.leaveLobby()
	}
	return true
}

func (b *browser) Close() { b.list.Stop() }
