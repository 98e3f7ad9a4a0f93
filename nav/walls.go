package nav

// wallSlack is the depth in a wall that is put down to rounding.
const wallSlack = 16

// stride returns the longest move of one step, which is too short to pass through a wall.
func (b *body) stride() int64 { return min(b.radius, unit) }

// confine limits a body's move to its stride, and slides it along the walls that it meets. If the body would still be deeper
// in a wall than it was, it stays where it was.
func (b *body) confine(g *Grid) {
	if b.next == b.pos && !b.nearWall {
		return
	}
	b.next = b.pos.add(b.next.sub(b.pos).clampLength(b.stride()))
	if !b.nearWall || b.hold {
		return
	}
	// One push clears a wall, and two clear a corner.
	away, depth := deepestWall(g, b.next, b.radius)
	for pushes := 0; pushes < 3 && depth > wallSlack; pushes++ {
		b.next = b.next.add(away.withLength(depth))
		b.next = b.pos.add(b.next.sub(b.pos).clampLength(b.stride()))
		away, depth = deepestWall(g, b.next, b.radius)
	}
	if depth > wallSlack {
		if _, before := deepestWall(g, b.pos, b.radius); depth >= before {
			b.next = b.pos
		}
	}
	// A body that a new wall overlaps may be so near to where two walls meet at a corner that one stride takes it between them.
	from, to := b.pos.cell(), b.next.cell()
	if from != to && g.wall(Cell{from.X, to.Y}) && g.wall(Cell{to.X, from.Y}) {
		b.next = b.pos
	}
}

// isInWall reports whether a body began the step overlapping a wall, as it does when one is built beside it.
func (b *body) isInWall(g *Grid) bool {
	if !b.nearWall {
		return false
	}
	_, depth := deepestWall(g, b.pos, b.radius)
	return depth > wallSlack
}

// deepestWall returns how far a circle reaches into the nearest wall, and a vector that points away from that wall.
func deepestWall(g *Grid, center vec, radius int64) (away vec, depth int64) {
	reach := vec{radius, radius}
	low, high := center.sub(reach).cell(), center.add(reach).cell()
	least := radius * radius
	for y := low.Y; y <= high.Y; y++ {
		for x := low.X; x <= high.X; x++ {
			if !g.wall(Cell{x, y}) {
				continue
			}
			// A cell ends just short of the next one, so only a centre inside the wall is at no distance from it.
			left, top := int64(x)*unit, int64(y)*unit
			offset := center.sub(vec{min(max(center.x, left), left+unit-1), min(max(center.y, top), top+unit-1)})
			if squared := offset.dot(offset); squared < least {
				away, least = offset, squared
			}
		}
	}
	if least == radius*radius {
		return vec{}, 0
	}
	// A body that meets a corner head on would balance there, so the corner leans it toward the open side.
	return vec{atLeast(away.x, abs(away.y)/16), atLeast(away.y, abs(away.x)/16)}, radius - root(least)
}

// atLeast raises the size of a number that is not zero, and keeps its sign.
func atLeast(n, size int64) int64 { return min(max(n, -1), 1) * max(abs(n), size) }
