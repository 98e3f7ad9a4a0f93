package huntview

import (
	"math"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/fixed"
)

var sight = hunt.Sight.Float64()

var (
	litFloor  = paint.RGB(0x3a4060)
	darkFloor = paint.RGB(0x1a1a2c)
	wallColor = paint.RGB(0x7c83ab)
)

// drawArena lights what the player has in sight. The light is only a picture of the rule: the server has left the rest out.
func (v *View) drawArena(c *paint.Canvas, a *hunt.Arena) {
	whole := geom.R(0, 0, geom.Width, geom.Height)
	area := v.area()
	walls := a.WallsIn(fixed.Box{Min: area.At(0, 0).Fixed(), Max: area.At(1, 1).Fixed()})
	if v.seat == hunt.Nobody {
		c.Rect(whole, litFloor)
	} else {
		c.Rect(whole, darkFloor)
		c.Disc(middle, sight*zoom, litFloor)
		for wall := range walls {
			if v.distanceTo(wall) < sight {
				drawShadow(c, v.rectOf(wall))
			}
		}
	}
	v.drawGrid(c, a.Side().Float64())
	for wall := range walls {
		c.Rect(v.rectOf(wall), v.colorOfWall(wall))
	}
}

// colorOfWall dims what is far from a player. An onlooker's floor is all lit, and a dim wall would vanish against it.
func (v *View) colorOfWall(wall fixed.Box) paint.Color {
	if v.seat == hunt.Nobody {
		return wallColor
	}
	return wallColor.Mix(darkFloor, geom.Clamp(v.distanceTo(wall)/sight-0.3, 0, 0.8))
}

// distanceTo returns how far a wall is from the camera, in metres.
func (v *View) distanceTo(wall fixed.Box) float64 {
	return geom.Of(wall.Closest(v.camera.Fixed())).Sub(v.camera).Len()
}

func (v *View) rectOf(b fixed.Box) geom.Rect {
	return geom.Span(v.screen(geom.Of(b.Min)), v.screen(geom.Of(b.Max)))
}

// drawShadow darkens what lies behind each side of a wall, as seen from the middle of the screen.
func drawShadow(c *paint.Canvas, wall geom.Rect) {
	const far = 2 * geom.Width
	corners := [...]geom.Vec{wall.At(0, 0), wall.At(1, 0), wall.At(1, 1), wall.At(0, 1)}
	for i, a := range corners {
		b := corners[(i+1)%len(corners)]
		towardsA, towardsB := a.Sub(middle).Unit(), b.Sub(middle).Unit()
		facesTheEye := b.Sub(a).Perp().Dot(towardsA) > 0
		if !facesTheEye {
			continue
		}
		// Close to a long wall the two edges of its shadow point nearly opposite ways, so a third point goes between them.
		between := towardsA.Add(towardsB).Unit()
		c.Poly(darkFloor, a, b, b.Add(towardsB.Mul(far)), middle.Add(between.Mul(2*far)), a.Add(towardsA.Mul(far)))
	}
}

// drawGrid rules the floor, so that walking shows where no wall is near.
func (v *View) drawGrid(c *paint.Canvas, side float64) {
	const spacing = 2
	line := paint.White.Fade(0.035)
	area := v.area()
	floor := geom.Span(v.screen(geom.Vec{}), v.screen(geom.V(side, side)))
	for x := max(math.Ceil(area.X/spacing)*spacing, 0); x < min(area.X+area.W, side); x += spacing {
		c.Rect(geom.R(floor.X+x*zoom, floor.Y, 1, floor.H), line)
	}
	for y := max(math.Ceil(area.Y/spacing)*spacing, 0); y < min(area.Y+area.H, side); y += spacing {
		c.Rect(geom.R(floor.X, floor.Y+y*zoom, floor.W, 1), line)
	}
}
