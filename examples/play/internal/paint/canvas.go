// Package paint draws shapes and text with Ebitengine.
package paint

import (
	"cmp"
	"image"
	"math"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Canvas gathers shapes into one list of triangles. Package vector would smooth each path in passes of its own, which
// is too slow for an army; here a shape has a rim, one pixel wide, that fades out.
type Canvas struct {
	screen, white *ebiten.Image
	scale         float64
	vertices      []ebiten.Vertex
	indices       []uint32
	points        []geom.Vec
	teams         []int
}

// Begin starts a frame on a screen of any size with the shape of [geom.Width] by [geom.Height].
func (c *Canvas) Begin(screen *ebiten.Image) {
	if c.white == nil {
		c.white = ebiten.NewImage(3, 3)
		c.white.Fill(image.White)
	}
	c.screen = screen
	c.teams = nil
	c.scale = float64(screen.Bounds().Dx()) / geom.Width
}

// Flush draws what has been gathered. Call it at the end of a frame.
func (c *Canvas) Flush() {
	if len(c.indices) > 0 {
		c.screen.DrawTriangles32(c.vertices, c.indices, c.white, nil)
	}
	c.vertices, c.indices = c.vertices[:0], c.indices[:0]
}

func (c *Canvas) vertex(p geom.Vec, k Color) uint32 {
	c.vertices = append(c.vertices, ebiten.Vertex{
		DstX: float32(p.X * c.scale), DstY: float32(p.Y * c.scale), SrcX: 1.5, SrcY: 1.5,
		ColorR: k.R, ColorG: k.G, ColorB: k.B, ColorA: k.A,
	})
	return uint32(len(c.vertices) - 1)
}

func (c *Canvas) quad(a, b, d, e uint32) { c.indices = append(c.indices, a, b, d, a, d, e) }

// Gradient fills a rectangle from top to bottom. Its edges are hard, so rectangles tile without seams.
func (c *Canvas) Gradient(r geom.Rect, top, bottom Color) {
	c.quad(c.vertex(r.At(0, 0), top), c.vertex(r.At(1, 0), top), c.vertex(r.At(1, 1), bottom), c.vertex(r.At(0, 1), bottom))
}

// Rect fills a rectangle.
func (c *Canvas) Rect(r geom.Rect, k Color) { c.Gradient(r, k, k) }

// Outline draws a line inside the edge of a rectangle.
func (c *Canvas) Outline(r geom.Rect, width float64, k Color) {
	c.Rect(geom.R(r.X, r.Y, r.W, width), k)
	c.Rect(geom.R(r.X, r.Y+r.H-width, r.W, width), k)
	c.Rect(geom.R(r.X, r.Y, width, r.H), k)
	c.Rect(geom.R(r.X+r.W-width, r.Y, width, r.H), k)
}

// Bar draws a gauge that is filled from the left.
func (c *Canvas) Bar(r geom.Rect, part float64, k Color) {
	c.Rect(r.Grow(1), Ink)
	r.W *= geom.Clamp(part, 0, 1)
	c.Rect(r, k)
}

// Poly fills a convex polygon.
func (c *Canvas) Poly(k Color, points ...geom.Vec) {
	first := uint32(len(c.vertices))
	n := len(points)
	var area float64
	for i, p := range points {
		q := points[(i+1)%n]
		area += p.X*q.Y - p.Y*q.X
	}
	for i, p := range points {
		incoming := p.Sub(points[(i+n-1)%n]).Unit()
		outgoing := points[(i+1)%n].Sub(p).Unit()
		along := incoming.Add(outgoing).Unit()
		outward := along.Perp().Mul(-math.Copysign(1/c.scale, area)) // one pixel, for either winding
		c.vertex(p, k)
		c.vertex(p.Add(outward), k.Fade(0))
		this, next := first+uint32(2*i), first+uint32(2*((i+1)%n))
		c.quad(this, next, next+1, this+1)
		if i > 0 && i < n-1 {
			c.indices = append(c.indices, first, this, next)
		}
	}
}

func (c *Canvas) oval(at geom.Vec, rx, ry float64) []geom.Vec {
	c.points = c.points[:0]
	n := math.Floor(geom.Clamp(4*math.Sqrt(rx*c.scale), 6, 64))
	for i := 0.0; i < n; i++ {
		sin, cos := math.Sincos(2 * math.Pi * i / n)
		c.points = append(c.points, at.Off(rx*cos, ry*sin))
	}
	return c.points
}

// Oval fills an ellipse.
func (c *Canvas) Oval(at geom.Vec, rx, ry float64, k Color) { c.Poly(k, c.oval(at, rx, ry)...) }

// Disc fills a circle.
func (c *Canvas) Disc(at geom.Vec, r float64, k Color) { c.Oval(at, r, r, k) }

// Ring draws the edge of an ellipse.
func (c *Canvas) Ring(at geom.Vec, rx, ry, width float64, k Color) {
	points := c.oval(at, rx, ry)
	for i, p := range points {
		c.Line(p, points[(i+1)%len(points)], width, k)
	}
}

// Glow fills a circle that fades from its middle.
func (c *Canvas) Glow(at geom.Vec, r float64, k Color) {
	middle := c.vertex(at, k)
	points := c.oval(at, r, r)
	for i, p := range points {
		this := c.vertex(p, k.Fade(0))
		next := middle + 1 + uint32((i+1)%len(points))
		c.indices = append(c.indices, middle, this, next)
	}
}

// Line draws a line with square ends.
func (c *Canvas) Line(a, b geom.Vec, width float64, k Color) { c.taper(a, b, width/2, width/2, k) }

// Limb draws two discs and what lies between them.
func (c *Canvas) Limb(a, b geom.Vec, ra, rb float64, k Color) {
	c.taper(a, b, ra, rb, k)
	c.Disc(a, ra, k)
	c.Disc(b, rb, k)
}

func (c *Canvas) taper(a, b geom.Vec, ra, rb float64, k Color) {
	side := b.Sub(a).Unit().Perp()
	c.Poly(k, a.Add(side.Mul(ra)), b.Add(side.Mul(rb)), b.Sub(side.Mul(rb)), a.Sub(side.Mul(ra)))
}

// Scale returns the number of pixels in a unit of the screen.
func (c *Canvas) Scale() float64 { return cmp.Or(c.scale, 1) }
