package physics

import (
	"math/bits"

	"github.com/isotick/isotick/fixed"
)

// The speed of a step is that of its multiplications, and a fixed.Q32's needs 128 bits. So the inner loops keep each kind of number
// with only the fraction bits that it needs, and a product fits in an int64:
//
//	Kind       Fraction bits  Holds
//	length     20             points relative to something near, up to 32 km
//	direction  28             unit vectors, sines and cosines
//	speed      24             velocities, and impulses as the change of velocity that they cause
//	ratio      20             what the solver multiplies a speed by
//
// Geometry rounds towards zero, so that a mirrored input gives the mirrored result.
const (
	lengthBits    = 20
	directionBits = 28
	speedBits     = 24
	ratioBits     = 20

	metre = 1 << lengthBits
	unit  = 1 << directionBits
	whole = 1 << ratioBits

	// So many raw units of a fixed.Q32 make one of each kind.
	perLength    = 1 << (32 - lengthBits)
	perDirection = 1 << (32 - directionBits)
	perSpeed     = 1 << (32 - speedBits)
	perRatio     = 1 << (32 - ratioBits)
)

// vec is a pair of lengths, or a direction.
type vec struct{ x, y int64 }

func lengthOf(x fixed.Q32) int64    { return int64(x) / perLength }
func fromLength(x int64) fixed.Q32  { return fixed.Q32(x * perLength) }
func vecOf(v fixed.Vec2) vec        { return vec{lengthOf(v.X), lengthOf(v.Y)} }
func (v vec) asLengths() fixed.Vec2 { return fixed.Vec2{X: fromLength(v.x), Y: fromLength(v.y)} }

// nearestLengths rounds to the nearest lengths, and a half to the even one. Unlike vecOf, it gives the same result from either end of a
// tile map, whose origin is not the mirror image of its mirror image's origin.
func nearestLengths(v fixed.Vec2) vec {
	round := func(x fixed.Q32) int64 {
		odd := int64(x) >> (32 - lengthBits) & 1
		return (int64(x) + perLength/2 - 1 + odd) >> (32 - lengthBits)
	}
	return vec{round(v.X), round(v.Y)}
}

func directionOf(v fixed.Vec2) vec { return vec{int64(v.X) / perDirection, int64(v.Y) / perDirection} }

func (v vec) asDirection() fixed.Vec2 {
	return fixed.Vec2{X: fixed.Q32(v.x * perDirection), Y: fixed.Q32(v.y * perDirection)}
}

func (v vec) plus(w vec) vec  { return vec{v.x + w.x, v.y + w.y} }
func (v vec) minus(w vec) vec { return vec{v.x - w.x, v.y - w.y} }
func (v vec) negated() vec    { return vec{-v.x, -v.y} }

// left returns v turned a quarter of a turn anticlockwise.
func (v vec) left() vec { return vec{-v.y, v.x} }

// along returns how far w reaches in the direction v, in w's own kind.
func (v vec) along(w vec) int64 { return (v.x*w.x + v.y*w.y) / unit }

// across is along for the direction on the left of v.
func (v vec) across(w vec) int64 { return (v.x*w.y - v.y*w.x) / unit }

// times returns the vector that has the direction v and a length.
func (v vec) times(length int64) vec { return vec{v.x * length / unit, v.y * length / unit} }

// squared returns the square of a length for comparison. All that are longer than 2 km along an axis compare alike.
func (v vec) squared() int64 {
	const longest = 1<<31 - 1
	x, y := min(abs(v.x), longest), min(abs(v.y), longest)
	return x*x + y*y
}

// normalized returns the direction and the length of v. The zero vector points up.
func (v vec) normalized() (direction vec, length int64) {
	const precision = 30
	size := bits.Len64(uint64(abs(v.x) | abs(v.y)))
	if size == 0 {
		return vec{0, unit}, 0
	}
	up, down := max(precision-size, 0), max(size-precision, 0)
	if down > 0 {
		v = vec{v.x / (1 << down), v.y / (1 << down)}
	}
	x, y := v.x<<up, v.y<<up
	root := max(int64(fixed.Sqrt(fixed.Q32(x*x+y*y)))>>16, 1) // The root of a Q32 has 16 bits more than that of an integer.
	return vec{x * unit / root, y * unit / root}, root >> up << down
}

func abs(x int64) int64 { return max(x, -x) }

func clamp(x, least, most int64) int64 { return min(max(x, least), most) }

// rotation is the cosine and sine of an angle, as a direction.
type rotation struct{ cos, sin int32 }

var unturned = rotation{cos: unit}

func rotationOf(angle fixed.Q32) rotation {
	if angle == 0 {
		return unturned
	}
	sin, cos := fixed.SinCos(angle)
	return rotation{int32(int64(cos) / perDirection), int32(int64(sin) / perDirection)}
}

func (r rotation) apply(v vec) vec {
	cos, sin := int64(r.cos), int64(r.sin)
	return vec{(cos*v.x - sin*v.y) / unit, (sin*v.x + cos*v.y) / unit}
}

func (r rotation) inverse() rotation { return rotation{r.cos, -r.sin} }

// point is a vec as a state keeps it.
type point struct{ x, y int32 }

func (p point) wide() vec   { return vec{int64(p.x), int64(p.y)} }
func (v vec) narrow() point { return point{int32(v.x), int32(v.y)} }

// placement takes a shape from its own coordinates to those of a computation, whose origin is near.
type placement struct {
	rotation rotation
	offset   vec
}

func (p placement) apply(v vec) vec { return p.rotation.apply(v).plus(p.offset) }
