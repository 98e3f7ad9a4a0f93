package nav

import "github.com/isotick/isotick/fixed"

// fieldBuild is Dijkstra's algorithm, outward from the goals of a Field.
type fieldBuild struct {
	running bool
	size    uint8
	goals   []Cell

	// The slices have an element for each cell of a grid of this width. They are empty before the first Advance.
	width    int32
	costs    []fixed.Q32
	headings []heading
	// aims has the goal or corner that each visited cell's heading points to.
	aims []aim
	open queue
}

type aim struct{ x, y int16 }

func (b *fieldBuild) clear() {
	*b = fieldBuild{goals: b.goals[:0], costs: b.costs[:0], headings: b.headings[:0], aims: b.aims[:0], open: b.open[:0]}
}

// within reports whether the build has begun, in a grid of this size.
func (b *fieldBuild) within(g *Grid) bool {
	cells := int(g.width * g.height)
	whole := len(b.costs) == cells && len(b.headings) == cells && len(b.aims) == cells
	return whole && b.width == g.width && b.open.within(cells)
}

func (b *fieldBuild) begin(g *Grid, l *layer) {
	cells := int(g.width * g.height)
	b.width = g.width
	b.costs, b.headings, b.aims = zeroed(b.costs, cells), zeroed(b.headings, cells), zeroed(b.aims, cells)
	b.open = b.open[:0]
	for _, goal := range b.goals {
		if g.inside(goal) && l.open.get(goal) && b.headings[g.index(goal)] != atGoal {
			b.headings[g.index(goal)] = atGoal
			b.open.push(entry{item: g.index(goal)})
		}
	}
}

// visit takes a cell whose cost is final, offers its neighbours a way through it, and gives it its final heading.
func (b *fieldBuild) visit(g *Grid, l *layer, e entry) {
	cost := b.costs[e.item]
	if e.priority != cost {
		return
	}
	c := g.cell(e.item)
	terrain := g.cost(c)
	var open, cheapest stepSet
	for i, step := range steps {
		if l.open.get(c.add(step)) {
			open |= 1 << i
		}
	}
	for i := range int32(8) {
		neighbour := c.add(steps[i])
		at, back := g.index(neighbour), (i+4)%8
		if !open.has(i) {
			if g.inside(neighbour) && b.headings[at] == unreached {
				b.headings[at] = firstEscape + heading(back)
			}
			continue
		}
		cutsCorner := i%2 == 1 && (!open.has(i-1) || !open.has(i+1))
		if cutsCorner {
			continue
		}
		price := stepCost(steps[i], terrain, g.cost(neighbour))
		reached := b.headings[at] >= firstAngle || b.headings[at] == atGoal
		if !reached || cost+price < b.costs[at] {
			// A sum that wraps is not a cost that any grid has. Refusing it keeps a damaged build from going round for ever.
			if cost+price > cost {
				b.costs[at], b.headings[at] = cost+price, angleOf(back, 0)
				b.open.push(entry{priority: cost + price, item: at})
			}
		} else if b.costs[at]+price == cost {
			cheapest |= 1 << i
		}
	}
	b.takeAim(g, c, cheapest)
}

// stepSet has a bit for each index into steps.
type stepSet uint8

func (s stepSet) has(step int32) bool { return s>>(step&7)&1 != 0 }

// takeAim turns a cell's heading from a step into a finer angle. The cell takes over the farthest aim of its neighbours whose
// direction lies between two steps that both begin a cheapest path. So a unit that follows the angle still gets nearer to
// the goal with each cell.
func (b *fieldBuild) takeAim(g *Grid, c Cell, cheapest stepSet) {
	at := g.index(c)
	target := c
	if b.headings[at] >= firstAngle {
		target = c.add(steps[b.headings[at].step()])
	}
	var farthest int32
	for i := range int32(8) {
		if !cheapest.has(i) {
			continue
		}
		theirs := b.aims[g.index(c.add(steps[i]))]
		offset := Cell{int32(theirs.x), int32(theirs.y)}.sub(c)
		distance := max(abs(offset.X), abs(offset.Y))
		if distance <= farthest {
			continue
		}
		step, part := octantOf(offset)
		allowed := (part == anglesPerStep || cheapest.has(step)) && (part == 0 || cheapest.has(step+1))
		if allowed {
			farthest, target = distance, c.add(offset)
			b.headings[at] = angleOf(step, part)
		}
	}
	b.aims[at] = aim{int16(target.X), int16(target.Y)}
}

// octantOf returns the direction of an offset that is not zero, as the index of a step and the part of the way to the next
// step, from 0 to anglesPerStep.
func octantOf(offset Cell) (step, part int32) {
	for offset.X <= 0 || offset.Y < 0 {
		offset = Cell{offset.Y, -offset.X}
		step += 2
	}
	if offset.Y <= offset.X {
		return step, (offset.Y*anglesPerStep + offset.X/2) / offset.X
	}
	return step + 1, anglesPerStep - (offset.X*anglesPerStep+offset.Y/2)/offset.Y
}
