package nav

// layer is a grid as the units of one size see it. It is derived from the grid alone, and kept by a Finder.
type layer struct {
	hasOpen, hasStops bool
	// open marks the cells in which the unit fits.
	open    bitmap
	regions regions
	// alongRows and alongColumns end the straight jumps. The bitmaps of alongColumns are transposed.
	alongRows, alongColumns stops
}

// stops marks the cells at which a straight jump ends, for each of the two directions along a row.
type stops struct{ forward, backward bitmap }

// findOpen marks the cells in which a unit fits. It overwrites spare.
func (l *layer) findOpen(g *Grid, size int32, spare *bitmap) {
	l.open.reset(g.width, g.height)
	for y := range g.height {
		row := l.open.row(y)
		for i, blocked := range g.blocked[y*g.stride() : (y+1)*g.stride()] {
			row[i/8] |= uint64(^blocked) << (i % 8 * 8)
		}
		row[g.width/64] &= 1<<(g.width%64) - 1
		for i := len(row) - 1; i >= 0; i-- {
			row[i] = leftOf(row, i)
		}
	}

	// Each pass adds a row and a column to the unit, on alternate sides.
	for grown := int32(2); grown <= size; grown++ {
		spare.copyFrom(&l.open)
		beside, dy := rightOf, int32(1)
		if grown%2 == 1 {
			beside, dy = leftOf, -1
		}
		for y := range g.height {
			row, own, other := l.open.row(y), spare.row(y), spare.row(y+dy)
			for i := range row {
				row[i] &= other[i] & beside(own, i) & beside(other, i)
			}
		}
	}
	l.regions.label(&l.open, g.height)
	l.hasOpen = true
}

// find marks the cells that are closed or on a border between costs, and those with a forced neighbour: an open cell to one
// side, which a wall hid from the cell before.
func (s *stops) find(open, borders *bitmap, height int32) {
	s.forward.copyFrom(borders)
	s.backward.copyFrom(borders)
	for y := range height {
		above, row, below := open.row(y-1), open.row(y), open.row(y+1)
		forward, backward := s.forward.row(y), s.backward.row(y)
		for i := range row {
			forward[i] |= ^row[i] | above[i]&^leftOf(above, i) | below[i]&^leftOf(below, i)
			backward[i] |= ^row[i] | above[i]&^rightOf(above, i) | below[i]&^rightOf(below, i)
		}
	}
}

// next returns the first stop beyond x in row y, or the goal if that comes sooner. The direction is 1 or -1.
func (s *stops) next(x, y, direction, goalX, goalY int32) int32 {
	if direction > 0 {
		stop := s.forward.after(x, y)
		if y == goalY && x < goalX {
			return min(stop, goalX)
		}
		return stop
	}
	stop := s.backward.before(x, y)
	if y == goalY && x > goalX {
		return max(stop, goalX)
	}
	return stop
}

// canStep reports whether a unit in c can take a step without cutting a corner.
func (l *layer) canStep(c, step Cell) bool {
	to := c.add(step)
	return l.open.get(to) && l.open.get(Cell{to.X, c.Y}) && l.open.get(Cell{c.X, to.Y})
}

// findBorders marks each cell that has a neighbour with another cost.
func findBorders(g *Grid, borders *bitmap) {
	borders.reset(g.width, g.height)
	if len(g.extra) == 0 {
		return
	}
	for y := range g.height {
		nextY := min(y+1, g.height-1)
		row, below := g.extra[y*g.width:], g.extra[nextY*g.width:]
		for x := range g.width {
			nextX := min(x+1, g.width-1)
			uniform := row[x] == row[nextX] && below[x] == below[nextX] && row[nextX] == below[x]
			if uniform {
				continue
			}
			borders.set(Cell{x, y})
			borders.set(Cell{nextX, y})
			borders.set(Cell{x, nextY})
			borders.set(Cell{nextX, nextY})
		}
	}
}
