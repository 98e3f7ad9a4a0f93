package main

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/feed"
	"github.com/isotick/isotick/examples/play/internal/huntview"
	"github.com/isotick/isotick/examples/play/internal/practice"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// replicatedHunt plays every live match as a replica's client. A replay has the whole state, and is watched like any other.
type replicatedHunt struct{ *game[hunt.State, hunt.Input] }

var huntGame = replicatedHunt{&game[hunt.State, hunt.Input]{
	rules: hunt.Game,
	newPlayer: func(f feed.Feed[hunt.State], _ []kernel.Seat, names []string, speaker effects.Speaker) player[hunt.Input] {
		return huntview.New(f, hunt.Nobody, names, speaker)
	},
}}

// play shows a match against bots, under a server in this process.
func (replicatedHunt) play(a *app, _ *lobby.Connection) error {
	seed := cmp.Or(a.settings.Seed, rand.Uint64()|1)
	options := hunt.Options{Ticks: 3 * 60 * hunt.TickRate, Kills: 20, Map: uint32(seed)}
	m := &replicaMatch{app: a, recording: record(a.settings.Record)}
	var replay io.Writer
	if m.recording != nil {
		replay = m.recording.file
	}
	var err error
	m.practice, err = practice.New(options.Match(a.settings.Hunters, seed), a.settings.Ping, replay)
	if err == nil {
		err = m.join(session.Config[hunt.State, hunt.Input]{Transport: m.practice.Transport()}, replica.Options{Server: practice.ServerID})
	}
	if err != nil {
		m.recording.finish(false)
		return fmt.Errorf("cannot start a hunt: %w", err)
	}
	return nil
}

// playHosted shows the match of an isotick host. The match then owns the endpoint. Only the server can record it.
func (replicatedHunt) playHosted(a *app, endpoint *quicnet.Endpoint, server peer.ID) error {
	ticket := a.settings.Ticket
	m := &replicaMatch{app: a, link: endpoint}
	return m.join(
		session.Config[hunt.State, hunt.Input]{Transport: endpoint, Sources: ticket.IDs()},
		replica.Options{Server: server, Token: ticket.Token, AnySeat: !a.settings.Spectate})
}
