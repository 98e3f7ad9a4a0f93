package nav

import "github.com/isotick/isotick/fixed"

// Field is a flow field: for every cell, the way to the goal that is cheapest to reach. Any number of units can follow one.
// It is plain data for the game's state, also while it is being built. The zero Field leads nowhere.
//
// A field does not follow changes to the grid: call Start again. Until a build ends, Direction and Next answer from the
// build before it. If the grid changes during a build, each cell is taken as it was when the build came to it.
type Field struct {
	// These are the last build that ended.
	width    int32
	size     uint8
	headings []heading

	build fieldBuild
}

// Start begins to build the field for units of the given size, and drops a build that has not ended. Goals in which the unit
// does not fit are left out.
func (w *Field) Start(size int, goals ...Cell) {
	b := &w.build
	b.clear()
	b.running, b.size = true, uint8(clampSize(size))
	b.goals = append(b.goals, goals...)
}

// Advance does at most the given amount of work, and reports whether the build has ended. One unit of work is one visit to a
// cell, and a build visits each reachable cell once or a few times.
func (w *Field) Advance(f *Finder, g *Grid, work int) (done bool) {
	b := &w.build
	if !b.running {
		return true
	}
	if !g.has(Cell{}) {
		b.clear()
		w.width, w.size, w.headings = 0, 0, w.headings[:0]
		return true
	}
	l := f.layer(g, clampSize(int(b.size)))
	if !b.within(g) {
		b.begin(g, l)
	}
	for ; work > 0 && len(b.open) > 0; work-- {
		b.visit(g, l, b.open.pop())
	}
	if len(b.open) > 0 {
		return false
	}
	w.width, w.size = b.width, b.size
	w.headings, b.headings = b.headings, w.headings
	b.clear()
	return true
}

// Direction returns the unit vector that a unit with its centre at pos should follow. A unit in the open goes straight for the
// goal or the next corner, and one beside a wall for the middle of the next cell. Where a unit is one cell too near to a wall
// to fit, the direction leads back out. It is zero in a goal, and where no goal can be reached.
func (w *Field) Direction(pos fixed.Vec2) fixed.Vec2 {
	size := int(w.size)
	c := CellAt(size, pos)
	h := w.heading(c)
	if h < firstAngle || h.step()%2 == 1 {
		return directions[h]
	}
	// A unit that is off the middle of its cell would walk into a corner on that side of the next cell.
	step := steps[h.step()]
	next := c.add(step)
	toNext := next.Center(size).Sub(pos)
	side := Cell{X: -int32(toNext.X.Sign())}
	if step.X != 0 {
		side = Cell{Y: -int32(toNext.Y.Sign())}
	}
	if beside := w.heading(next.add(side)); beside != atGoal && beside < firstAngle {
		return toNext.Normalize()
	}
	return directions[h]
}

// Next returns the neighbour of c on a cheapest path to a goal, or c itself if it is a goal. If no goal can be reached from c,
// or the unit does not fit there, ok is false.
func (w *Field) Next(c Cell) (next Cell, ok bool) {
	h := w.heading(c)
	if h >= firstAngle {
		return c.add(steps[h.step()]), true
	}
	return c, h == atGoal
}

func (w *Field) heading(c Cell) heading {
	index := int64(c.Y)*int64(w.width) + int64(c.X)
	if c.X < 0 || c.X >= w.width || c.Y < 0 || index >= int64(len(w.headings)) {
		return unreached
	}
	return w.headings[index]
}

// heading is what a field holds for one cell.
type heading uint8

const (
	unreached heading = 0
	atGoal    heading = 1
	// firstEscape plus the index of a step leads out of a cell in which the unit does not fit.
	firstEscape heading = 2
	// firstAngle begins 128 directions, which divide the way from each of the eight steps to the next into equal parts.
	firstAngle heading = 128

	anglesPerStep = 16
)

func angleOf(step, part int32) heading {
	return firstAngle + heading((step*anglesPerStep+part)%(8*anglesPerStep))
}

// step returns the index of the step that is nearest to an angle.
func (h heading) step() int32 { return (int32(h-firstAngle) + anglesPerStep/2) / anglesPerStep % 8 }

// directions has the unit vector of each heading.
var directions = makeDirections()

func makeDirections() (table [256]fixed.Vec2) {
	for step := range int32(8) {
		a, b := steps[step], steps[(step+1)%8]
		for part := range int32(anglesPerStep) {
			x, y := a.X*(anglesPerStep-part)+b.X*part, a.Y*(anglesPerStep-part)+b.Y*part
			table[angleOf(step, part)] = fixed.Vec2{X: fixed.FromInt(int(x)), Y: fixed.FromInt(int(y))}.Normalize()
		}
		table[firstEscape+heading(step)] = table[angleOf(step, 0)]
	}
	return table
}
