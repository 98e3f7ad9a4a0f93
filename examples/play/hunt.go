package main

import (
	"fmt"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/huntview"
	"github.com/isotick/isotick/examples/play/internal/practice"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/view"
)

// replicatedHunt plays every live match as a replica's client. A replay has the whole state, and is watched like any other.
type replicatedHunt struct{ *game[hunt.State, hunt.Input] }

var huntGame = replicatedHunt{&game[hunt.State, hunt.Input]{
	rules: hunt.Game,
	match: func(s setup.Settings, seed uint64) kernel.Match {
		options := hunt.Options{Ticks: kernel.Tick(s.Length.Seconds() * hunt.TickRate), Kills: 20, Map: uint32(seed)}
		return options.Match(s.Hunters, seed)
	},
	newPlayer: func(m view.Match[hunt.State], _ []kernel.Seat, names []string, speaker effects.Speaker) player[hunt.Input] {
		return huntview.New(m, hunt.Nobody, names, speaker)
	},
}}

// playOffline shows a match against bots, under a server in this process.
func (g replicatedHunt) playOffline(a *app) error {
	m := &replicaMatch{app: a, recording: record(a.settings.Record)}
	for seat := kernel.Seat(1); int(seat) < a.settings.Hunters; seat++ {
		m.roster.Bots = append(m.roster.Bots, seat)
	}
	var err error
	m.practice, err = practice.New(g.match(a.settings, a.seed()), a.settings.Ping, m.recording.writer())
	if err == nil {
		m.server = m.practice.Session
		err = m.join(session.Config[hunt.State, hunt.Input]{Transport: m.practice.Transport()}, replica.Options{Server: practice.ServerID})
	}
	if err != nil {
		m.recording.finish(false)
		return fmt.Errorf("cannot start a hunt: %w", err)
	}
	return nil
}

// playHosted shows the match of an isotick host. The match then owns the link. Only the server can record it.
func (replicatedHunt) playHosted(a *app, link *serverLink) error {
	ticket := a.settings.Ticket
	m := &replicaMatch{app: a, link: link}
	return m.join(
		session.Config[hunt.State, hunt.Input]{Transport: link.transport, Sources: ticket.IDs()},
		replica.Options{Server: link.server, Token: ticket.Token, AnySeat: !a.settings.Spectate})
}
