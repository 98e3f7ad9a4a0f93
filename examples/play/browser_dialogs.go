package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/lobby"
)

// wishes are what the player has chosen for a new room or a quick match.
type wishes struct {
	listing   lobby.Listing
	password  string
	seats     int
	dedicated bool
	maxPing   time.Duration
}

var defaultWishes = wishes{listing: lobby.Listing{Public: true}, seats: 2}

var serverNames = map[bool]string{false: "the owner's computer", true: "a dedicated server"}

// entry returns an entry into a room of a game, which does not say yet which room.
func (b *browser) entry(game string) entry {
	config := games[game].roomConfig(b.app)
	config.MeasurePing = true
	config.Data = b.app.color
	return entry{config: config}
}

// matchRows returns the choices that a new room and a quick match have in common.
func (b *browser) matchRows() []widget.Widget {
	w, o := &b.wishes, offers[b.query.Game]
	if !slices.Contains(o.sizes, w.seats) {
		w.seats = o.sizes[0]
	}
	rows := []widget.Widget{b.gameChoice()}
	if len(o.sizes) > 1 {
		rows = append(rows, widget.Choice("Seats", fmt.Sprint(w.seats), &w.seats, o.sizes...))
	}
	if o.hasServer() {
		rows = append(rows,
			widget.Choice("Length", words.Clock(b.app.settings.Length), &b.app.settings.Length, lengths...),
			widget.Choice("Played on", serverNames[w.dedicated], &w.dedicated, false, true))
	}
	return rows
}

// wishedEntry returns an entry with the choices of matchRows.
func (b *browser) wishedEntry() entry {
	e := b.entry(b.query.Game)
	e.config.Seats = b.wishes.seats
	e.config.Dedicated = b.wishes.dedicated && offers[b.query.Game].hasServer()
	return e
}

func (b *browser) askNewRoom() {
	w := &b.wishes
	create := func() {
		e := b.wishedEntry()
		e.config.Listing = w.listing
		e.config.Password = w.password
		b.enter(e)
	}
	b.page.Open("CREATE A ROOM", "A room that is not public is entered by its code.", func() []widget.Widget {
		rows := []widget.Widget{
			widget.Text("Title", widget.Field{Text: &w.listing.Title, Limit: longestText, Hint: "none"}, create),
			widget.Switch("Public", &w.listing.Public),
			passwordField(&w.password, "none", create),
		}
		return append(append(rows, b.matchRows()...), widget.Button("Create", create))
	})
}

func (b *browser) askQuickMatch() {
	const ms = time.Millisecond
	w := &b.wishes
	search := func() {
		e := b.wishedEntry()
		e.config.Quick = &lobby.Quick{MaxPing: w.maxPing}
		if offers[b.query.Game].hasServer() {
			// The room gets one player's options, so all must want the same length.
			e.config.Quick.Mode = b.app.settings.Length.String()
		}
		b.enter(e)
	}
	b.page.Open("QUICK MATCH", "The server finds players who have made the same choices.", func() []widget.Widget {
		limit := "any"
		if w.maxPing > 0 {
			limit = fmt.Sprint("up to ", w.maxPing.Milliseconds(), " ms")
		}
		rows := append([]widget.Widget{widget.Button("Search", search)}, b.matchRows()...)
		return append(rows, widget.Choice("Ping", limit, &w.maxPing, 0, 30*ms, 60*ms, 100*ms, 150*ms, 250*ms))
	})
}

func (b *browser) askCode() {
	var code string
	enter := func(spectate bool) func() {
		return func() {
			if strings.TrimSpace(code) == "" {
				b.page.Dialog.Note = "Type the code first."
				return
			}
			b.enterByCode(code, spectate)
		}
	}
	b.page.Open("ENTER A CODE", "The members of a room see its code at the top of their screens.", func() []widget.Widget {
		return []widget.Widget{
			widget.Text("Code", widget.Field{Text: &code, Limit: longestCode}, enter(false)),
			widget.Button("Join", enter(false)),
			widget.Button("Watch", enter(true)),
		}
	})
}

// enterByCode enters a room of any of the games.
func (b *browser) enterByCode(code string, spectate bool) {
	e := b.entryByCode(b.query.Game, code, spectate)
	e.otherGames = slices.DeleteFunc(slices.Clone(roomGames), func(game string) bool { return game == b.query.Game })
	b.enter(e)
}

func (b *browser) entryByCode(game, code string, spectate bool) entry {
	e := b.entry(game)
	e.config.Room = code
	e.config.Existing = true
	e.config.Spectate = spectate
	return e
}

// askAbout offers the ways into a room of the list.
func (b *browser) askAbout(room lobby.Summary) {
	way := func(label string, spectate bool) widget.Widget {
		return widget.Button(label, func() { b.enter(b.entryByCode(b.query.Game, room.Code, spectate)) })
	}
	var ways []widget.Widget
	switch {
	case room.Running && room.Code == b.app.seatIn:
		ways = []widget.Widget{way("Return to your seat", false), way("Watch", true)}
	case room.Vacancies > 0:
		ways = []widget.Widget{way("Join", false), way("Watch", true)}
	default:
		ways = []widget.Widget{way("Watch", true)}
	}
	title := words.RoomTitle(roster.OneLine(room.Title, longestText), room.Code)
	note := fmt.Sprintf("Seats taken: %d of %d. Watching: %d.", room.Taken, room.Seats, room.Spectators)
	if room.Running {
		note += "\nThe match has begun. " + offers[b.query.Game].lateNote
	}
	b.page.Open(title, note, func() []widget.Widget { return slices.Clone(ways) })
}

// askPassword lets the player try an entry again that the room has refused.
func (b *browser) askPassword(e entry) {
	note := "This room is locked."
	if e.config.Password != "" {
		note = words.Error(lobby.ErrPassword)
	}
	e.config.Password = ""
	try := func() { b.enter(e) }
	b.page.Open("PASSWORD", note, func() []widget.Widget {
		return []widget.Widget{passwordField(&e.config.Password, "", try), widget.Button("Enter the room", try)}
	})
}

func passwordField(password *string, hint string, submit func()) widget.Widget {
	return widget.Text("Password", widget.Field{Text: password, Limit: longestText, Secret: true, Hint: hint}, submit)
}
