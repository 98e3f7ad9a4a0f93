package paint

import (
	"math"

	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Effects draws the live effects, through a view's mapping from the game to the screen.
func (c *Canvas) Effects(l *effects.List, screen func(geom.Vec) geom.Vec, zoom float64) {
	for _, e := range l.Live {
		at := screen(e.At)
		size := e.Size * zoom
		t := e.Part()
		switch e.Look {
		case effects.Spark:
			c.Glow(at, size, Gold.Fade(1-t))
			c.rays(e, at, size*1.3, White.Mix(Gold, t))
		case effects.Shield:
			c.Glow(at, size*0.8, RGB(0x8fd8ff).Fade(1-t))
			c.Ring(at, size*(0.15+0.3*t), size*(0.4+0.5*t), 5*(1-t), White.Fade(1-t))
		case effects.Arrow:
			from := screen(e.From)
			tip := from.Lerp(at, t).Off(0, -size*(0.5+math.Sin(t*math.Pi)))
			c.Line(tip.Sub(at.Sub(from).Unit().Mul(size)), tip, size/14, White)
		case effects.Tracer:
			c.Line(screen(e.From), at, size/4*(1-t), White.Mix(Gold, t).Fade(1-t))
			c.Glow(at, size, Gold.Fade(1-t))
		case effects.Blast:
			c.Glow(at, size*(0.8+t), RGB(0xff8a2b).Fade(1-t))
			c.rays(e, at, size*1.5, Gold.Mix(Ink, t))
		}
	}
}

func (c *Canvas) rays(e effects.Effect, at geom.Vec, size float64, k Color) {
	const count = 10
	t := e.Part()
	for i := range count {
		angle := (float64(i) + geom.Noise(int(e.ID), i)) * 2 * math.Pi / count
		length := size * (0.5 + 0.5*geom.Noise(i, int(e.ID)))
		way := geom.Polar(angle, length)
		c.taper(at.Add(way.Mul(t)), at.Add(way.Mul(0.5+0.6*t)), size/18*(1-t), 0, k)
	}
}
