package main

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/saves"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// roomLink is the connection of a room's match.
type roomLink struct {
	*lobby.Connection
	// kept says that the room outlives the match, so closing the link leaves it open.
	kept bool
}

func (l roomLink) Close() error {
	if l.kept {
		return nil
	}
	return l.Connection.Close()
}

// roster returns who is in the match, to begin with.
func (l roomLink) roster() roster.Roster {
	r := roster.Roster{Self: l.Transport.Self(), Chosen: map[peer.ID]string{}}
	for seat, place := range l.Lineup {
		if place.Holder != peer.None {
			r.Chosen[place.Holder] = place.Name
		} else if place.Kind == lobby.Bot {
			r.Bots = append(r.Bots, kernel.Seat(seat))
		}
	}
	return r
}

// noteLatecomers adds the names that the lineup does not have. Those of members who have gone stay.
func noteLatecomers(r *roster.Roster, link io.Closer) {
	if room, inRoom := link.(roomLink); inRoom {
		for _, member := range room.Room.State().Members {
			r.Chosen[member.ID] = member.Name
		}
	}
}

// configure lets the room fill a config in, and adds the bad network of the flags.
func configure[S, I any](a *app, config *session.Config[S, I], link roomLink) (err error) {
	lobby.Configure(config, link.Connection)
	config.Transport, err = a.worsen(config.Transport)
	return err
}

// connect returns the match of a room, for a player, a latecomer or a spectator. saved may be nil.
func (g *game[S, I]) connect(a *app, link roomLink, saved *saves.Game) (liveMatch, error) {
	m := &match[S, I]{app: a, game: g, link: link, refereed: g.newReferee != nil, roster: link.roster(), bots: map[kernel.Seat]func(*S) I{}}
	m.overlay.conn = link.Connection
	// The session asks only the room's owner for their inputs.
	for _, seat := range m.roster.Bots {
		m.bots[seat] = g.newBot(seat, link.Match.Seed)
	}
	config := session.Config[S, I]{Input: m.input}
	if err := configure(a, &config, link); err != nil {
		return nil, err
	}
	// A player who returns to a running match gets it from the others, whatever has been saved since it began.
	if saved != nil && !link.Late {
		if saved.Match.Seats != link.Match.Seats {
			err := fmt.Errorf("the saved game has %d seats, and the room has %d", saved.Match.Seats, link.Match.Seats)
			return nil, words.Explain(err, fmt.Sprintf("The saved game is for %d players, and that room is for %d.", saved.Match.Seats, link.Match.Seats))
		}
		config.Resume = saved.Snapshot
	}
	if link.Server != peer.None {
		m.expectServer(&config)
	}
	if err := m.begin(config, g.sessionIn(link)); err != nil {
		return nil, err
	}
	return m, nil
}

// sessionIn returns the way to make this member's session.
func (g *game[S, I]) sessionIn(link roomLink) func(session.Config[S, I]) (*session.Session[S, I], error) {
	return func(config session.Config[S, I]) (*session.Session[S, I], error) {
		switch {
		case link.Server == peer.None:
			return g.session(config)
		case link.Serves():
			return hosted.Serve(g.rules, config, hosted.ServerOptions{})
		}
		return hosted.Join(g.rules, config, hosted.Options{Server: link.Server, Lockstep: g.lockstep})
	}
}

func (replicatedHunt) connect(a *app, link roomLink, _ *saves.Game) (liveMatch, error) {
	m := &replicaMatch{app: a, link: link, roster: link.roster()}
	// A spectator sees the whole arena, and could tell a player. A game with something at stake leaves Admit out.
	config := session.Config[hunt.State, hunt.Input]{Admit: func(peer.ID, []kernel.Seat) bool { return true }}
	if err := configure(a, &config, link); err != nil {
		return nil, err
	}
	var err error
	if link.Serves() {
		err = m.serve(config)
	} else {
		err = m.begin(config, replica.Options{Server: link.Server})
	}
	if err != nil {
		return nil, errors.Join(err, m.closeServer())
	}
	return m, nil
}

// serve starts the server of a room's config. It plays the bots' seats, and the owner sees no more of it than any client would.
func (m *replicaMatch) serve(config session.Config[hunt.State, hunt.Input]) (err error) {
	// The room's seed is known to all, and would let them work out what they cannot see.
	var secret [8]byte
	rand.Read(secret[:])
	seed := binary.LittleEndian.Uint64(secret[:]) | 1

	bots := map[kernel.Seat]*hunt.Bot{}
	for _, seat := range m.roster.Bots {
		bots[seat] = hunt.NewBot(seat, seed)
	}
	config.Input = func(seat kernel.Seat, t kernel.Tick) hunt.Input {
		if bot := bots[seat]; bot != nil {
			return bot.Input(m.server.State())
		}
		return m.input(seat, t)
	}
	config.OnOverBudget = dropCommand
	m.recording = record(m.app.settings.Record)
	config.Record = m.recording.writer()
	m.server, err = replica.Serve(hunt.Game, hunt.Rules, config, replica.ServerOptions{Seed: seed})
	if err != nil {
		return err
	}
	own := hunt.Nobody
	for _, seat := range m.server.LocalSeats() {
		if bots[seat] == nil {
			own = seat
		}
	}
	m.client, err = replica.Local(m.server, own)
	if err != nil {
		return err
	}
	m.follow(config.Transport.Self())
	return nil
}
