package main

import (
	"fmt"
	"io"
	"time"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

var (
	replayPanel = geom.R(208, 638, 1060, 76)
	playButton  = geom.R(218, 660, 36, 36)
	seekBar     = geom.R(270, 674, 770, 8)
)

const (
	noReplay  = "There is no replay yet. Play a match first."
	badReplay = "The replay cannot be played. It may be from another game or version."
)

// openReplay shows a replay of any of the games. If that fails, the file is still the caller's to close.
func (a *app) openReplay(data io.ReaderAt, size int64, file io.Closer) error {
	r, err := replays.Open(data, size)
	if err != nil {
		return err
	}
	g := games[r.Info().Game]
	if g == nil {
		return fmt.Errorf("it is a replay of %q, and this program plays only %s", r.Info().Game, gameNames())
	}
	return g.watch(a, r, file)
}

// watch shows a replay, which then owns the file.
func (g *game[S, I]) watch(a *app, r *replays.Replay, file io.Closer) error {
	p, err := replays.NewPlayer(g.rules, r)
	if err != nil {
		return err
	}
	info := r.Info()
	names := roster.OfListing(info.Listing, info.Match.Seats)
	a.show(&replay[S, I]{
		app: a, game: g, player: p, info: info, file: file, players: words.Players(names),
		picture: g.newPlayer(p, nil, names, &a.mixer),
	})
	return nil
}

// replay is the scene of a recorded match.
type replay[S, I any] struct {
	app      *app
	game     *game[S, I]
	player   *replays.Player[S, I]
	info     replays.Info
	players  string
	picture  picture
	file     io.Closer // nil once a training has taken it
	dragging bool      // on the seek bar
}

func (r *replay[S, I]) Update(f *controls.Frame) error {
	if f.Hit("T", controls.PadA) && r.canTakeOver() {
		return r.takeOver()
	}
	r.picture.Update(f)
	if err := r.obey(f); err != nil {
		return err
	}
	if err := r.player.Update(r.app.now); err != nil {
		return err
	}
	r.picture.Observe(r.app.now)
	return nil
}

func (r *replay[S, I]) obey(f *controls.Frame) error {
	const slowest = 0.125
	p := r.player
	leap := kernel.Tick(5 * r.info.TickRate)
	click := f.Hit(controls.MouseLeft)
	stillDragging := r.dragging && f.Holds(controls.MouseLeft)
	grabsBar := click && seekBar.Grow(12).Has(f.Cursor)
	r.dragging = stillDragging || grabsBar
	switch {
	case r.dragging:
		share := (f.Cursor.X - seekBar.X) / seekBar.W
		p.Pause()
		return r.seek(r.info.Start + kernel.Tick(share*float64(r.info.Ticks())))
	case f.Hit("Space", "P", controls.PadStart), click && playButton.Has(f.Cursor):
		return r.togglePause()
	case f.Hit("Period", controls.PadRight):
		return p.StepOnce()
	case f.Hit("Comma", controls.PadLeft):
		p.Pause()
		return r.seek(p.Tick() - 1)
	case f.Hit("BracketRight", controls.PadRB):
		return r.seek(p.Tick() + leap)
	case f.Hit("BracketLeft", controls.PadLB):
		return r.seek(p.Tick() - leap)
	case f.Hit("Equal", controls.PadY):
		return p.SetSpeed(min(p.Speed()*2, replays.MaxSpeed))
	case f.Hit("Minus", controls.PadX):
		return p.SetSpeed(max(p.Speed()/2, slowest))
	}
	return nil
}

// togglePause begins again from the start when the replay is at its end.
func (r *replay[S, I]) togglePause() error {
	switch {
	case r.player.Done():
		r.player.Unpause()
		return r.seek(r.info.Start)
	case r.player.Paused():
		r.player.Unpause()
	default:
		r.player.Pause()
	}
	return nil
}

// seek goes to a tick, or to the nearest end of the recording.
func (r *replay[S, I]) seek(t kernel.Tick) error {
	t = min(max(t, r.info.Start), r.info.End)
	if t == r.player.Tick() {
		return nil
	}
	return r.player.Seek(t)
}

func (r *replay[S, I]) canTakeOver() bool {
	over := r.info.Ended && r.player.Done()
	return r.game.takeOver != nil && !over
}

func (r *replay[S, I]) takeOver() error {
	t, err := r.game.takeOver(r.player)
	if err != nil {
		return err
	}
	// The dummy goes on reading its inputs from the file.
	file := r.file
	r.file = nil
	r.app.showTraining(t, file)
	return nil
}

func (r *replay[S, I]) Draw(c *paint.Canvas) {
	r.picture.Draw(c)
	c.Rect(replayPanel, paint.Ink.Fade(0.9))
	r.drawListing(c)
	r.drawPlayhead(c)
	help := "Space pauses      , and . step      [ and ] leap      - and = set the speed"
	if r.canTakeOver() {
		help += "      T takes over from here"
	}
	c.Text(help, seekBar.At(0, 1).Off(0, 19), 14, paint.Left, paint.Muted)
}

func (r *replay[S, I]) drawListing(c *paint.Canvas) {
	listing := r.info.Listing
	heading := r.players
	if !listing.Date.IsZero() {
		heading += listing.Date.Local().Format(", on 2 January 2006 at 15:04")
	}
	result := roster.OneLine(listing.Result, 36)
	if result == "" && !r.info.Ended {
		result = "Not played to the end"
	}
	c.Text(heading, geom.V(seekBar.X, 654), 16, paint.Left, paint.White)
	c.Text(result, geom.V(replayPanel.At(1, 0).X-14, 654), 16, paint.Right, paint.Gold)
}

func (r *replay[S, I]) drawPlayhead(c *paint.Canvas) {
	p := r.player
	b := playButton
	if p.Paused() || p.Done() {
		c.Poly(paint.White, b.At(0.25, 0.2), b.At(0.8, 0.5), b.At(0.25, 0.8))
	} else {
		c.Line(b.At(0.35, 0.2), b.At(0.35, 0.8), 7, paint.White)
		c.Line(b.At(0.65, 0.2), b.At(0.65, 0.8), 7, paint.White)
	}
	played := p.Tick() - r.info.Start
	part := float64(played) / float64(max(r.info.Ticks(), 1))
	c.Line(seekBar.At(0, 0.5), seekBar.At(1, 0.5), seekBar.H, paint.Muted.Fade(0.4))
	c.Line(seekBar.At(0, 0.5), seekBar.At(part, 0.5), seekBar.H, paint.Gold)
	c.Disc(seekBar.At(part, 0.5), 9, paint.White)
	elapsed := time.Duration(played) * time.Second / time.Duration(r.info.TickRate)
	clock := words.Clock(elapsed)
	if p.Paused() {
		// Hundredths show a step of one tick.
		clock += fmt.Sprintf(".%02d", elapsed.Milliseconds()%1000/10)
	}
	place := fmt.Sprintf("%s of %s   ×%g", clock, words.Clock(r.info.Duration()), p.Speed())
	c.Text(place, geom.V(replayPanel.At(1, 0).X-14, seekBar.At(0, 0.5).Y), 16, paint.Right, paint.White)
}

func (r *replay[S, I]) Close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
}
