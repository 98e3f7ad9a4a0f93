package main

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/lobby"
)

func (g *game[S, I]) room(s setup.Settings) lobby.Config {
	m := g.match(s, 0) // the room picks the seed
	return lobby.Config{
		Server: s.Lobby, Room: s.Room, Name: s.Name, RelayOnly: s.RelayOnly,
		Game: g.rules.Name, Version: g.rules.Version, Seats: m.Seats, Options: m.Options,
	}
}

// joining is the scene between the menu and an online match. The window goes on drawing while Join blocks.
type joining struct {
	app      *app
	game     playable
	cancel   context.CancelFunc
	progress atomic.Pointer[lobby.Progress]
	result   chan joined
}

type joined struct {
	conn *lobby.Connection
	err  error
}

func join(a *app, g playable) *joining {
	ctx, cancel := context.WithCancel(context.Background())
	j := &joining{app: a, game: g, cancel: cancel, result: make(chan joined)}
	j.progress.Store(&lobby.Progress{})
	config := g.room(a.settings)
	config.Identity, config.OnProgress = a.identity, func(p lobby.Progress) { j.progress.Store(&p) }
	go func() {
		conn, err := lobby.Join(ctx, config)
		select {
		case j.result <- joined{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close() // the player has already left this screen
			}
		}
	}()
	return j
}

func (j *joining) Update(f *controls.Frame) error {
	select {
	case r := <-j.result:
		if r.err != nil {
			return r.err
		}
		if err := j.game.play(j.app, r.conn); err != nil {
			_ = r.conn.Close() // err says more
			return err
		}
		return nil
	default:
		return j.app.menu.backdrop.update(j.app.now, f)
	}
}

func (j *joining) Draw(c *paint.Canvas) {
	j.app.menu.backdrop.view.DrawScene(c)
	p, title := j.progress.Load(), "CONNECTING"
	if p.Room != "" {
		title = "ROOM " + p.Room
	}
	c.Banner(title, fmt.Sprintf("%v\nEscape or Back leaves", p))
}

func (j *joining) Close() { j.cancel() }

// seatMembers puts the names that the players chose into names, and returns this machine's seats.
func seatMembers(room lobby.State, names []string) (own []kernel.Seat) {
	for _, m := range room.Members {
		if m.Spectator || m.Seat < 0 || int(m.Seat) >= len(names) {
			continue
		}
		if name := strings.Join(strings.Fields(m.Name), " "); name != "" {
			names[m.Seat] = fmt.Sprintf("%.14s", name)
		} else if m.ID == room.Self {
			names[m.Seat] += " (you)"
		}
		if m.ID == room.Self {
			own = append(own, m.Seat)
		}
	}
	return own
}
