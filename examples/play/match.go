package main

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/session"
)

// match is the scene of a live match.
type match[S, I any] struct {
	app       *app
	game      *game[S, I]
	session   *session.Session[S, I]
	player    player[I]
	overlay   overlay
	recording *recording
	link      io.Closer // nil offline
}

// play shows a new match: online over conn, which the match then owns, or with nil on this machine.
func (g *game[S, I]) play(a *app, conn *lobby.Connection) error {
	m := &match[S, I]{app: a, game: g, recording: record(a.settings.Record)}
	config := session.Config[S, I]{Match: g.match(a.settings, cmp.Or(a.settings.Seed, rand.Uint64()))}
	if m.recording != nil {
		config.Record = m.recording.file
	}
	if conn != nil {
		config.Match = conn.Match
		config.MatchID = conn.MatchID
		config.Owners = conn.Owners
		config.Transport = conn.Transport
		config.Late = conn.Late
		m.link = conn
	}
	bots := make(map[kernel.Seat]func(*S) I)
	config.Input = func(seat kernel.Seat, _ kernel.Tick) I {
		if bot := bots[seat]; bot != nil {
			return bot(m.session.State())
		}
		return m.player.Input(seat)
	}
	var err error
	m.session, err = g.session(config)
	if err != nil {
		m.recording.finish(false)
		return err
	}

	names := seatNames(config.Match.Seats)
	var people []kernel.Seat
	if conn != nil {
		people = seatMembers(conn.Room.State(), names)
	} else {
		for seat := range kernel.Seat(config.Match.Seats) {
			if seat == 0 || a.settings.Mode == setup.Local {
				people = append(people, seat)
			} else {
				bots[seat] = g.newBot(seat, config.Match.Seed)
				names[seat] = fmt.Sprint("Bot ", seat+1)
			}
		}
	}
	m.player = g.newPlayer(m.session, people, names, &a.mixer)
	m.overlay = overlay{match: m.session, conn: conn, names: names, online: conn != nil, shown: conn != nil}
	a.show(m)
	return nil
}

func seatNames(seats int) []string {
	names := make([]string, seats)
	for seat := range names {
		names[seat] = playerName(kernel.Seat(seat))
	}
	return names
}

func playerName(seat kernel.Seat) string { return fmt.Sprint("Player ", seat+1) }

func (m *match[S, I]) Update(f *controls.Frame) error {
	switch s := m.session; {
	case s.Done() && f.Hit("Enter", controls.PadStart):
		m.app.show(m.app.menu)
		return nil
	case !f.Hit("P", controls.PadStart):
	case s.Paused():
		s.Unpause()
	default:
		s.Pause()
	}
	// Input first, so that a tick that is due in this frame already has it.
	m.player.Update(f)
	if err := m.session.Update(m.app.now); err != nil {
		return err
	}
	m.player.Events(m.session)
	m.overlay.update(f)
	return nil
}

func (m *match[S, I]) Draw(c *paint.Canvas) {
	m.player.Draw(c)
	switch {
	case m.session.Done():
		drawResult(c, m.game.winner(m.session.State()), m.overlay.names)
	case m.session.Paused():
		drawPause(c, m.session.Server() != peer.None)
	}
	m.overlay.draw(c, func() []string { return m.overlay.figures(m.session.Stats()) })
}

// drawResult names the winner, whose seat is negative for a draw.
func drawResult(c *paint.Canvas, winner kernel.Seat, names []string) {
	result := "A DRAW"
	if winner >= 0 {
		result = strings.ToUpper(names[winner]) + " WINS"
	}
	c.Banner(result, "Enter or Start leads to the menu")
}

func drawPause(c *paint.Canvas, byServer bool) {
	if byServer {
		c.Banner("WAITING", "The server holds the match\nEscape or Back leaves")
		return
	}
	c.Banner("PAUSED", "P or Start goes on, Escape or Back leaves")
}

func (m *match[S, I]) Close() {
	played := m.session.Confirmed() > 0
	err := m.session.Close()
	m.recording.finish(played && err == nil)
	if m.link != nil {
		err = cmp.Or(err, m.link.Close())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "play:", err)
	}
}
