package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/saves"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/session"
)

// playInRoom shows the way into the room of the settings.
func (g *game[S, I]) playInRoom(a *app) error {
	s := a.settings
	saved, err := g.savedGame(s)
	if err != nil {
		return err
	}
	wanted := g.match(s, 0) // the room picks the seed
	if saved != nil {
		wanted = saved.Match
	}
	var progress atomic.Pointer[lobby.Progress]
	progress.Store(&lobby.Progress{})
	config := lobby.Config{
		Server: s.Lobby, Room: s.Room, Name: s.Name, RelayOnly: s.RelayOnly, Identity: a.identity,
		Game: g.rules.Name, Version: g.rules.Version, Seats: wanted.Seats, Options: wanted.Options,
		OnProgress: func(p lobby.Progress) { progress.Store(&p) },
	}
	j := newJoining(a, func() (title, note string) {
		p := *progress.Load()
		if p.Room == "" {
			return "CONNECTING", words.Lobby(p)
		}
		return "ROOM " + p.Room, words.Lobby(p)
	})
	j.begin(func(ctx context.Context) joined {
		conn, err := lobby.Join(ctx, config)
		err = words.Explain(err, "The room cannot be entered. Check the server's address, the code and your name.")
		return joined{err: err, link: conn, play: func() error { return g.playOver(a, conn, saved) }}
	})
	a.show(j)
	return nil
}

// playOver shows the match of a room, which then owns the connection. saved may be nil.
func (g *game[S, I]) playOver(a *app, conn *lobby.Connection, saved *saves.Game) error {
	transport, err := a.worsen(conn.Transport)
	if err != nil {
		return err
	}
	m := &match[S, I]{app: a, game: g, link: conn, refereed: g.newReferee != nil}
	m.roster = roster.Roster{Self: transport.Self(), Chosen: chosenNames(conn.Room.State())}
	m.overlay.conn = conn
	// If the server has picked the code, the menu needs it to lead back into this match.
	a.settings.Room = conn.Room.State().Code
	config := session.Config[S, I]{
		Match: conn.Match, MatchID: conn.MatchID, Owners: conn.Owners, Late: conn.Late,
		Transport: transport, Input: m.input,
	}
	// A player who returns to a running match gets it from the others, whatever has been saved since it began.
	if saved != nil && !conn.Late {
		if saved.Match.Seats != conn.Match.Seats {
			err := fmt.Errorf("the saved game has %d seats, and the room has %d", saved.Match.Seats, conn.Match.Seats)
			return words.Explain(err, fmt.Sprintf("The saved game is for %d players, and that room is for %d.", saved.Match.Seats, conn.Match.Seats))
		}
		config.Resume = saved.Snapshot
	}
	return m.open(config, g.session)
}

func chosenNames(room lobby.State) map[peer.ID]string {
	names := make(map[peer.ID]string, len(room.Members))
	for _, member := range room.Members {
		names[member.ID] = member.Name
	}
	return names
}
