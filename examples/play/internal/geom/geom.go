// Package geom is the view's floating-point geometry. Nothing in it flows back into a simulation except as an input.
package geom

import (
	"math"

	"github.com/isotick/isotick/fixed"
)

// The size of the screen, in the units that everything is drawn in, whatever the size of the window.
const (
	Width  = 1280
	Height = 720
)

// Vec is a point or a direction.
type Vec struct{ X, Y float64 }

// V returns a vector.
func V(x, y float64) Vec { return Vec{x, y} }

// Of converts a position of the simulation.
func Of(v fixed.Vec2) Vec { return Vec{v.X.Float64(), v.Y.Float64()} }

// Polar returns the vector of an angle and a length.
func Polar(angle, length float64) Vec { return Vec{math.Cos(angle) * length, math.Sin(angle) * length} }

// Fixed rounds v for use in an input. Peers get the rounded value, so the floats behind it cannot cause a desync.
func (v Vec) Fixed() fixed.Vec2 {
	return fixed.Vec2{X: fixed.FromRatio(int(v.X*16), 16), Y: fixed.FromRatio(int(v.Y*16), 16)}
}

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Off returns v moved by x and y.
func (v Vec) Off(x, y float64) Vec { return Vec{v.X + x, v.Y + y} }

// Mul returns v scaled by k.
func (v Vec) Mul(k float64) Vec { return Vec{v.X * k, v.Y * k} }

// Dot returns the dot product.
func (v Vec) Dot(w Vec) float64 { return v.X*w.X + v.Y*w.Y }

// Len returns the length.
func (v Vec) Len() float64 { return math.Sqrt(v.X*v.X + v.Y*v.Y) }

// Perp returns v turned by a right angle.
func (v Vec) Perp() Vec { return Vec{-v.Y, v.X} }

// Unit returns v's direction, or zero for zero.
func (v Vec) Unit() Vec { return v.Mul(1 / max(v.Len(), 1e-9)) }

// Lerp returns the point that is t of the way from v to w.
func (v Vec) Lerp(w Vec, t float64) Vec { return v.Add(w.Sub(v).Mul(t)) }

// Clamp returns x limited to the range from low to high.
func Clamp(x, low, high float64) float64 { return min(max(x, low), high) }

// Ease returns how much of a gap to close in dt seconds, so that it shrinks alike at any frame rate.
func Ease(dt, seconds float64) float64 { return 1 - math.Exp(-dt/seconds) }

// Noise returns a number from 0 to 1 that depends only on its arguments, for scenery and particles.
func Noise(a, b int) float64 {
	h := uint32(a)*0x9e3779b1 ^ uint32(b+7)*0x85ebca77
	h = (h ^ h>>15) * 0x2c1b3c6d
	h = (h ^ h>>13) * 0x297a2d39
	return float64(h>>8) / (1 << 24)
}

// Rect is a rectangle along the axes.
type Rect struct{ X, Y, W, H float64 }

// R returns a rectangle.
func R(x, y, w, h float64) Rect { return Rect{x, y, w, h} }

// Span returns the rectangle with two opposite corners.
func Span(a, b Vec) Rect {
	return Rect{min(a.X, b.X), min(a.Y, b.Y), math.Abs(a.X - b.X), math.Abs(a.Y - b.Y)}
}

// Has reports whether p is inside.
func (r Rect) Has(p Vec) bool { return p.X >= r.X && p.X <= r.X+r.W && p.Y >= r.Y && p.Y <= r.Y+r.H }

// Grow returns r with each side moved out by d.
func (r Rect) Grow(d float64) Rect { return Rect{r.X - d, r.Y - d, r.W + 2*d, r.H + 2*d} }

// At returns the point at the given shares of the width and the height.
func (r Rect) At(x, y float64) Vec { return Vec{r.X + r.W*x, r.Y + r.H*y} }
