package brawlview

import (
	"math"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/kernel"
)

func (v *View) drawFighter(c *paint.Canvas, me *brawl.Fighter, seat kernel.Seat) {
	middle := v.placeFighter(seat)
	// at takes metres ahead of the fighter's middle, and above it.
	at := func(ahead, up float64) geom.Vec { return v.screen(middle.Off(ahead*float64(me.Facing), up)) }
	color := c.Team(int(seat))
	if me.Stun > 0 {
		tail := middle.Sub(geom.Of(me.Mover.Vel).Mul(0.1))
		c.Limb(at(0, 0), v.screen(tail), 0.35*v.zoom, 0.05*v.zoom, color.Fade(0.3))
		color = color.Mix(paint.White, 0.45)
	}
	dark := color.Mix(paint.Ink, 0.4)

	stride := 0.2
	if me.Mover.Grounded {
		stride = 0.13 + 0.03*me.Mover.Vel.X.Float64()*math.Sin(18*v.clock)
	}
	for _, side := range [...]float64{-1, 1} {
		c.Limb(at(0.1*side, -0.2), at(stride*side, -0.54), 0.13*v.zoom, 0.11*v.zoom, dark)
	}
	c.Limb(at(0, -0.08), at(0, 0.31), 0.3*v.zoom, 0.34*v.zoom, color)
	for _, ahead := range [...]float64{0.04, 0.22} {
		c.Oval(at(ahead, 0.35), 0.075*v.zoom, 0.1*v.zoom, paint.White)
		c.Disc(at(ahead+0.025, 0.35), 0.045*v.zoom, paint.Ink)
	}

	fist, size := fistOf(me)
	if _, hits := me.Hitbox(); hits {
		c.Glow(at(fist.X, fist.Y), 2.2*size*v.zoom, paint.Gold)
	}
	c.Limb(at(0, 0), at(fist.X, fist.Y), 0.09*v.zoom, 0.08*v.zoom, dark)
	c.Disc(at(fist.X, fist.Y), size*v.zoom, paint.White)
	if me.Shield > 0 {
		c.Ring(at(0, 0), 0.85*v.zoom, 0.85*v.zoom, 2, paint.White.Fade(0.6))
	}
}

// fistOf returns where the fist of a fighter who faces right is, and its radius.
func fistOf(me *brawl.Fighter) (at geom.Vec, radius float64) {
	_, hits := me.Hitbox()
	switch {
	case me.Attack.Button == brawl.Uppercut:
		return geom.V(0.3, 1), 0.24
	case me.Attack.Button == brawl.Jab && hits:
		return geom.V(0.98, 0.1), 0.18
	case me.Attack.Button == brawl.Smash && hits:
		return geom.V(1.2, 0), 0.34
	case me.Attack.Button == brawl.Smash && me.Attack.WindingUp():
		return geom.V(-0.55, 0.2), 0.26
	case me.Attack.Button != 0:
		return geom.V(0.6, -0.05), 0.17
	}
	return geom.V(0.34, -0.08), 0.13
}
