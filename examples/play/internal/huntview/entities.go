package huntview

import (
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

var (
	bodyRadius = hunt.BodyRadius.Float64() * zoom
	flame      = paint.RGB(0xff8a2b)
)

func (v *View) drawEntities(c *paint.Canvas, s *hunt.State) {
	for _, p := range s.Pickups.All() {
		v.drawPickup(c, p)
	}
	for _, g := range v.sprites.ghosts {
		color := colorOf(c, g.hunter.Seat).Fade(0.7 * (1 - g.age/ghostSeconds))
		c.Ring(v.screen(geom.Of(g.hunter.Pos)), bodyRadius, bodyRadius, 1.5, color)
	}
	for id, r := range s.Rockets.All() {
		v.drawRocket(c, id, r)
	}
	for id, h := range s.Hunters.All() {
		if v.area().Grow(1).Has(geom.Of(h.Pos)) {
			v.drawHunter(c, id, h)
		}
	}
}

func (v *View) drawPickup(c *paint.Canvas, p *hunt.Pickup) {
	at := v.screen(geom.Of(p.Pos))
	if p.Kind == hunt.Medkit {
		c.Glow(at, 18, paint.Good.Fade(0.5))
		c.Line(at.Off(-7, 0), at.Off(7, 0), 5, paint.Good)
		c.Line(at.Off(0, -7), at.Off(0, 7), 5, paint.Good)
		return
	}
	c.Glow(at, 18, flame.Fade(0.5))
	drawRocketIcon(c, at, flame)
}

func drawRocketIcon(c *paint.Canvas, at geom.Vec, color paint.Color) {
	c.Poly(color, at.Off(0, -9), at.Off(4, -3), at.Off(4, 7), at.Off(-4, 7), at.Off(-4, -3))
}

func (v *View) drawRocket(c *paint.Canvas, id kernel.Entity, r *hunt.Rocket) {
	place := v.motion.rocket(id, r)
	trail := trailLength
	if v.client != nil {
		trail = v.sprites.trail(replica.Key(v.client, &v.client.State().Rockets, id), place)
	}
	at := v.screen(place)
	back := geom.Polar(r.Heading.Float64(), -zoom)
	c.Limb(at, at.Add(back.Mul(trail)), 3, 0.5, flame.Fade(0.45))
	c.Glow(at, 14, flame)
	c.Limb(at, at.Add(back.Mul(0.4)), 3, 3, paint.White)
}

func (v *View) drawHunter(c *paint.Canvas, id kernel.Entity, h *hunt.Hunter) {
	at := v.screen(v.motion.hunter(id, h))
	color := colorOf(c, h.Seat)
	if h.Down {
		c.Line(at.Off(-7, -7), at.Off(7, 7), 4, color.Fade(0.6))
		c.Line(at.Off(-7, 7), at.Off(7, -7), 4, color.Fade(0.6))
		return
	}
	c.Line(at, at.Add(geom.Polar(h.Facing.Float64(), 2*bodyRadius)), 4, paint.White)
	c.Disc(at, bodyRadius, color)
	if h.Seat == v.seat {
		c.Ring(at, bodyRadius+1, bodyRadius+1, 2, paint.White)
		return
	}
	c.Text(v.name(h.Seat), at.Off(0, -22), 12, paint.Center, color)
}
