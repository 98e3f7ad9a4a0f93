package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/session"
)

// overlay shows how the network is doing, and whom the match waits for.
type overlay struct {
	match interface {
		Waiting() []session.Wait
		Notices() []session.Notice
		Owners() []peer.ID
		Server() peer.ID
		Progress() session.Progress
	}
	conn   *lobby.Connection // nil unless the match came from a room
	online bool
	names  []string
	shown  bool
	// alertsAt is the top of the first alert. 0 means a little below the middle.
	alertsAt float64

	news     string
	newsLeft float64
}

func (o *overlay) name(id peer.ID) string {
	if seat := slices.Index(o.match.Owners(), id); seat >= 0 {
		return o.names[seat]
	}
	if id == o.match.Server() {
		return "the server"
	}
	return fmt.Sprint("Peer ", id)
}

// announce shows a line of news for five seconds.
func (o *overlay) announce(news string) {
	o.news = news
	o.newsLeft = 5
}

func (o *overlay) update(f *controls.Frame) {
	if f.Hit("Tab") {
		o.shown = !o.shown
	}
	o.newsLeft -= f.Seconds
	for _, n := range o.match.Notices() {
		switch n.Kind {
		case session.PeerDropped:
			o.announce(fmt.Sprintf("%s is gone: %v", o.name(n.Peer), n.Reason))
		case session.PeerJoined:
			o.announce(o.name(n.Peer) + " has joined")
		case session.ServerChanged:
			o.announce("Another server has taken over")
		case session.RecordFailed, session.OverBudget:
			o.announce(n.String())
		}
	}
}

// draw asks for the figures only while they are shown.
func (o *overlay) draw(c *paint.Canvas, figures func() []string) {
	var alerts []string
	if o.newsLeft > 0 {
		alerts = append(alerts, o.news)
	}
	if phase := o.match.Progress().Phase; phase == session.Loading || phase == session.CatchingUp {
		alerts = append(alerts, fmt.Sprint("Entering the match: ", phase))
	}
	for _, w := range o.match.Waiting() {
		// Offline there is nobody to wait for, and a shorter wait would only flicker.
		if o.online && w.For > 300*time.Millisecond {
			alerts = append(alerts, fmt.Sprintf("Waiting for %s (%v), %.0f s", o.name(w.Peer), w.Cause, w.For.Seconds()))
		}
	}
	for i, alert := range alerts {
		band := geom.R(0, cmp.Or(o.alertsAt, 440)+40*float64(i), geom.Width, 38)
		c.Rect(band, paint.Ink.Fade(0.8))
		c.Text(alert, band.At(0.5, 0.5), 22, paint.Center, paint.White)
	}
	if o.shown {
		lines := figures()
		box := geom.R(12, 116, 290, 14+19.6*float64(len(lines)))
		c.Rect(box, paint.Ink.Fade(0.7))
		c.Text(strings.Join(lines, "\n"), box.At(0.03, 0.5), 14, paint.Left, paint.White)
	}
}

func (o *overlay) figures(stats session.Stats) []string {
	lines := []string{
		fmt.Sprintf("delay %d ticks, %.0f frames a second", stats.Delay, ebiten.ActualFPS()),
		fmt.Sprintf("rollbacks %d, deepest %d, stalls %d", stats.Rollbacks, max(len(stats.RollbackDepths)-1, 0), stats.Stalls),
	}
	for _, p := range stats.Peers {
		state := "ping not measured"
		if p.Dropped {
			state = "gone"
		} else if p.RoundTrip.Known {
			state = fmt.Sprintf("ping %d ms", p.RoundTrip.Value.Milliseconds())
			if o.conn != nil {
				state += fmt.Sprint(", ", o.conn.Path(p.Peer))
			}
		}
		lines = append(lines, o.name(p.Peer)+": "+state)
	}
	return lines
}
