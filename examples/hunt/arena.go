package hunt

import (
	"iter"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	// BlockSize is the side of one block of the arena, in metres.
	BlockSize = 8
	// Sight is how far a hunter sees.
	Sight = 18 * fixed.One

	blocksPerSeat = 2
	fewestBlocks  = 4 // along one side
)

// Arena is a square of blocks with a fence around it. No wall touches the edge of its block, so the lines between the blocks are
// streets that lead everywhere, and a search for walls needs to look only at the blocks nearby.
type Arena struct {
	// Blocks is the number of blocks along one side.
	Blocks int
	// Walls is by block, row after row.
	Walls [][]fixed.Box
	Fence [4]fixed.Box
}

// layouts are the walls that a block may have, measured from its corner.
var layouts = [...][]fixed.Box{
	{box(1, 3, 7, 4)},
	{box(4, 1, 5, 7)},
	{box(2, 2, 7, 3), box(2, 3, 3, 7)},
	{box(1, 5, 6, 6), box(5, 1, 6, 5)},
	{box(2, 2, 6, 6)},
	{box(1, 1, 3, 3), box(5, 5, 7, 7)},
}

func point(x, y int) fixed.Vec2 { return fixed.Vec2{X: fixed.FromInt(x), Y: fixed.FromInt(y)} }

func box(x0, y0, x1, y1 int) fixed.Box { return fixed.Box{Min: point(x0, y0), Max: point(x1, y1)} }

func newArena(seats int, number uint32) Arena {
	a := Arena{Blocks: fewestBlocks}
	for a.Blocks*a.Blocks < blocksPerSeat*seats {
		a.Blocks++
	}
	side := a.Blocks * BlockSize
	a.Fence = [...]fixed.Box{box(-1, -1, side+1, 0), box(-1, side, side+1, side+1), box(-1, 0, 0, side), box(side, 0, side+1, side)}

	random := kernel.NewRand(uint64(number))
	a.Walls = make([][]fixed.Box, a.Blocks*a.Blocks)
	for block := range a.Walls {
		corner := point(block%a.Blocks*BlockSize, block/a.Blocks*BlockSize)
		for _, wall := range layouts[random.IntN(len(layouts))] {
			a.Walls[block] = append(a.Walls[block], wall.Translate(corner))
		}
	}
	return a
}

// Side returns the length of the arena.
func (a *Arena) Side() fixed.Q32 { return fixed.FromInt(a.Blocks * BlockSize) }

// WallsIn yields the walls and the parts of the fence that reach into an area.
func (a *Arena) WallsIn(area fixed.Box) iter.Seq[fixed.Box] {
	return func(yield func(fixed.Box) bool) {
		yieldAll := func(walls []fixed.Box) bool {
			for _, wall := range walls {
				if wall.Overlaps(area) && !yield(wall) {
					return false
				}
			}
			return true
		}
		for row := a.blockOf(area.Min.Y); row <= a.blockOf(area.Max.Y); row++ {
			for column := a.blockOf(area.Min.X); column <= a.blockOf(area.Max.X); column++ {
				if !yieldAll(a.Walls[row*a.Blocks+column]) {
					return
				}
			}
		}
		yieldAll(a.Fence[:])
	}
}

func (a *Arena) blockOf(x fixed.Q32) int { return min(max(x.Int()/BlockSize, 0), a.Blocks-1) }

// around returns the box that holds two points, with a margin.
func around(p, q fixed.Vec2, margin fixed.Q32) fixed.Box {
	return fixed.Box{
		Min: fixed.Vec2{X: min(p.X, q.X) - margin, Y: min(p.Y, q.Y) - margin},
		Max: fixed.Vec2{X: max(p.X, q.X) + margin, Y: max(p.Y, q.Y) + margin},
	}
}

// Clear reports whether no wall stands between two points.
func (a *Arena) Clear(from, to fixed.Vec2) bool {
	for wall := range a.WallsIn(around(from, to, fixed.Epsilon)) {
		if wall.OverlapsSegment(fixed.Segment{A: from, B: to}) {
			return false
		}
	}
	return true
}

// Visible reports whether an eye sees a body of a hunter's size: its middle, or either shoulder.
func (a *Arena) Visible(eye, body fixed.Vec2) bool {
	if !eye.Within(body, Sight) {
		return false
	}
	if a.Clear(eye, body) {
		return true
	}
	shoulder := body.Sub(eye).Normalize().Perp().Scale(BodyRadius)
	return a.Clear(eye, body.Add(shoulder)) || a.Clear(eye, body.Sub(shoulder))
}

// reach returns where a straight flight ends, and whether a wall has cut it short.
func (a *Arena) reach(from fixed.Vec2, heading, length fixed.Q32) (end fixed.Vec2, stopped bool) {
	ray := fixed.Ray{Origin: from, Dir: fixed.Vec2{X: fixed.One}.Rotate(heading)}
	end = from.Add(ray.Dir.Scale(length))
	for wall := range a.WallsIn(around(from, end, fixed.Epsilon)) {
		if hit, ok := ray.CastBox(wall); ok && hit.Dist <= length {
			end, length, stopped = hit.Point, hit.Dist, true
		}
	}
	return end, stopped
}

// fits reports whether a hunter can stand at a point.
func (a *Arena) fits(p fixed.Vec2) bool {
	for wall := range a.WallsIn(around(p, p, BodyRadius)) {
		if wall.OverlapsCircle(fixed.Circle{Center: p, Radius: BodyRadius}) {
			return false
		}
	}
	return true
}

// streetPoint returns a random point on a street, away from the fence. A hunter fits at any of them.
func (a *Arena) streetPoint(random *kernel.SecretRand) fixed.Vec2 {
	across := BlockSize * random.Range(1, a.Blocks-1)
	along := random.Range(1, a.Blocks*BlockSize-1)
	if random.Chance(1, 2) {
		return point(across, along)
	}
	return point(along, across)
}
