package main

import (
	"fmt"
	"os"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/feed"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

var (
	playButton = geom.R(220, 664, 40, 40)
	seekBar    = geom.R(276, 680, 700, 8)
)

// watch shows a replay of any of the games.
func (a *app) watch(path string) (err error) {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("no replay to watch: %w; play a match first, or name a file with --replay", err)
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name a .replay file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	release := func() { _ = file.Close() } // it is only read
	defer func() {
		if err != nil {
			release()
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	r, err := replays.Open(file, info.Size())
	if err != nil {
		return err
	}
	g := games[r.Info().Game]
	if g == nil {
		return fmt.Errorf("it is a replay of %q, and this program plays only %s", r.Info().Game, gameNames())
	}
	return g.watch(a, r, release)
}

func (g *game[S, I]) watch(a *app, r *replays.Replay, release func()) error {
	f, err := feed.NewReplay(g.rules, r)
	if err != nil {
		return err
	}
	v := g.newPlayer(f, nil, seatNames(f.Info.Match.Seats), &a.mixer)
	a.show(&replay[S, I]{Replay: f, view: v, release: release})
	return nil
}

// replay is the scene of a recorded match.
type replay[S, I any] struct {
	*feed.Replay[S, I]
	view    view
	release func()
	seeking bool
}

func (r *replay[S, I]) Update(f *controls.Frame) error {
	defer r.view.Update(f)
	leap := kernel.Tick(5 * r.Info.TickRate)
	click := f.Hit(controls.MouseLeft)
	stillDragging := r.seeking && f.Holds(controls.MouseLeft)
	grabsBar := click && seekBar.Grow(12).Has(f.Cursor)
	r.seeking = stillDragging || grabsBar
	switch {
	case r.seeking:
		share := (f.Cursor.X - seekBar.X) / seekBar.W
		return r.Seek(r.Info.Start + kernel.Tick(share*float64(r.Info.Ticks())))
	case f.Hit("Space", "P", controls.PadStart), click && playButton.Has(f.Cursor):
		r.Paused = !r.Paused
		if r.Tick() == r.Info.End {
			return r.Seek(r.Info.Start)
		}
	case f.Hit("Period", controls.PadRight):
		return r.Step(r.view.Events)
	case f.Hit("Comma", controls.PadLeft):
		r.Paused = true
		return r.Seek(r.Tick() - 1)
	case f.Hit("BracketRight", controls.PadRB):
		return r.Seek(r.Tick() + leap)
	case f.Hit("BracketLeft", controls.PadLB):
		return r.Seek(r.Tick() - leap)
	case f.Hit("Equal", controls.PadY):
		r.Speed = min(r.Speed*2, 16)
	case f.Hit("Minus", controls.PadX):
		r.Speed = max(r.Speed/2, 0.125)
	}
	return r.Advance(f.Seconds, r.view.Events)
}

func (r *replay[S, I]) Draw(c *paint.Canvas) {
	r.view.Draw(c)
	c.Rect(geom.R(208, 644, 1060, 66), paint.Ink.Fade(0.85))
	b := playButton
	if r.Paused {
		c.Poly(paint.White, b.At(0.25, 0.2), b.At(0.8, 0.5), b.At(0.25, 0.8))
	} else {
		c.Line(b.At(0.35, 0.2), b.At(0.35, 0.8), 7, paint.White)
		c.Line(b.At(0.65, 0.2), b.At(0.65, 0.8), 7, paint.White)
	}
	part := float64(r.Tick()-r.Info.Start) / float64(max(r.Info.Ticks(), 1))
	c.Line(seekBar.At(0, 0.5), seekBar.At(1, 0.5), seekBar.H, paint.Muted.Fade(0.4))
	c.Line(seekBar.At(0, 0.5), seekBar.At(part, 0.5), seekBar.H, paint.Gold)
	c.Disc(seekBar.At(part, 0.5), 9, paint.White)
	c.Text(fmt.Sprintf("tick %d of %d   ×%g", r.Tick(), r.Info.End, r.Speed), seekBar.At(1, 0.5).Off(24, 0), 17, paint.Left, paint.White)
	c.Text("Space pauses      , and . step      [ and ] leap      - and = set the speed", seekBar.At(0, 0).Off(0, -20), 14, paint.Left, paint.Muted)
}

func (r *replay[S, I]) Close() { r.release() }
