package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/news"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/badnet"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/session"
)

// overlay shows the news, whom the match waits for and, on request, how the network is doing.
type overlay struct {
	match  reporter
	roster *roster.Roster
	conn   *lobby.Connection // nil unless the match came from a room
	online bool
	added  badnet.Link // by the flags
	shown  bool        // the figures
	// alertsAt is the top of the first alert. 0 means above the banners, where a duel has only sky.
	alertsAt float64
	news     news.Board
}

// A reporter is a session, or a replica's client.
type reporter interface {
	Waiting() []session.Wait
	Notices() []session.Notice
	Progress() session.Progress
}

// watch ties the overlay to a match. A player who has asked for a bad network gets its figures at once.
func (o *overlay) watch(match reporter, r *roster.Roster, s setup.Settings) {
	o.match = match
	o.roster = r
	if o.online {
		o.added = s.Link
		o.shown = s.BadNetwork()
	}
}

func (o *overlay) update(f *controls.Frame) {
	if f.Hit("Tab") {
		o.shown = !o.shown
	}
	o.news.Age(f.Seconds)
	if f.Unplugged {
		o.news.Post("A gamepad has been unplugged.")
	}
}

// readNotices is called once after each Update of the match. The log gets the notices in the library's own words.
func (o *overlay) readNotices() {
	for _, n := range o.match.Notices() {
		if o.online || n.Err != nil {
			fmt.Fprintln(os.Stderr, "play:", n)
		}
		o.news.PostAbout(fmt.Sprint(n.Peer), words.Notice(n, o.roster.Who(n.Peer, n.Seats...)))
	}
}

// draw asks for the figures only while they are shown.
func (o *overlay) draw(c *paint.Canvas, figures func() []string) {
	if o.shown {
		o.drawFigures(c, figures())
	}
	o.drawAlerts(c, append(o.holdups(), o.news.Lines()...))
}

func (o *overlay) drawFigures(c *paint.Canvas, lines []string) {
	if o.added != (badnet.Link{}) {
		lines = append(lines, fmt.Sprintf("added %v ± %v, loss %.3g%%", o.added.Latency, o.added.Jitter, 100*o.added.Loss))
	}
	box := geom.R(12, 116, 290, 14+19.6*float64(len(lines)))
	c.Rect(box, paint.Ink.Fade(0.7))
	c.Text(strings.Join(lines, "\n"), box.At(0.03, 0.5), 14, paint.Left, paint.White)
}

func (o *overlay) drawNews(c *paint.Canvas) { o.drawAlerts(c, o.news.Lines()) }

func (o *overlay) drawAlerts(c *paint.Canvas, alerts []string) {
	for i, alert := range alerts {
		drawAlert(c, cmp.Or(o.alertsAt, 128)+alertHeight*float64(i), alert, paint.White)
	}
}

// holdups says why the match stands still or runs slowly.
func (o *overlay) holdups() (alerts []string) {
	const mostWaits = 3
	if progress := words.Progress(o.match.Progress()); progress != "" {
		return []string{progress}
	}
	for _, w := range o.match.Waiting() {
		// Offline there is nobody to wait for, and a shorter wait would only flicker.
		if o.online && w.For > 300*time.Millisecond && len(alerts) < mostWaits {
			alerts = append(alerts, words.Wait(w, o.roster.Who(w.Peer)))
		}
	}
	return alerts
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
		lines = append(lines, o.roster.Who(p.Peer).Name+": "+state)
	}
	return lines
}
