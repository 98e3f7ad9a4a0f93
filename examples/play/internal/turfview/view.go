// Package turfview draws a match of turf. It only reads the state.
package turfview

import (
	"fmt"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/feed"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/turf"
	"github.com/isotick/isotick/kernel"
)

var board = geom.R(320, 40, 640, 640)

// View shows the whole board.
type View struct {
	feed  feed.Feed[turf.State]
	seat  kernel.Seat
	names []string
}

// New returns the view of a seat, or with turf.Nobody that of an onlooker.
func New(f feed.Feed[turf.State], seat kernel.Seat, names []string) *View {
	return &View{feed: f, seat: seat, names: names}
}

// Events does nothing, because turf has none.
func (v *View) Events(kernel.EventSource) {}

// Update does nothing, because all that moves is in the state.
func (v *View) Update(*controls.Frame) {}

// Draw draws the whole screen.
func (v *View) Draw(c *paint.Canvas) {
	previous, s := v.feed.Previous(), v.feed.State()
	size := board.W / float64(s.Side)
	c.Rect(geom.R(0, 0, geom.Width, geom.Height), paint.Ink)
	c.Rect(board, paint.Panel)
	for cell, owner := range s.Board {
		if owner != turf.Bare {
			x, y := float64(cell%s.Side), float64(cell/s.Side)
			c.Rect(geom.R(board.X+x*size, board.Y+y*size, size, size), paint.Team(int(owner.Seat())).Fade(0.55))
		}
	}
	for seat, p := range s.Players {
		if !p.Present {
			continue
		}
		at := center(p, size)
		if before := previous.Players[seat]; before.Present {
			at = center(before, size).Lerp(at, v.feed.Alpha())
		}
		c.Disc(at, 0.45*size, paint.Team(seat))
		if kernel.Seat(seat) == v.seat {
			c.Ring(at, size, size, 3, paint.White)
		}
	}
	v.drawScore(c, s.Leader(), "In the lead", 90)
	v.drawScore(c, v.seat, "Your turf", 190)
}

func center(p turf.Player, size float64) geom.Vec {
	return geom.V(board.X+(float64(p.X)+0.5)*size, board.Y+(float64(p.Y)+0.5)*size)
}

func (v *View) drawScore(c *paint.Canvas, seat kernel.Seat, title string, y float64) {
	if seat == turf.Nobody {
		return
	}
	text := fmt.Sprintf("%s\n%s: %d", title, v.names[seat], v.feed.State().Players[seat].Cells)
	c.Text(text, geom.V(board.X+board.W+24, y), 22, paint.Left, paint.Team(int(seat)).Mix(paint.White, 0.45))
}
