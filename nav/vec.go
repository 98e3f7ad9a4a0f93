package nav

import (
	"math/bits"

	"github.com/isotick/isotick/fixed"
)

// vec is a position or a distance in a crowd's own arithmetic, which has 16 fraction bits. A position in a grid then takes
// 27 bits, so that every product is one 64-bit multiply and cannot overflow.
type vec struct{ x, y int64 }

const (
	fractionBits = 16
	// unit is the width of a cell, and the length of a direction.
	unit = 1 << fractionBits
)

func narrow(x fixed.Q32) int64 { return int64(x >> (32 - fractionBits)) }

// vecOf converts a vector, after clamping it to twice the size of the largest grid.
func vecOf(v fixed.Vec2) vec {
	const limit = 2 * MaxSide * unit
	return vec{min(max(narrow(v.X), -limit), limit), min(max(narrow(v.Y), -limit), limit)}
}

// directionOf returns the direction of a vector of any length.
func directionOf(v fixed.Vec2) vec {
	excess := max(bits.Len64(uint64(v.X.Abs()|v.Y.Abs()))-24, 0)
	return vec{int64(v.X >> excess), int64(v.Y >> excess)}.withLength(unit)
}

func (v vec) wide() fixed.Vec2 {
	return fixed.Vec2{X: fixed.Q32(v.x << (32 - fractionBits)), Y: fixed.Q32(v.y << (32 - fractionBits))}
}

func (v vec) cell() Cell { return Cell{int32(v.x >> fractionBits), int32(v.y >> fractionBits)} }

func (v vec) add(w vec) vec { return vec{v.x + w.x, v.y + w.y} }

func (v vec) sub(w vec) vec { return vec{v.x - w.x, v.y - w.y} }

func (v vec) dot(w vec) int64 { return v.x*w.x + v.y*w.y }

// perp returns v turned a quarter, from the x axis toward the y axis.
func (v vec) perp() vec { return vec{-v.y, v.x} }

// scale multiplies by k/unit. It rounds toward zero, so that a crowd does not drift.
func (v vec) scale(k int64) vec { return vec{v.x * k / unit, v.y * k / unit} }

func (v vec) length() int64 { return root(v.dot(v)) }

// withLength returns a vector along v. The zero vector stays zero.
func (v vec) withLength(length int64) vec {
	own := v.length()
	if own == 0 {
		return vec{}
	}
	return vec{v.x * length / own, v.y * length / own}
}

func (v vec) clampLength(limit int64) vec {
	if v.dot(v) <= limit*limit {
		return v
	}
	return v.withLength(limit)
}

// root returns the whole part of a square root.
func root(n int64) int64 { return int64(fixed.Sqrt(fixed.Q32(n)) >> 16) }
