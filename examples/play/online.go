package main

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/lobby"
)

const cannotEnter = "The room cannot be entered. Check the server's address, the code and your name."

// playInRoom shows the way into the room of the settings, with no screens: the player is ready at once.
func (g *game[S, I]) playInRoom(a *app) error {
	saved, err := g.savedGame(a.settings)
	if err != nil {
		return err
	}
	config := g.roomConfig(a)
	config.Room = a.settings.Room
	if saved != nil {
		config.Seats = saved.Match.Seats
		config.Options = saved.Match.Options
	}
	var progress atomic.Pointer[lobby.Progress]
	progress.Store(&lobby.Progress{})
	config.OnProgress = func(p lobby.Progress) { progress.Store(&p) }
	j := newJoining(a, func() (title, note string) {
		p := *progress.Load()
		if p.Room == "" {
			return "CONNECTING", words.Lobby(p)
		}
		note = words.Lobby(p)
		if a.address.link != "" {
			note += "\n" + a.address.link
		}
		return "ROOM " + p.Room, note
	})
	j.begin(func(ctx context.Context) joined {
		conn, err := lobby.Join(ctx, config)
		return joined{err: words.Explain(err, cannotEnter), link: conn, play: func() error {
			// If the server has picked the code, the menu needs it to lead back into this match.
			a.settings.Room = conn.Room.State().Code
			m, err := g.connect(a, roomLink{Connection: conn}, saved)
			if err == nil {
				a.show(m)
			}
			return err
		}}
	})
	a.show(j)
	a.directRoom = func() string { return cmp.Or(progress.Load().Room, config.Room) }
	return nil
}
