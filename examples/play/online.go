package main

import (
	"context"
	"fmt"
	"io"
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

// joinRoom returns the scene that leads into the room of the settings.
func joinRoom(a *app, g playable) *joining {
	var progress atomic.Pointer[lobby.Progress]
	progress.Store(&lobby.Progress{})
	config := g.room(a.settings)
	config.Identity = a.identity
	config.OnProgress = func(p lobby.Progress) { progress.Store(&p) }
	j := newJoining(a, func() (title, note string) {
		p := progress.Load()
		if p.Room == "" {
			return "CONNECTING", fmt.Sprint(p)
		}
		return "ROOM " + p.Room, fmt.Sprint(p)
	})
	j.begin(func(ctx context.Context) joined {
		conn, err := lobby.Join(ctx, config)
		return joined{err: err, link: conn, play: func() error { return g.play(a, conn) }}
	})
	return j
}

// joining is the scene between the menu and an online match. The window goes on drawing while the connection is made.
type joining struct {
	app    *app
	status func() (title, note string)
	cancel context.CancelFunc
	result chan joined
}

// joined is an error, or else a connection and the way to show its match.
type joined struct {
	err  error
	link io.Closer
	play func() error
}

func newJoining(a *app, status func() (title, note string)) *joining {
	return &joining{app: a, status: status, result: make(chan joined)}
}

// begin runs connect on a goroutine of its own.
func (j *joining) begin(connect func(context.Context) joined) {
	ctx, cancel := context.WithCancel(context.Background())
	j.cancel = cancel
	go func() {
		r := connect(ctx)
		select {
		case j.result <- r:
		case <-ctx.Done():
			if r.err == nil {
				_ = r.link.Close() // the player has already left this screen
			}
		}
	}()
}

func (j *joining) Update(f *controls.Frame) error {
	select {
	case r := <-j.result:
		if r.err != nil {
			return r.err
		}
		if err := r.play(); err != nil {
			_ = r.link.Close() // err is the failure worth reporting
			return err
		}
		return nil
	default:
		return j.app.menu.backdrop.update(j.app.now, f)
	}
}

func (j *joining) Draw(c *paint.Canvas) {
	j.app.menu.backdrop.view.DrawScene(c)
	title, note := j.status()
	c.Banner(title, note+"\nEscape or Back leaves")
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
