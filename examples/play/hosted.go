package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

const dialTimeout = 20 * time.Second

// joinServer shows the way into the match of the ticket that the command line gave.
func (a *app) joinServer() error {
	ticket, key := a.settings.Ticket, a.identity
	g := games[ticket.Game]
	if g == nil {
		return fmt.Errorf("the ticket is for %q, and this program plays only %s", ticket.Game, gameNames())
	}
	j := newJoining(a, func() (title, note string) { return "CONNECTING", ticket.String() })
	j.begin(func(ctx context.Context) joined {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		endpoint, server, err := ticket.Dial(ctx, quicnet.Config{Identity: key})
		return joined{err: err, link: endpoint, play: func() error { return g.playHosted(a, endpoint, server) }}
	})
	a.show(j)
	return nil
}

// playHosted shows a match under a server. The match then owns the endpoint.
func (g *game[S, I]) playHosted(a *app, endpoint *quicnet.Endpoint, server peer.ID) error {
	ticket := a.settings.Ticket
	m := &hostedMatch[S, I]{match: match[S, I]{app: a, game: g, link: endpoint, recording: record(a.settings.Record)}}
	config := session.Config[S, I]{
		Transport: endpoint,
		Sources:   ticket.IDs(),
		OnConfirm: m.notePresence,
		// The overlay tells the player, who can give the order again. With no callback, a large order would end the session.
		OnOverBudget: func(kernel.Seat, kernel.Tick, I) {},
	}
	if !a.settings.Spectate {
		config.Input = m.input
	}
	if m.recording != nil {
		config.Record = m.recording.file
	}
	var err error
	m.session, err = hosted.Join(g.rules, config, hosted.Options{
		Server: server, Token: ticket.Token, AnySeat: !a.settings.Spectate, Lockstep: g.lockstep,
	})
	if err != nil {
		m.recording.finish(false)
		return err
	}
	m.overlay = overlay{match: m.session, online: true, shown: true}
	a.show(m)
	return nil
}

// hostedMatch is the scene of a match under a server. The state is zero until the session has started, and the seat is known
// later still, so the view is made only then.
type hostedMatch[S, I any] struct {
	match[S, I]
	seats  []kernel.Seat // that the view was made for
	absent []bool        // by seat, on the last confirmed tick
}

func (m *hostedMatch[S, I]) input(seat kernel.Seat, _ kernel.Tick) (in I) {
	// The first call comes in the very Update that gives the seat.
	if slices.Contains(m.seats, seat) {
		in = m.player.Input(seat)
	}
	return in
}

func (m *hostedMatch[S, I]) notePresence(f *kernel.Frame[I], _ *S) {
	m.absent = m.absent[:0]
	for seat := range kernel.Seat(len(f.Inputs)) {
		m.absent = append(m.absent, !f.Present(seat))
	}
}

func (m *hostedMatch[S, I]) Update(f *controls.Frame) error {
	var err error
	if m.player == nil {
		err = m.session.Update(m.app.now)
	} else {
		err = m.match.Update(f)
	}
	if err != nil || !m.session.Started() {
		return err
	}
	if seats := m.session.LocalSeats(); m.player == nil || !slices.Equal(seats, m.seats) {
		m.seats = seats
		m.overlay.names = seatNames(m.session.Match().Seats)
		m.player = m.game.newPlayer(m.session, seats, m.overlay.names, &m.app.mixer)
	}
	for seat, owner := range m.session.Owners() {
		m.overlay.names[seat] = m.seatName(kernel.Seat(seat), owner)
	}
	return nil
}

func (m *hostedMatch[S, I]) seatName(seat kernel.Seat, owner peer.ID) string {
	switch {
	case slices.Contains(m.seats, seat):
		return playerName(seat) + " (you)"
	case owner == peer.None:
		return playerName(seat) + " (free)"
	case int(seat) < len(m.absent) && m.absent[seat]:
		return playerName(seat) + " (away)"
	}
	return playerName(seat)
}

func (m *hostedMatch[S, I]) Draw(c *paint.Canvas) {
	if m.player != nil {
		m.match.Draw(c)
		return
	}
	m.app.drawJoining(c, m.session.Progress())
}

func (a *app) drawJoining(c *paint.Canvas, p session.Progress) {
	a.menu.backdrop.view.DrawScene(c)
	c.Banner("JOINING", fmt.Sprintf("%v\nEscape or Back leaves", p.Phase))
}
