package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

const dialTimeout = 20 * time.Second

// serverLink is a connection to an isotick host.
type serverLink struct {
	io.Closer
	transport peer.Transport
	server    peer.ID
}

// joinServer shows the way into the match of the ticket that the command line gave.
func (a *app) joinServer() error {
	ticket, key := a.settings.Ticket, a.identity
	g := games[ticket.Game]
	if g == nil {
		err := fmt.Errorf("the ticket is for %q, and this program plays only %s", ticket.Game, gameNames())
		return words.Explain(err, "The ticket is for a game that this program does not have.")
	}
	j := newJoining(a, func() (title, note string) { return "CONNECTING", "Connecting to the server." })
	j.begin(func(ctx context.Context) joined {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		endpoint, server, err := ticket.Dial(ctx, quicnet.Config{Identity: key})
		err = words.Explain(err, "The server does not answer. It may have stopped, or your connection may be down.")
		return joined{err: err, link: endpoint, play: func() error {
			transport, err := a.worsen(endpoint)
			if err != nil {
				return err
			}
			return g.playHosted(a, &serverLink{Closer: endpoint, transport: transport, server: server})
		}}
	})
	a.show(j)
	return nil
}

// playHosted shows a match under a server. The match then owns the link.
func (g *game[S, I]) playHosted(a *app, link *serverLink) error {
	ticket := a.settings.Ticket
	m := &match[S, I]{app: a, game: g, link: link}
	m.roster.Self = link.transport.Self()
	config := session.Config[S, I]{Transport: link.transport, Sources: ticket.IDs()}
	m.expectServer(&config)
	if !a.settings.Spectate {
		config.Input = m.input
	}
	options := hosted.Options{Server: link.server, Token: ticket.Token, AnySeat: !a.settings.Spectate, Lockstep: g.lockstep}
	return m.open(config, func(c session.Config[S, I]) (*session.Session[S, I], error) { return hosted.Join(g.rules, c, options) })
}

// expectServer adds the callbacks that a match under a server needs.
func (m *match[S, I]) expectServer(config *session.Config[S, I]) {
	config.OnConfirm = m.notePresence
	// The overlay tells the player, who can give the order again. With no callback, a large order would end the session.
	config.OnOverBudget = func(kernel.Seat, kernel.Tick, I) {}
}

func (m *match[S, I]) notePresence(f *kernel.Frame[I], _ *S) {
	m.roster.Absent = m.roster.Absent[:0]
	for seat := range kernel.Seat(len(f.Inputs)) {
		m.roster.Absent = append(m.roster.Absent, !f.Present(seat))
	}
}
