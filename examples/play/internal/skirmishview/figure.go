package skirmishview

import (
	"math"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/kernel"
)

var (
	steel  = paint.RGB(0xd5dbe6)
	timber = paint.RGB(0x7a4f2c)
	wall   = paint.RGB(0xd9d0bc)
	skin   = paint.RGB(0xf0bd92)
)

// A figure is a unit on the screen.
type figure struct {
	*skirmish.Unit
	at           geom.Vec
	size, facing float64
	time         float64 // in ticks, and different for each unit so that they do not march in step
	selected     bool
}

func icon(kind skirmish.Kind, seat kernel.Seat, at geom.Vec, size float64) figure {
	return figure{Unit: &skirmish.Unit{Kind: kind, Seat: uint8(seat)}, at: at, size: size, facing: 1}
}

// p places a point given in the map's units, with x ahead and y up.
func (f figure) p(x, y float64) geom.Vec { return f.at.Off(x*f.size*f.facing, -y*f.size) }

func (f figure) box(x0, y0, x1, y1 float64) geom.Rect { return geom.Span(f.p(x0, y0), f.p(x1, y1)) }

func (f figure) draw(c *paint.Canvas) {
	team := c.Team(int(f.Seat))
	r := f.Kind.Stats().Radius.Float64() * f.size
	if f.size < 7 { // too small for detail, and there may be thousands
		if f.selected {
			team = paint.White
		}
		c.Rect(geom.Span(f.at, f.at).Grow(max(r, 1.5)), team)
		return
	}
	foot := f.at.Off(0, r*0.55)
	c.Oval(foot, r*1.15, r*0.55, paint.Ink.Fade(0.3))
	if f.selected {
		c.Ring(foot, r*1.4, r*0.8, 1.5, paint.Good)
	}
	if f.Kind.IsBuilding() {
		f.drawBuilding(c, team)
	} else {
		f.drawWalker(c, team)
	}
}

func (f figure) drawWalker(c *paint.Canvas, team paint.Color) {
	var stride, swing float64
	if geom.Of(f.Vel).Len() > 0.05 {
		stride = 0.18 * math.Sin(f.time*0.9)
	}
	if f.Reload > 0 {
		swing = math.Pow(float64(f.Reload)/float64(f.Kind.Stats().Reload), 3)
	} else if stride == 0 && (f.Order == skirmish.Gathering || f.Order == skirmish.Building) {
		swing = math.Abs(math.Sin(f.time * 0.3))
	}
	z := f.size
	if f.Kind == skirmish.Knight {
		c.Line(f.p(-0.4, 0.1), f.p(-0.4+stride, -0.35), 0.12*z, paint.Ink)
		c.Line(f.p(0.35, 0.1), f.p(0.35-stride, -0.35), 0.12*z, paint.Ink)
		c.Limb(f.p(-0.35, 0.2), f.p(0.3, 0.2), 0.25*z, 0.25*z, timber)
		c.Limb(f.p(0.35, 0.3), f.p(0.58, 0.68), 0.16*z, 0.12*z, timber)
		c.Limb(f.p(0.58, 0.68), f.p(0.8, 0.52), 0.12*z, 0.08*z, timber)
		c.Rect(f.box(-0.32, -0.08, 0.2, 0.42), team.Mix(paint.Ink, 0.25))
		f.at = f.p(-0.05, 0.42)
	} else {
		c.Line(f.p(-0.1, 0.1), f.p(-0.12+stride, -0.32), 0.13*z, paint.Ink)
		c.Line(f.p(0.1, 0.1), f.p(0.12-stride, -0.32), 0.13*z, paint.Ink)
	}
	c.Oval(f.p(0, 0.22), 0.31*z, 0.37*z, paint.Ink)
	c.Oval(f.p(0, 0.22), 0.25*z, 0.31*z, team)
	c.Disc(f.p(0.03, 0.66), 0.18*z, skin)
	tipX, tipY := 0.3+0.75*math.Sin(0.3+1.4*swing), 0.25+0.75*math.Cos(0.3+1.4*swing)
	switch f.Kind {
	case skirmish.Worker:
		c.Poly(paint.RGB(0xe8cf7a), f.p(-0.34, 0.72), f.p(0.03, 0.98), f.p(0.4, 0.72))
		c.Line(f.p(0.25, 0.15), f.p(tipX, tipY-0.2), 0.06*z, timber)
		c.Line(f.p(tipX-0.18, tipY-0.14), f.p(tipX+0.2, tipY-0.3), 0.08*z, steel)
		if f.Cargo > 0 {
			boulder(c, f.p(-0.35, 0.4), 0.28*z, paint.Gold)
		}
	case skirmish.Archer:
		c.Poly(team.Mix(paint.Ink, 0.4), f.p(-0.24, 0.52), f.p(-0.2, 1.08), f.p(0.24, 0.76))
		c.Line(f.p(0.35, 0.8), f.p(0.6, 0.3), 0.07*z, timber)
		c.Line(f.p(0.35, -0.15), f.p(0.6, 0.3), 0.07*z, timber)
		c.Line(f.p(0.35, 0.8), f.p(0.35, -0.15), 0.01*z, paint.White)
	case skirmish.Soldier:
		c.Oval(f.p(0, 0.78), 0.21*z, 0.14*z, steel)
		c.Line(f.p(0.3, 0.25), f.p(tipX, tipY), 0.08*z, steel)
		c.Disc(f.p(-0.17, 0.18), 0.22*z, steel)
		c.Disc(f.p(-0.17, 0.18), 0.15*z, team)
	default:
		c.Disc(f.p(0.02, 0.69), 0.2*z, steel)
		c.Limb(f.p(0, 0.92), f.p(-0.28, 0.94), 0.09*z, 0.03*z, team)
		c.Line(f.p(-0.2, 0.15), f.p(1.1+0.4*swing, 0.7-0.5*swing), 0.06*z, steel)
	}
}

func (f figure) drawBuilding(c *paint.Canvas, team paint.Color) {
	shade := wall.Mix(paint.Ink, 0.35)
	block := func(x0, x1, top float64) {
		r := f.box(x0, -1.1, x1, top)
		c.Rect(r.Grow(1), paint.Ink)
		c.Gradient(r, wall, shade)
	}
	roof := func(x, half, y, height float64) {
		c.Poly(team, f.p(x-half, y), f.p(x, y+height), f.p(x+half, y))
		c.Poly(team.Mix(paint.Ink, 0.3), f.p(x, y), f.p(x, y+height), f.p(x+half, y))
	}
	if f.Order == skirmish.Unfinished {
		block(-1.2, 1.2, -1+1.8*float64(f.Progress)/float64(f.Kind.Stats().Time))
		for _, x := range [...]float64{-1.3, 0, 1.3} {
			c.Line(f.p(x, -1.2), f.p(x, 1.1), 0.1*f.size, timber)
		}
		c.Line(f.p(-1.3, -1.1), f.p(1.3, 0.9), 0.08*f.size, timber)
		c.Line(f.p(-1.5, 0.9), f.p(1.5, 0.9), 0.14*f.size, team)
		return
	}
	switch f.Kind {
	case skirmish.Base:
		block(-0.9, 0.9, 1)
		roof(0, 1.1, 1, 1)
		for _, x := range [...]float64{-1.2, 1.2} {
			block(x-0.4, x+0.4, 0.5)
			roof(x, 0.55, 0.5, 0.9)
			c.Rect(f.box(x-0.08, -0.2, x+0.08, 0.15), paint.Ink)
		}
		c.Line(f.p(0, 2), f.p(0, 2.7), 0.06*f.size, paint.Ink)
		c.Poly(team, f.p(0, 2.7), f.p(0.75, 2.5+0.08*math.Sin(f.time*0.3)), f.p(0, 2.25))
	case skirmish.Barracks:
		block(-1.4, 1.4, 0.3)
		c.Poly(team, f.p(-1.65, 0.2), f.p(-1.1, 1.3), f.p(1.1, 1.3), f.p(1.65, 0.2))
		c.Line(f.p(-0.35, 0.4), f.p(0.35, 1.1), 0.1*f.size, steel)
		c.Line(f.p(0.35, 0.4), f.p(-0.35, 1.1), 0.1*f.size, steel)
	default:
		block(-0.65, 0.65, 1.5)
		c.Rect(f.box(-0.9, 1.2, 0.9, 1.7), team)
		for _, x := range [...]float64{-0.9, -0.2, 0.5} {
			c.Rect(f.box(x, 1.7, x+0.4, 2.05), wall)
		}
		c.Rect(f.box(-0.1, 0.3, 0.1, 0.8), paint.Ink)
	}
	c.Rect(f.box(-0.3, -1.1, 0.3, -0.45), timber)
	c.Disc(f.p(0, -0.45), 0.28*f.size, timber)
}

func (f figure) drawGauges(c *paint.Canvas) {
	if f.size < 7 {
		return
	}
	stats := f.Kind.Stats()
	r := stats.Radius.Float64()
	gauge := geom.R(f.at.X-r*f.size, f.p(0, r+0.9).Y, 2*r*f.size, 3)
	if health := float64(f.HP) / float64(stats.HP); health < 1 || f.selected {
		c.Bar(gauge, health, paint.Bad.Mix(paint.Good, health))
	}
	if f.Queue[0] != skirmish.None {
		gauge.Y += 5
		c.Bar(gauge, float64(f.Progress)/float64(f.Queue[0].Stats().Time), paint.Gold)
	}
}
