package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/examples/skirmish"
)

// menu is the first scene. It edits the app's settings.
type menu struct {
	app      *app
	backdrop *backdrop
	focus    int
	problem  string
}

// A row is a choice, a text field or a button.
type row struct {
	label, value string
	turn         func(by int)
	text         *string
	press        func() error
}

var modeNames = map[setup.Mode]string{
	setup.Bot: "against a bot", setup.Local: "on one machine", setup.Online: "online", setup.Training: "training",
}

var startNames = map[bool]string{false: "a new game", true: "the saved game"}

func newMenu(a *app) (*menu, error) {
	b, err := newBackdrop()
	return &menu{app: a, backdrop: b}, err
}

func choice[T comparable](label, shown string, value *T, among ...T) row {
	return row{label: label, value: "‹  " + shown + "  ›", turn: func(by int) {
		current := max(slices.Index(among, *value), 0)
		*value = among[(current+by+len(among))%len(among)]
	}}
}

func (m *menu) rows() []row {
	s := &m.app.settings
	if !slices.Contains(s.Modes(), s.Mode) {
		s.Mode = setup.Bot
	}
	rows := []row{
		{label: "Play", press: m.app.start},
		choice("Game", s.Game, &s.Game, setup.Games...),
		choice("Mode", modeNames[s.Mode], &s.Mode, s.Modes()...),
	}
	if s.Game == skirmish.Game.Name {
		rows = append(rows, choice("Start from", startNames[s.Resume], &s.Resume, false, true))
	}
	if s.Game == skirmish.Game.Name && !s.Resume {
		rows = append(rows,
			choice("Seats", fmt.Sprint(s.Seats), &s.Seats, 2, 3, 4, 6, 8, 16),
			choice("Units", fmt.Sprint(s.Units), &s.Units, 10, 60, 200, 1000, 10000))
	}
	if s.Game == brawl.Game.Name {
		s.Seats = min(s.Seats, brawl.MaxSeats)
		rows = append(rows, choice("Seats", fmt.Sprint(s.Seats), &s.Seats, brawlSizes...))
	}
	if s.Game == hunt.Game.Name {
		const ms = time.Millisecond
		rows = append(rows,
			choice("Seats", fmt.Sprint(s.Hunters), &s.Hunters, 2, 6, 12, 32, 100, hunt.MaxSeats),
			choice("Ping", fmt.Sprint(s.Ping.Milliseconds(), " ms"), &s.Ping, 0, 30*ms, 80*ms, 150*ms, 250*ms))
	}
	if s.Mode == setup.Online && !s.FixedLobby {
		rows = append(rows, row{label: "Server", value: s.Lobby, text: &s.Lobby})
	}
	if s.Mode == setup.Online {
		rows = append(rows,
			row{label: "Room", value: cmp.Or(s.Room, "(a new code)"), text: &s.Room},
			row{label: "Name", value: s.Name, text: &s.Name})
	}
	if s.Ticket != nil {
		rows = append(rows, row{label: "Return to the server", press: m.app.joinServer})
	}
	rows = append(rows,
		row{label: "Rooms and quick match", press: m.app.browse},
		row{label: "Watch the last match", press: m.app.watchLast})
	if m.app.tab != nil {
		return append(rows, row{label: "Download the last match", press: m.app.tab.downloadLastMatch})
	}
	return append(rows, row{label: "Quit", press: func() error { m.app.quit = true; return nil }})
}

func rowRect(i int) geom.Rect { return geom.R(30, 156+36*float64(i), 400, 34) }

func (m *menu) Update(f *controls.Frame) error {
	rows := m.rows()
	chosen := f.Hit("Enter", "NumpadEnter", controls.PadA, controls.PadStart)
	click := f.Hit(controls.MouseLeft)
	for i := range rows {
		if rowRect(i).Has(f.Cursor) && (f.Moved || click) {
			m.focus = i
			chosen = chosen || click
		}
	}
	if f.Hit("ArrowDown", "Tab", controls.PadDown) {
		m.focus++
	} else if f.Hit("ArrowUp", controls.PadUp) {
		m.focus--
	}
	m.focus = (m.focus + len(rows)) % len(rows)
	switch r := rows[m.focus]; {
	case r.turn != nil && f.Hit("ArrowLeft", controls.PadLeft):
		r.turn(-1)
	case r.turn != nil && (chosen || f.Hit("ArrowRight", controls.PadRight)):
		r.turn(1)
	case r.text != nil:
		letters := []rune(*r.text)
		if f.Hit("Backspace") {
			letters = letters[:max(len(letters)-1, 0)]
		}
		*r.text = string(letters) + f.Typed
	case r.press != nil && chosen:
		m.problem = ""
		return r.press()
	}
	return m.backdrop.update(m.app.now, f)
}

func (m *menu) Draw(c *paint.Canvas) {
	m.backdrop.view.DrawScene(c)
	c.Rect(geom.R(0, 0, 460, geom.Height), paint.Ink.Fade(0.86))
	c.Text("ISOTICK", geom.V(42, 80), 76, paint.Left, paint.Gold)
	c.Text("Two fighters, a war and a shooter, in sync", geom.V(46, 132), 18, paint.Left, paint.Muted)
	for i, r := range m.rows() {
		box := rowRect(i)
		color := paint.White
		if i == m.focus {
			c.Rect(box, paint.Gold.Fade(0.18))
			c.Rect(geom.R(box.X, box.Y, 4, box.H), paint.Gold)
			color = paint.Gold
		}
		if letters := []rune(r.value); len(letters) > 26 {
			r.value = "…" + string(letters[len(letters)-25:])
		}
		if r.text != nil && i == m.focus {
			r.value += "_"
		}
		c.Text(r.label, box.At(0.04, 0.5), 23, paint.Left, color)
		c.Text(r.value, box.At(0.96, 0.5), 20, paint.Right, color)
	}
	c.Text(m.help(), geom.V(46, 662), 15, paint.Left, paint.Muted)
	if m.problem != "" {
		lines := strings.Split(paint.Wrap(m.problem, 72), "\n")
		box := geom.R(490, 30, 760, 30+25*float64(len(lines)))
		c.Rect(box, paint.Ink.Fade(0.9))
		c.Outline(box, 2, paint.Bad)
		c.Text(strings.Join(lines, "\n"), box.At(0.03, 0.5), 18, paint.Left, paint.White)
	}
}

func (m *menu) help() string {
	switch m.app.settings.Game {
	case hunt.Game.Name:
		return "W A S D move, and the mouse aims\nLeft button fires the rifle, right a rocket\nP pauses, Tab shows the network"
	case brawl.Game.Name:
		return "A D run, W jumps, S drops;  F G strike, T uppercuts\nor the arrows;  J K strike, I uppercuts\nB shows the physics\nP pauses, Tab shows the network"
	case duel.Game.Name:
		return "W A S D move;  F G H strike, T throws\nor the arrows;  J K L strike, I throws\nHold away to block\nP pauses, Tab shows the network"
	}
	return "Drag to select, right-click to order\nQ W E train and build; the arrows and the wheel look\nP pauses, F5 saves, Tab shows the network"
}

func (m *menu) report(problem string) { m.problem = problem }

func (m *menu) Close() {}
