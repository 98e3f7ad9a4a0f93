package duelview

import (
	"math"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
)

const horizon = 560.0

func (v *View) drawStage(c *paint.Canvas) {
	dusk, glow := paint.RGB(0x8a3f78), paint.RGB(0xffa45e)
	c.Gradient(geom.R(0, 0, geom.Width, 260), paint.RGB(0x1c1a45), dusk)
	c.Gradient(geom.R(0, 260, geom.Width, horizon-260), dusk, glow)
	for i := range 50 {
		star := geom.V(geom.Noise(i, 1)*geom.Width, geom.Noise(i, 2)*220)
		twinkle := 0.4 + 0.3*math.Sin(v.clock+float64(i))
		c.Disc(star, 0.8, paint.White.Fade(twinkle))
	}
	sun := geom.V(760-v.center*0.05, 345)
	c.Glow(sun, 260, glow.Fade(0.7))
	c.Disc(sun, 105, paint.RGB(0xffe2a3))
	for layer, color := range [...]paint.Color{paint.RGB(0x9a4f7c), paint.RGB(0x63376c), paint.RGB(0x3b2754)} {
		depth := float64(layer + 1)
		for i := range 10 {
			x := float64(i)*190 - 220 + 110*geom.Noise(i, layer) - v.center*0.12*depth
			height := (270 - 58*depth) * (0.6 + 0.5*geom.Noise(layer, i))
			c.Poly(color, geom.V(x-230, horizon), geom.V(x, horizon-height), geom.V(x+230, horizon))
		}
	}
	v.drawPagoda(c, geom.V(250-v.center*0.45, horizon))
	v.drawDeck(c)
}

func (v *View) drawPagoda(c *paint.Canvas, foot geom.Vec) {
	dark := paint.RGB(0x261b3d)
	for tier := range 4 {
		at := foot.Off(0, -62*float64(tier+1))
		half := 62 - 10*float64(tier)
		c.Rect(geom.R(at.X-half, at.Y, 2*half, 62), dark)
		c.Poly(dark, at.Off(-half-42, 12), at.Off(-half+14, -14), at.Off(half-14, -14), at.Off(half+42, 12))
		c.Rect(geom.R(at.X-8, at.Y+22, 16, 20), paint.Gold.Fade(0.7))
	}
	c.Line(foot.Off(0, -250), foot.Off(0, -305), 4, dark)
}

func (v *View) drawDeck(c *paint.Canvas) {
	wood, rail := paint.RGB(0x4a2a2c), paint.RGB(0x7d2b33)
	c.Gradient(geom.R(0, horizon, geom.Width, geom.Height-horizon), paint.RGB(0xa8674a), wood)
	c.Rect(geom.R(0, horizon-44, geom.Width, 8), rail)
	c.Rect(geom.R(0, horizon-20, geom.Width, 5), rail)
	for i := -16.0; i <= 16; i++ {
		x := v.screen(geom.V(i*50, 0)).X - geom.Width/2
		far := geom.V(geom.Width/2+x*0.8, horizon)
		c.Line(far, geom.V(geom.Width/2+x*1.26, geom.Height), 1.5, wood.Fade(0.6))
		if int(i)%2 == 0 {
			c.Line(far, far.Off(0, -54), 9, rail)
		}
		if int(i)%6 == 3 || int(i)%6 == -3 {
			lamp := far.Off(0, -66)
			c.Glow(lamp, 55, paint.Gold.Fade(0.5+0.08*math.Sin(v.clock*7+i)))
			c.Oval(lamp, 13, 17, paint.RGB(0xffd98a))
			c.Rect(geom.R(lamp.X-8, lamp.Y-20, 16, 5), wood)
			c.Rect(geom.R(lamp.X-8, lamp.Y+15, 16, 7), wood)
		}
	}
	c.Gradient(geom.R(0, horizon, geom.Width, 14), paint.Ink.Fade(0.5), paint.Ink.Fade(0))
	for _, side := range [...]float64{-1, 1} {
		foot := v.screen(geom.V(side*(duel.StageEdge.Float64()+30), -6))
		c.Line(foot, geom.V(foot.X, 0), 40*v.zoom, rail)
		c.Line(foot, foot.Off(0, -40), 52*v.zoom, paint.Panel)
	}
}
