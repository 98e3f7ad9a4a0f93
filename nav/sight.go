package nav

import (
	"slices"

	"github.com/isotick/isotick/fixed"
)

// LineOfSight reports whether a unit of the given size can go straight from one cell to another. It must fit in both, and in
// every cell that the line between their middles touches, even at a corner. The answer is the same in both directions.
func (g *Grid) LineOfSight(size int, from, to Cell) bool {
	_, ok := g.line(clampSize(size), from, to)
	return ok
}

// Smooth removes the turns of a path that a unit can cut: those where the straight line from the last turn that was kept to
// the next turn is in sight and costs no more. The result uses the memory of turns, and still ends at the goal.
func (g *Grid) Smooth(size int, from Cell, turns []Cell) []Cell {
	if len(turns) < 2 {
		return turns
	}
	// The slack is far above the rounding of three lengths, which must not keep a turn that lies on the line.
	const slack = fixed.One >> 20
	side := clampSize(size)
	kept := turns[:0]
	turn := turns[0]
	toTurn, _ := g.line(side, from, turn)
	for _, next := range turns[1:] {
		onward, _ := g.line(side, turn, next)
		direct, inSight := g.line(side, from, next)
		if inSight && direct-slack <= toTurn+onward {
			toTurn = direct
		} else {
			kept = append(kept, turn)
			from, toTurn = turn, onward
		}
		turn = next
	}
	return append(kept, turn)
}

// Follow returns the [Agent.Heading] for a unit with its centre at pos that follows a path, and the turns that are left, in
// the memory of turns. A turn is passed when the unit is in its cell. It is also passed within size+1 cells of it if the next
// turn is in sight, so that units on one path need not queue for one cell. With no turns left the heading is zero.
func (g *Grid) Follow(size int, pos fixed.Vec2, turns []Cell) (heading fixed.Vec2, left []Cell) {
	here := CellAt(size, pos)
	reach := fixed.FromInt(int(clampSize(size)) + 1)
	passed := 0
	for ; passed < len(turns); passed++ {
		turn := turns[passed]
		near := passed+1 < len(turns) && pos.Within(turn.Center(size), reach)
		if here != turn && (!near || !g.LineOfSight(size, here, turns[passed+1])) {
			heading = turn.Center(size).Sub(pos)
			break
		}
	}
	return heading, slices.Delete(turns, 0, passed)
}

// line returns the cost of the straight line between the middles of two cells, if a unit can follow it.
func (g *Grid) line(size int32, from, to Cell) (cost fixed.Q32, ok bool) {
	if !g.has(from) || !g.inside(to) {
		return 0, false
	}
	// Time runs from 0 to end along the line, in a unit that makes each crossing of a cell's border a whole number.
	dx, dy := abs(to.X-from.X), abs(to.Y-from.Y)
	halfColumn, halfRow := max(dy, 1), max(dx, 1)
	end := 2 * halfColumn * halfRow
	nextColumn, nextRow := halfColumn, halfRow
	if dx == 0 {
		nextColumn = end
	}
	if dy == 0 {
		nextRow = end
	}

	step := from.toward(to)
	var now int32
	var weighted int64
	for c := from; g.fits(size, c); {
		leave := min(nextColumn, nextRow, end)
		weighted += int64(leave-now) * int64(g.cost(c))
		now = leave
		if c == to {
			length := from.Center(1).Dist(to.Center(1))
			return length.MulDiv(fixed.Q32(weighted), fixed.Q32(end)), true
		}
		throughCorner := nextColumn == nextRow
		if throughCorner && (!g.fits(size, Cell{c.X + step.X, c.Y}) || !g.fits(size, Cell{c.X, c.Y + step.Y})) {
			break
		}
		if nextColumn == now {
			c.X += step.X
			nextColumn += 2 * halfColumn
		}
		if nextRow == now {
			c.Y += step.Y
			nextRow += 2 * halfRow
		}
	}
	return 0, false
}
