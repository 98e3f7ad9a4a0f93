package nav

import "github.com/isotick/isotick/fixed"

// Cell is one square of a [Grid]. It covers the positions from (X, Y) up to (X+1, Y+1).
type Cell struct{ X, Y int32 }

// CellAt returns the cell of a unit of the given size whose centre is at pos. With a size of 1 it is the cell that holds pos.
func CellAt(size int, pos fixed.Vec2) Cell {
	shift := centerOffset(size) - fixed.Half
	return Cell{int32(pos.X.SubSat(shift) >> 32), int32(pos.Y.SubSat(shift) >> 32)}
}

// Center returns the centre of a unit of the given size that stands in c. For an odd size that is the middle of c, and for
// an even size the corner with the greatest X and Y.
func (c Cell) Center(size int) fixed.Vec2 {
	offset := centerOffset(size)
	return fixed.Vec2{X: fixed.FromInt(int(c.X)).AddSat(offset), Y: fixed.FromInt(int(c.Y)).AddSat(offset)}
}

func centerOffset(size int) fixed.Q32 {
	if clampSize(size)%2 == 0 {
		return fixed.One
	}
	return fixed.Half
}

func clampSize(size int) int32 { return int32(min(max(size, 1), MaxSize)) }

func (c Cell) add(d Cell) Cell { return Cell{c.X + d.X, c.Y + d.Y} }

func (c Cell) sub(d Cell) Cell { return Cell{c.X - d.X, c.Y - d.Y} }

// toward returns the step that leads from c to a cell in the same row, column or diagonal.
func (c Cell) toward(to Cell) Cell { return Cell{sign(to.X - c.X), sign(to.Y - c.Y)} }

// steps holds the eight moves in order of angle, so the diagonals have the odd indexes.
var steps = [8]Cell{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}

// root2 is the root of 2, correctly rounded. It is even, so half a diagonal is exact too.
const root2 = 6074001000 * fixed.Epsilon

// stepCost returns the cost of one step, half of which lies in each of two cells with the given costs.
func stepCost(step Cell, from, to int32) fixed.Q32 {
	if step.X != 0 && step.Y != 0 {
		return root2 / 2 * fixed.Q32(from+to)
	}
	return fixed.Half * fixed.Q32(from+to)
}

// octile returns the length of the shortest path between two cells on an empty grid.
func octile(a, b Cell) fixed.Q32 {
	dx, dy := abs(a.X-b.X), abs(a.Y-b.Y)
	return fixed.One*fixed.Q32(abs(dx-dy)) + root2*fixed.Q32(min(dx, dy))
}

func abs[T int32 | int64](n T) T { return max(n, -n) }

func sign(n int32) int32 { return min(max(n, -1), 1) }

// zeroed returns n zero elements, in the memory of s if that is large enough.
func zeroed[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	s = s[:n]
	clear(s)
	return s
}
