package fixed

import "math/bits"

// Vec2 is a point or a direction in the plane.
type Vec2 struct{ X, Y Q32 }

// Add returns v+w. It wraps as + does.
func (v Vec2) Add(w Vec2) Vec2 { return Vec2{v.X + w.X, v.Y + w.Y} }

// Sub returns v-w. It wraps as - does.
func (v Vec2) Sub(w Vec2) Vec2 { return Vec2{v.X - w.X, v.Y - w.Y} }

// Neg returns -v.
func (v Vec2) Neg() Vec2 { return Vec2{-v.X, -v.Y} }

// Scale returns {v.X.Mul(k), v.Y.Mul(k)}.
func (v Vec2) Scale(k Q32) Vec2 { return Vec2{v.X.Mul(k), v.Y.Mul(k)} }

// Dot returns the exact value of v.X*w.X + v.Y*w.Y, rounded once and clamped.
func (v Vec2) Dot(w Vec2) Q32 { return sumOfProducts(v.X, w.X, v.Y, w.Y) }

// Len returns the length of v, correctly rounded over the whole range.
func (v Vec2) Len() Q32 {
	x, y := magnitude(v.X), magnitude(v.Y)
	return roundRoot(product(x, x).add(product(y, y)))
}

// Normalize returns the unit vector along v, within one raw unit on each component. The zero vector gives zero.
//
// It is {w.X.Div(w.Len()), w.Y.Div(w.Len())}, where w is v times the power of two that puts its larger magnitude
// in [2^29, 2^30), rounded toward zero. Scaling first keeps tiny and huge vectors accurate.
func (v Vec2) Normalize() Vec2 {
	x, y := magnitude(v.X), magnitude(v.Y)
	if x|y == 0 {
		return Vec2{}
	}
	shift := bits.LeadingZeros64(x | y)
	w := Vec2{saturate(x<<shift>>2, v.X>>63), saturate(y<<shift>>2, v.Y>>63)}
	length := w.Len()
	return Vec2{w.X.Div(length), w.Y.Div(length)}
}
