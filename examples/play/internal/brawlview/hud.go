package brawlview

import (
	"fmt"
	"time"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/words"
)

// hudHeight is the band at the top of the screen that the camera keeps clear.
const hudHeight = 90

func (v *View) drawHUD(c *paint.Canvas, s *brawl.State) {
	const pitch = 240
	left := (geom.Width - pitch*float64(len(s.Fighters))) / 2
	for seat := range s.Fighters {
		v.drawCard(c, &s.Fighters[seat], seat, geom.R(left+pitch*float64(seat)+8, 14, pitch-16, 64))
	}
	if end := s.Options.Ticks; end > 0 {
		remaining := time.Duration(end-min(v.match.Tick(), end)) * time.Second / brawl.TickRate
		c.Text(words.Clock(remaining), geom.V(geom.Width-24, 46), 28, paint.Right, paint.White)
	}
}

// drawCard shows a fighter's name, stocks and damage.
func (v *View) drawCard(c *paint.Canvas, me *brawl.Fighter, seat int, card geom.Rect) {
	const mostDots = 6
	color := c.Team(seat)
	c.Rect(card, paint.Ink.Fade(0.7))
	c.Rect(geom.R(card.X, card.Y, 5, card.H), color)
	c.Fit(v.names[seat], geom.R(card.X+14, card.Y+6, 112, 26), 17, paint.Left, paint.White)
	stocks := card.At(0, 0.72).Off(21, 0)
	if me.Stocks > mostDots {
		c.Text(fmt.Sprint("× ", me.Stocks), stocks.Off(-7, 0), 17, paint.Left, color)
	} else {
		for i := range me.Stocks {
			c.Disc(stocks.Off(17*float64(i), 0), 6, color)
		}
	}
	if me.Stocks == 0 {
		c.Text("OUT", card.At(0.95, 0.5), 28, paint.Right, paint.Muted)
		return
	}
	danger := min(float64(me.Damage)/120, 1)
	c.Text(fmt.Sprint(me.Damage, "%"), card.At(0.95, 0.5), 32, paint.Right, paint.White.Mix(paint.Bad, danger))
}
