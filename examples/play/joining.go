package main

import (
	"context"
	"io"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/badnet"
	"github.com/isotick/isotick/session"
)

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
	c.Banner(title, note+"\n"+escapeLeaves)
}

func (j *joining) Close() { j.cancel() }

// drawJoining is the screen of a session that is connected, and has no match to show yet.
func (a *app) drawJoining(c *paint.Canvas, p session.Progress) {
	a.menu.backdrop.view.DrawScene(c)
	c.Banner("JOINING", words.Progress(p)+"\n"+escapeLeaves)
	if p.Phase == session.Loading {
		c.Bar(geom.R(440, 412, 400, 8), words.Downloaded(p), paint.Gold)
	}
}

// worsen puts a transport behind the bad network that the flags ask for, if they do.
func (a *app) worsen(transport peer.Transport) (peer.Transport, error) {
	if !a.settings.BadNetwork() {
		return transport, nil
	}
	return badnet.Wrap(transport, badnet.Config{Link: a.settings.Link, Seed: a.seed()})
}
