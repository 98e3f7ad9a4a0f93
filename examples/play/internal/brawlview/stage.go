package brawlview

import (
	"slices"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

var (
	zenith  = paint.RGB(0x1b2350)
	horizon = paint.RGB(0x8a5f8e)
	rock    = paint.RGB(0x4d4160)
	grass   = paint.RGB(0x74c36b)
	wood    = paint.RGB(0xc08a4e)
	steel   = paint.RGB(0xaebbd6)
)

// islandCore is a point from which all of the island's edge can be seen, so that a fan of triangles fills it.
var islandCore = geom.V(0, -2.6)

// drawStage takes every shape from the world, so that what is drawn is what collides.
func (v *View) drawStage(c *paint.Canvas, s *brawl.State) {
	v.drawSky(c)
	pivot := geom.Of(s.World.Pos(s.Seesaw))
	c.Poly(rock.Mix(paint.Ink, 0.3), v.screen(pivot), v.screen(geom.V(pivot.X-0.5, 0)), v.screen(geom.V(pivot.X+0.5, 0)))
	v.drawIsland(c, s.Island)
	for _, id := range s.Platforms {
		c.Poly(steel, v.corners(id)...)
	}
	c.Poly(wood, v.corners(s.Seesaw)...)
	c.Disc(v.screen(pivot), 0.07*v.zoom, paint.Ink)
	for _, crate := range s.Crates {
		v.drawCrate(c, crate)
	}
}

func (v *View) drawSky(c *paint.Canvas) {
	c.Gradient(geom.R(0, 0, geom.Width, geom.Height), zenith, horizon)
	for i := range 60 {
		at := geom.V(geom.Noise(i, 1)*geom.Width, geom.Noise(i, 2)*geom.Height)
		c.Disc(at, 0.6+geom.Noise(i, 3), paint.White.Fade(0.7*(1-at.Y/geom.Height)))
	}
}

func (v *View) drawIsland(c *paint.Canvas, island kernel.Entity) {
	for i, o := range v.outlines {
		if o.Body == island {
			a, b := v.screen(geom.Of(o.Points[0])), v.screen(geom.Of(o.Points[1]))
			c.Poly(rock.Mix(paint.Ink, 0.35*geom.Noise(i, 0)), a, b, v.screen(islandCore))
		}
	}
	const turf = 0.11
	for _, o := range v.outlines {
		a, b := geom.Of(o.Points[0]), geom.Of(o.Points[1])
		if o.Body == island && a.Y >= 0 && b.Y >= 0 {
			c.Limb(v.screen(a.Off(0, -turf)), v.screen(b.Off(0, -turf)), turf*v.zoom, turf*v.zoom, grass)
		}
	}
}

func (v *View) drawCrate(c *paint.Canvas, crate brawl.Crate) {
	corners := v.corners(crate.Body)
	if len(corners) != 4 {
		return
	}
	if crate.Flight > 0 {
		c.Glow(corners[0].Lerp(corners[2], 0.5), 1.3*v.zoom, c.Team(int(crate.Thrower)))
	}
	dark := wood.Mix(paint.Ink, 0.45)
	c.Poly(dark, corners...)
	inner := make([]geom.Vec, len(corners))
	for i, corner := range corners {
		inner[i] = corner.Lerp(corners[(i+2)%4], 0.09)
	}
	c.Poly(wood, inner...)
	c.Line(inner[0], inner[2], 0.08*v.zoom, dark)
	c.Line(inner[1], inner[3], 0.08*v.zoom, dark)
}

// corners returns a convex body's corners on the screen, moved from the newest tick to where the body is drawn.
func (v *View) corners(id kernel.Entity) []geom.Vec {
	i := slices.IndexFunc(v.outlines, func(o physics.Outline) bool { return o.Body == id })
	if i < 0 {
		return nil
	}
	w := &v.match.State().World
	at, angle := v.placeBody(id)
	axis := geom.Polar(angle-w.Angle(id).Float64(), 1)
	corners := make([]geom.Vec, v.outlines[i].Count)
	for n := range corners {
		arm := geom.Of(v.outlines[i].Points[n].Sub(w.Pos(id)))
		corners[n] = v.screen(at.Off(arm.X*axis.X-arm.Y*axis.Y, arm.X*axis.Y+arm.Y*axis.X))
	}
	return corners
}
