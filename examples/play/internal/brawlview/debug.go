package brawlview

import (
	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/physics"
)

var (
	staticColor    = paint.Good
	kinematicColor = paint.RGB(0x5fb4ff)
	awakeColor     = paint.RGB(0xff9de2)
	asleepColor    = paint.Muted
	contactColor   = paint.Gold
	moverColor     = paint.RGB(0x5ff5e6)
	hitboxColor    = paint.Bad
)

var legend = []struct {
	name  string
	color paint.Color
}{
	{"static", staticColor}, {"kinematic", kinematicColor}, {"awake", awakeColor}, {"asleep", asleepColor},
	{"contact", contactColor}, {"mover", moverColor}, {"hitbox", hitboxColor},
}

// drawDebug shows the newest tick as the physics has it, with no interpolation or smoothing.
func (v *View) drawDebug(c *paint.Canvas, s *brawl.State) {
	c.Rect(geom.R(0, 0, geom.Width, geom.Height), paint.Ink.Fade(0.72))
	for _, o := range v.outlines {
		v.drawOutline(c, o, bodyColor(&s.World, o))
	}
	for contact := range s.World.Contacts() {
		m := contact.Manifold
		for _, point := range m.Points[:m.Count] {
			v.drawNormal(c, point.Pos, m.Normal, contactColor)
		}
	}
	for seat := range s.Fighters {
		me := &s.Fighters[seat]
		if me.OnStage {
			v.drawMover(c, &me.Mover)
		}
		if hitbox, out := me.Hitbox(); out {
			for _, o := range hitbox.Outlines(nil) {
				v.drawOutline(c, o, hitboxColor)
			}
		}
	}
	for i, entry := range legend {
		c.Text(entry.name, geom.V(20, 110+20*float64(i)), 15, paint.Left, entry.color)
	}
}

func bodyColor(w *physics.World, o physics.Outline) paint.Color {
	switch {
	case w.Kind(o.Body) == physics.Static:
		return staticColor
	case w.Kind(o.Body) == physics.Kinematic:
		return kinematicColor
	case w.Asleep(o.Body):
		return asleepColor
	}
	return awakeColor
}

// drawOutline draws each edge as thick as the outline's radius makes it. The edges of a one-way part are thinner.
func (v *View) drawOutline(c *paint.Canvas, o physics.Outline, color paint.Color) {
	radius := o.Radius.Float64() * v.zoom
	width := 2.0
	if o.OneWay {
		width = 1
	}
	for i := range o.Count {
		a, b := v.screen(geom.Of(o.Points[i])), v.screen(geom.Of(o.Points[(i+1)%o.Count]))
		c.Line(a, b, width, color)
		if radius > 0 {
			c.Limb(a, b, radius, radius, color.Fade(0.3))
		}
	}
}

func (v *View) drawNormal(c *paint.Canvas, point, normal fixed.Vec2, color paint.Color) {
	from := geom.Of(point)
	c.Disc(v.screen(from), 3, color)
	c.Line(v.screen(from), v.screen(from.Add(geom.Of(normal).Mul(0.35))), 1.5, color)
}

// drawMover draws a mover's box, a tenth of a second of its velocity, and the normal of its ground.
func (v *View) drawMover(c *paint.Canvas, m *physics.Mover) {
	middle := geom.Of(m.Pos)
	half := geom.V(m.HalfWidth.Float64(), m.HalfHeight.Float64())
	c.Outline(geom.Span(v.screen(middle.Sub(half)), v.screen(middle.Add(half))), 2, moverColor)
	c.Line(v.screen(middle), v.screen(middle.Add(geom.Of(m.Vel).Mul(0.1))), 1.5, paint.White)
	if m.Grounded {
		v.drawNormal(c, m.Pos.Sub(fixed.Vec2{Y: m.HalfHeight}), m.GroundNormal, moverColor)
	}
}
