package skirmishview

import (
	"math"

	"github.com/isotick/isotick/examples/play/internal/command"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/skirmish"
)

var (
	grass = paint.RGB(0x5c9648)
	sand  = paint.RGB(0xd6c48a)
	water = paint.RGB(0x27628f)
	stone = paint.RGB(0x8d909c)
)

// sea reports whether a blocked tile lies beyond the shore. The rules see no difference between that and a rock.
func sea(x, y int) bool {
	const middle = (skirmish.Tiles - 1) / 2.0
	return math.Hypot(float64(x)-middle, float64(y)-middle) > middle-1
}

func ground(t *skirmish.Terrain, x, y int) paint.Color {
	coastal := sea(x-1, y) || sea(x+1, y) || sea(x, y-1) || sea(x, y+1)
	switch {
	case t.Rock(x, y) && sea(x, y):
		return water
	case coastal:
		return sand
	}
	wave := math.Sin(float64(x)*0.5 + math.Sin(float64(y)*0.45)*2)
	return grass.Mix(paint.RGB(0x7fae52), 0.3+0.2*wave+0.08*geom.Noise(x, y))
}

func (v *View) drawTerrain(c *paint.Canvas, s *skirmish.State) {
	t := &s.Terrain
	zoom := v.Camera.Zoom
	tile := t.TileSize().Float64()
	view := v.Camera.View().Grow(2 * tile)
	size := tile * zoom
	eachTile := func(draw func(x, y int, r geom.Rect)) {
		for y := int(view.Y / tile); float64(y)*tile < view.Y+view.H; y++ {
			for x := int(view.X / tile); float64(x)*tile < view.X+view.W; x++ {
				at := v.Camera.Screen(geom.V(float64(x), float64(y)).Mul(tile))
				draw(x, y, geom.R(at.X, at.Y, size, size))
			}
		}
	}
	c.Rect(command.Field, water)
	// The beach is drawn in discs, which round off the tiles on both its sides.
	beach := func(radius float64, color paint.Color) {
		eachTile(func(x, y int, r geom.Rect) {
			if ground(t, x, y) == sand {
				c.Disc(r.At(0.5, 0.5), size*(radius+0.08*geom.Noise(x, y)), color)
			}
		})
	}
	beach(1.15, water.Mix(paint.RGB(0x6fd0d8), 0.4))
	eachTile(func(x, y int, r geom.Rect) {
		if color := ground(t, x, y); color != water {
			c.Rect(r.Grow(0.1), color)
		}
	})
	beach(0.78, sand)
	for _, p := range s.Players {
		c.Glow(v.Camera.Screen(geom.Of(p.Home)), 9*zoom, paint.RGB(0xb59a62).Fade(0.85))
	}
	eachTile(func(x, y int, r geom.Rect) { v.drawDetail(c, t, x, y, r) })
	for _, m := range s.Mines {
		if at := geom.Of(m.Pos); m.Gold > 0 && view.Has(at) {
			at = v.Camera.Screen(at)
			boulder(c, at, 1.6*zoom, paint.RGB(0x7a6650))
			for i := range 6 {
				offset := geom.Polar(float64(i)*2.4, zoom*(0.3+0.16*float64(i)))
				boulder(c, at.Add(offset), 0.42*zoom, paint.Gold)
			}
		}
	}
}

func (v *View) drawDetail(c *paint.Canvas, t *skirmish.Terrain, x, y int, r geom.Rect) {
	spot := func(i int) geom.Vec { return r.At(0.1+0.8*geom.Noise(x*9+i, y), 0.1+0.8*geom.Noise(y*9+i, x+99)) }
	unit := r.W / 24
	switch color := ground(t, x, y); {
	case t.Rock(x, y) && color != water:
		c.Oval(r.At(0.55, 0.75), r.W*0.7, r.W*0.42, paint.Ink.Fade(0.22))
		boulder(c, r.At(0.5, 0.55), r.W*(0.58+0.12*geom.Noise(x, y)), stone.Mix(paint.Ink, 0.25*geom.Noise(y, x)))
		boulder(c, spot(0), r.W*0.24, stone)
	case r.W < 40:
	case color == water:
		at := spot(0).Off(2*unit*math.Sin(v.clock+float64(x+y)), 0)
		c.Line(at, at.Off(6*unit, 0), unit/2, paint.White.Fade(0.2))
	case color != sand:
		for i := range 3 {
			at := spot(i)
			dark := color.Mix(paint.Ink, 0.2)
			c.Poly(dark, at, at.Off(-unit, -1.6*unit), at.Off(unit/2, 0))
			c.Poly(dark, at, at.Off(unit, -2*unit), at.Off(unit/2, 0))
		}
		if geom.Noise(y, x) < 0.3 {
			c.Disc(spot(4), unit/2, paint.White.Mix(paint.Gold, geom.Noise(x, y)))
		}
	}
}

func boulder(c *paint.Canvas, at geom.Vec, r float64, color paint.Color) {
	p := func(x, y float64) geom.Vec { return at.Off(x*r, y*r) }
	c.Poly(color.Mix(paint.Ink, 0.35), p(-1, 0.4), p(-0.7, -0.5), p(0, -0.95), p(0.75, -0.5), p(1, 0.45), p(0.1, 0.8))
	c.Poly(color, p(-1, 0.4), p(-0.7, -0.5), p(0, -0.95), p(0.25, -0.1), p(-0.1, 0.7))
	c.Poly(color.Mix(paint.White, 0.3), p(-0.7, -0.5), p(0, -0.95), p(0.75, -0.5), p(0.25, -0.1))
}
