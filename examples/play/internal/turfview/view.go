// Package turfview draws a match of turf. It only reads the state.
package turfview

import (
	"fmt"
	"time"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/examples/turf"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/view"
)

// longestCorrection is what a wrong guess, at one cell a tick, can come to in the deepest rollback.
const longestCorrection = 2 * 8

var board = geom.R(320, 40, 640, 640)

// View shows the whole board.
type View struct {
	match view.Match[turf.State]
	seat  kernel.Seat
	names []string
	// players hides the jumps that the server's corrections would cause. It counts in cells.
	players view.Smoother[int, view.Vec2]
}

// New returns the view of a seat, or with turf.Nobody that of an onlooker.
func New(m view.Match[turf.State], seat kernel.Seat, names []string) *View {
	v := &View{match: m, seat: seat, names: names}
	v.players.Teleport = longestCorrection
	return v
}

// Observe takes the movement of the match's last Update. Turf has no events.
func (v *View) Observe(now time.Time) { v.players.Frame(v.match, now) }

// Update does nothing, because all that moves is in the state.
func (v *View) Update(*controls.Frame) {}

// Draw draws the whole screen.
func (v *View) Draw(c *paint.Canvas) {
	s := v.match.State()
	size := board.W / float64(s.Side)
	c.Rect(geom.R(0, 0, geom.Width, geom.Height), paint.Ink)
	c.Rect(board, paint.Panel)
	for cell, owner := range s.Board {
		if owner != turf.Bare {
			x, y := float64(cell%s.Side), float64(cell/s.Side)
			c.Rect(geom.R(board.X+x*size, board.Y+y*size, size, size), c.Team(int(owner.Seat())).Fade(0.55))
		}
	}
	for seat, p := range s.Players {
		if !p.Present {
			continue
		}
		at := board.At(0, 0).Add(v.place(seat).Mul(size))
		c.Disc(at, 0.45*size, c.Team(seat))
		if kernel.Seat(seat) == v.seat {
			c.Ring(at, size, size, 3, paint.White)
		}
	}
	v.drawScore(c, s.Leader(), "In the lead", 90)
	v.drawScore(c, v.seat, "Your turf", 190)
	if end := s.Options.Ticks; end > 0 {
		left := time.Duration(end-min(v.match.Tick(), end)) * time.Second / turf.TickRate
		c.Text(words.Clock(left), geom.V(board.X-24, 76), 32, paint.Right, paint.White)
	}
}

// place returns where to draw a player who is present, in cells.
func (v *View) place(seat int) geom.Vec {
	before, at := v.match.Previous().Players[seat], center(v.match.State().Players[seat])
	if !before.Present {
		return geom.Vec(v.players.Place(seat, at))
	}
	return geom.Vec(v.players.At(seat, center(before), at))
}

func center(p turf.Player) view.Vec2 { return view.Vec2{X: float64(p.X) + 0.5, Y: float64(p.Y) + 0.5} }

func (v *View) drawScore(c *paint.Canvas, seat kernel.Seat, title string, y float64) {
	if seat == turf.Nobody {
		return
	}
	text := fmt.Sprintf("%s\n%s: %d", title, paint.Head(v.names[seat], 22, 200), v.match.State().Players[seat].Cells)
	c.Text(text, geom.V(board.X+board.W+24, y), 22, paint.Left, c.Team(int(seat)).Mix(paint.White, 0.45))
}
