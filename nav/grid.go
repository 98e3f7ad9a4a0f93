package nav

import "math"

const (
	// MaxSide is the greatest width and height of a [Grid].
	MaxSide = 2048
	// MaxCost is the greatest terrain cost. With MaxSide it keeps the length of every path within a fixed.Q32.
	MaxCost = 255
	// MaxSize is the greatest size of a unit, in cells. A size is clamped to the range from 1 to MaxSize.
	MaxSize = 8
	// AllWork is enough work to finish any [Search] or [Field] in one call of Advance.
	AllWork = math.MaxInt32
)

// Grid is a map of cells, each of which is open or blocked and has a terrain cost. It is plain data for the game's state,
// and only Block and SetCost write to it. Everything outside the grid is blocked.
//
// The zero Grid has no cells. Nor has one that was loaded from bytes that no Grid could have saved.
type Grid struct {
	width, height int32
	// blocked has a bit for each cell, lowest bit first. Each row is padded to whole bytes.
	blocked []byte
	// extra has each cell's cost less 1, row by row. It is empty while every cost is 1.
	extra []byte
	// costly is the number of cells whose cost is above 1.
	costly int32
}

// NewGrid returns a grid of open cells that cost 1. It clamps the width and the height to the range from 0 to [MaxSide].
func NewGrid(width, height int) Grid {
	g := Grid{width: int32(min(max(width, 0), MaxSide)), height: int32(min(max(height, 0), MaxSide))}
	g.blocked = make([]byte, g.stride()*g.height)
	return g
}

// Size returns the width and the height, in cells.
func (g *Grid) Size() (width, height int) {
	if !g.valid() {
		return 0, 0
	}
	return int(g.width), int(g.height)
}

// Block closes or opens a cell, which keeps its cost. It ignores a cell outside the grid.
func (g *Grid) Block(c Cell, blocked bool) {
	if !g.has(c) {
		return
	}
	at, bit := c.Y*g.stride()+c.X>>3, byte(1)<<(c.X&7)
	if blocked {
		g.blocked[at] |= bit
	} else {
		g.blocked[at] &^= bit
	}
}

// Blocked reports whether a cell is blocked or outside the grid.
func (g *Grid) Blocked(c Cell) bool { return !g.has(c) || g.wall(c) }

// SetCost sets what it costs to travel one cell's width inside c. It clamps the cost to the range from 1 to [MaxCost], and
// ignores a cell outside the grid.
func (g *Grid) SetCost(c Cell, cost int) {
	extra := byte(min(max(cost, 1), MaxCost) - 1)
	if !g.has(c) || g.cost(c) == int32(extra)+1 {
		return
	}
	if len(g.extra) == 0 {
		g.extra = zeroed(g.extra, int(g.width*g.height))
		g.costly = 0
	}
	if g.extra[g.index(c)] == 0 {
		g.costly++
	} else if extra == 0 {
		g.costly--
	}
	g.extra[g.index(c)] = extra
	if g.costly == 0 {
		g.extra = g.extra[:0]
	}
}

// Cost returns the terrain cost of a cell, or 0 for one outside the grid.
func (g *Grid) Cost(c Cell) int {
	if !g.has(c) {
		return 0
	}
	return int(g.cost(c))
}

// Fits reports whether a unit of the given size can stand in c. The unit covers a square of size by size cells around
// [Cell.Center], and all of them must be open.
func (g *Grid) Fits(size int, c Cell) bool { return g.has(c) && g.fits(clampSize(size), c) }

// valid reports whether the fields agree with one another. The methods below, except has, rely on it.
func (g *Grid) valid() bool {
	if uint32(g.width) > MaxSide || uint32(g.height) > MaxSide {
		return false
	}
	wholeCosts := len(g.extra) == 0 || len(g.extra) == int(g.width*g.height)
	return wholeCosts && len(g.blocked) == int(g.stride()*g.height)
}

func (g *Grid) has(c Cell) bool { return g.inside(c) && g.valid() }

func (g *Grid) inside(c Cell) bool {
	return uint32(c.X) < uint32(g.width) && uint32(c.Y) < uint32(g.height)
}

func (g *Grid) stride() int32 { return (g.width + 7) >> 3 }

func (g *Grid) index(c Cell) int32 { return c.Y*g.width + c.X }

func (g *Grid) cell(index int32) Cell { return Cell{index % g.width, index / g.width} }

func (g *Grid) wall(c Cell) bool {
	return !g.inside(c) || g.blocked[c.Y*g.stride()+c.X>>3]>>(c.X&7)&1 != 0
}

func (g *Grid) cost(c Cell) int32 {
	if len(g.extra) == 0 {
		return 1
	}
	return min(int32(g.extra[g.index(c)])+1, MaxCost)
}

func (g *Grid) fits(size int32, c Cell) bool {
	before, after := (size-1)/2, size/2
	return g.allOpen(c.sub(Cell{before, before}), c.add(Cell{after, after}))
}

// allOpen reports whether a rectangle, with both corners, is open. It may be up to 24 cells wide.
func (g *Grid) allOpen(low, high Cell) bool {
	if !g.inside(low) || !g.inside(high) {
		return false
	}
	columns := (uint32(1)<<(high.X-low.X+1) - 1) << (low.X & 7)
	for y := low.Y; y <= high.Y; y++ {
		at := y*g.stride() + low.X>>3
		for mask := columns; mask != 0; mask >>= 8 {
			if g.blocked[at]&byte(mask) != 0 {
				return false
			}
			at++
		}
	}
	return true
}
