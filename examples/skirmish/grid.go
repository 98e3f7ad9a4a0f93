package skirmish

import (
	"slices"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const cellShift = 1 // a cell is 2 wide

// grid finds units by place. It is a counting sort of the table, so cells next to each other in a row are one run of
// memory, and the order within a cell depends on the state alone.
type grid struct {
	side      int
	starts    []int32  // by cell, where its bodies begin; the next cell's start is its end
	seats     []uint16 // by cell, a bit for each seat that is in it
	bodies    []body
	buildings []body
}

type body struct {
	pos  fixed.Vec2
	id   kernel.Entity
	seat uint8
	kind Kind
}

func zeroed[T int32 | uint16](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (g *grid) build(s *State) {
	g.side = s.Terrain.Size().Int() >> cellShift
	g.starts = zeroed(g.starts, g.side*g.side+2)
	g.seats = zeroed(g.seats, g.side*g.side)
	g.bodies = slices.Grow(g.bodies[:0], len(s.Units.Items))[:s.Units.Len()]
	g.buildings = g.buildings[:0]

	// A cell is counted in starts[cell+2], so the prefix sum leaves its start in starts[cell+1]. Filling the cell
	// advances that entry to the cell's end, which is the start of the next cell.
	for _, u := range s.Units.All() {
		cell := g.cell(u.Pos)
		g.starts[cell+2]++
		g.seats[cell] |= 1 << u.Seat
	}
	var sum int32
	for i, n := range g.starts {
		sum += n
		g.starts[i] = sum
	}
	for id, u := range s.Units.All() {
		b := body{u.Pos, id, u.Seat, u.Kind}
		next := &g.starts[g.cell(u.Pos)+1]
		g.bodies[*next] = b
		*next++
		if u.Kind.IsBuilding() {
			g.buildings = append(g.buildings, b)
		}
	}
}

func (g *grid) line(v fixed.Q32) int { return min(max(v.Int()>>cellShift, 0), g.side-1) }

func (g *grid) cell(pos fixed.Vec2) int { return g.line(pos.Y)*g.side + g.line(pos.X) }

// around returns the first and last cells, on each axis, that a circle touches.
func (g *grid) around(pos fixed.Vec2, radius fixed.Q32) (x0, y0, x1, y1 int) {
	return g.line(pos.X - radius), g.line(pos.Y - radius), g.line(pos.X + radius), g.line(pos.Y + radius)
}

// row returns the bodies in cells x0 to x1 of row y.
func (g *grid) row(y, x0, x1 int) []body {
	return g.bodies[g.starts[y*g.side+x0]:g.starts[y*g.side+x1+1]]
}

// crowd is the most bodies that one search takes from one cell or row, so that a pile-up does not take quadratic time.
const crowd = 24

// nearestEnemy returns the closest unit of another seat within radius, or none.
func (g *grid) nearestEnemy(u *Unit, radius fixed.Q32) (id kernel.Entity) {
	best := radius.Mul(radius)
	enemies := ^(uint16(1) << u.Seat)
	x0, y0, x1, y1 := g.around(u.Pos, radius)
	for y := y0; y <= y1; y++ {
		for i, seats := range g.seats[y*g.side+x0 : y*g.side+x1+1] {
			if seats&enemies == 0 {
				continue
			}
			bodies := g.row(y, x0+i, x0+i)
			seen := 0
			for j := 0; j < len(bodies) && seen < crowd; j++ {
				b := &bodies[j]
				if b.seat == u.Seat {
					continue
				}
				seen++
				d := b.pos.Sub(u.Pos)
				if square := d.X.Mul(d.X) + d.Y.Mul(d.Y); square < best {
					id, best = b.id, square
				}
			}
		}
	}
	return id
}
