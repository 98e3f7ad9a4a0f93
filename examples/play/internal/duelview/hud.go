package duelview

import (
	"fmt"
	"strconv"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/kernel"
)

func (v *View) drawHUD(c *paint.Canvas, s *duel.State) {
	const middle, inner, length = geom.Width / 2, 62, 530
	for seat := range kernel.Seat(duel.Seats) {
		side := float64(2*seat - 1)
		align := [...]paint.Align{paint.Left, paint.Right}[seat]
		x := func(part float64) float64 { return middle + side*(inner+length*part) }
		bar := func(part float64) geom.Rect { return geom.Span(geom.V(x(0), 34), geom.V(x(part), 64)) }
		c.Rect(bar(1).Grow(5), paint.Ink)
		c.Outline(bar(1).Grow(5), 2, paint.White)
		c.Rect(bar(v.trail[seat]), paint.Bad)
		c.Gradient(bar(health(s, seat)), paint.RGB(0xffee8a), paint.RGB(0xf5a31f))
		for round := range min(s.Options.RoundsToWin, 10) {
			at := geom.V(x(0)+side*float64(12+28*round), 88)
			color := paint.Panel
			if round < int(s.Fighters[seat].Rounds) {
				color = paint.Gold
			}
			c.Disc(at, 10, paint.White)
			c.Disc(at, 8, color)
		}
		c.Text(v.names[seat], geom.V(x(1), 90), 24, align, c.Team(int(seat)).Mix(paint.White, 0.45))
		if hits := s.Fighters[1-seat].Combo; hits > 1 {
			c.Text(fmt.Sprintf("%d HITS", hits), geom.V(x(1), 290), 44, align, paint.Gold)
		}
	}
	c.Disc(geom.V(middle, 52), 43, paint.White)
	c.Disc(geom.V(middle, 52), 40, paint.Ink)
	c.Text(strconv.Itoa(s.SecondsLeft()), geom.V(middle, 52), 42, paint.Center, paint.White)
	if call := v.call(s); call != "" {
		c.Text(call, geom.V(middle, 195), 88, paint.Center, paint.Gold)
	}
}

// call returns what the announcer says.
func (v *View) call(s *duel.State) string {
	switch {
	case s.Phase == duel.Ready:
		return fmt.Sprintf("ROUND %d", s.Round)
	case s.Phase == duel.Fighting && s.PhaseTicks < duel.TickRate/2:
		return "FIGHT!"
	case s.Phase == duel.RoundOver && s.Timer > 0:
		return "K.O."
	case s.Phase == duel.RoundOver:
		return "TIME"
	}
	return ""
}
