package physics

import (
	"slices"

	"github.com/isotick/isotick/fixed"
)

// Tile is what fills one square of a tile map.
type Tile uint8

// The tiles. Up and down are as seen from left to right.
const (
	Empty       Tile = iota
	Solid            // a full square
	Platform         // a one-way top edge
	SlopeUp          // ◢
	SlopeDown        // ◣
	CeilingUp        // ◤
	CeilingDown      // ◥
)

// TileMap returns a grid of square tiles of one size, for a static or kinematic body. Its origin is its bottom left corner, and the
// tile at x, y is tiles[y*width+x]. Only its surface collides, so keep bodies out of its inside. [World.SetTile] changes a tile.
func TileMap(width, height int, size fixed.Q32, tiles []Tile) Shape {
	wrongCount := width < 1 || height < 1 || len(tiles) > MaxTiles || max(width, height) > len(tiles) || int64(width)*int64(height) != int64(len(tiles))
	if wrongCount || size < 2*MinSize || size.Mul(fixed.FromInt(max(width, height))) > MaxTerrain || slices.Max(tiles) > CeilingDown {
		return Shape{flaw: wrongTileMap}
	}
	m := tileMap{width: int32(width), height: int32(height), size: int32(lengthOf(size)), cells: slices.Clone(tiles)}
	return Shape{terrain: &terrain{tiles: m}}
}

// tileMap makes its segments when they are asked for. A segment's number is sidesOfTile times its tile's index, plus its side.
type tileMap struct {
	width, height int32
	size          int32 // a length
	cells         []Tile
}

// A tile's sides run anticlockwise.
const (
	bottomSide = iota
	rightSide
	topSide
	leftSide
	slantedSide
	sidesOfTile
)

// side is a side of a tile whose corners are at 0 and 1. The zero side is none.
type side struct{ from, to, normal vec }

// diagonal is the cosine of an eighth of a turn.
const diagonal = 189812531

var (
	bottom = side{vec{0, 0}, vec{1, 0}, vec{0, -unit}}
	right  = side{vec{1, 0}, vec{1, 1}, vec{unit, 0}}
	top    = side{vec{1, 1}, vec{0, 1}, vec{0, unit}}
	left   = side{vec{0, 1}, vec{0, 0}, vec{-unit, 0}}

	tileSides = [...][sidesOfTile]side{
		Solid:       {bottomSide: bottom, rightSide: right, topSide: top, leftSide: left},
		Platform:    {topSide: top},
		SlopeUp:     {bottomSide: bottom, rightSide: right, slantedSide: {vec{1, 1}, vec{0, 0}, vec{-diagonal, diagonal}}},
		SlopeDown:   {bottomSide: bottom, leftSide: left, slantedSide: {vec{1, 0}, vec{0, 1}, vec{diagonal, diagonal}}},
		CeilingUp:   {topSide: top, leftSide: left, slantedSide: {vec{0, 0}, vec{1, 1}, vec{diagonal, -diagonal}}},
		CeilingDown: {rightSide: right, topSide: top, slantedSide: {vec{0, 1}, vec{1, 0}, vec{-diagonal, -diagonal}}},
	}
)

// index returns where a tile is in cells, or false for one outside the map.
func (m *tileMap) index(cell vec) (int64, bool) {
	i := cell.y*int64(m.width) + cell.x
	inside := 0 <= cell.x && cell.x < int64(m.width) && 0 <= cell.y && cell.y < int64(m.height)
	return i, inside && i < int64(len(m.cells))
}

func (m *tileMap) at(cell vec) Tile {
	if i, inside := m.index(cell); inside && m.cells[i] <= CeilingDown {
		return m.cells[i]
	}
	return Empty
}

// exposed returns a side of a tile, or nil if the tile has none there or its neighbour covers it.
func (m *tileMap) exposed(cell vec, which int) *side {
	s := &tileSides[m.at(cell)][which]
	if s.normal == (vec{}) {
		return nil
	}
	if which == slantedSide {
		return s
	}
	neighbour := m.at(cell.plus(vec{s.normal.x / unit, s.normal.y / unit}))
	opposite := (which + 2) % slantedSide
	if neighbour != Platform && tileSides[neighbour][opposite].normal != (vec{}) {
		return nil
	}
	return s
}

func (m *tileMap) search(r region, visit func(segment int32)) {
	size := int64(m.size)
	if size <= 0 || m.width <= 0 || int64(m.width)*int64(m.height) != int64(len(m.cells)) {
		return
	}
	r = r.grown(noise)
	low, high := r.extremes()
	for y := max(low.y/size, 0); y <= min(high.y/size, int64(m.height)-1); y++ {
		from, to := r.spanWithin(y*size, (y+1)*size)
		for x := max(max(from, low.x)/size, 0); x <= min(min(to, high.x)/size, int64(m.width)-1); x++ {
			m.visitSides(vec{x, y}, visit)
		}
	}
}

func (m *tileMap) visitSides(cell vec, visit func(segment int32)) {
	if m.at(cell) == Empty {
		return
	}
	i, _ := m.index(cell)
	for which := range sidesOfTile {
		if m.exposed(cell, which) != nil {
			visit(int32(i)*sidesOfTile + int32(which))
		}
	}
}

// spanWithin returns how far left and right the region reaches between two heights.
func (r region) spanWithin(lowest, highest int64) (from, to int64) {
	first, last := int64(0), r.move.x
	if r.move.y != 0 {
		moveAt := func(height int64) int64 { return r.move.x * clamp((height-r.center.y)*unit/r.move.y, 0, unit) / unit }
		first, last = moveAt(lowest-r.half.y), moveAt(highest+r.half.y)
	}
	return r.center.x - r.half.x + min(first, last) - noise, r.center.x + r.half.x + max(first, last) + noise
}

func (m *tileMap) edge(segment int32) (e edge, found bool) {
	if segment < 0 || m.width <= 0 {
		return edge{}, false
	}
	i := segment / sidesOfTile
	cell := vec{int64(i % m.width), int64(i / m.width)}
	s := m.exposed(cell, int(segment%sidesOfTile))
	if s == nil {
		return edge{}, false
	}
	from, to, size := cell.plus(s.from), cell.plus(s.to), int64(m.size)
	e = edge{from: vec{from.x * size, from.y * size}, to: vec{to.x * size, to.y * size}, normal: s.normal, oneWay: m.at(cell) == Platform}
	e.before, e.after = m.adjoining(from, s.normal, true), m.adjoining(to, s.normal, false)
	return e, true
}

// adjoining returns the normal of the segment that comes before or after one with a normal, at a corner of the grid. Of several it
// takes the one that leaves the least of an outer corner. With none, the end is square.
func (m *tileMap) adjoining(corner, normal vec, before bool) vec {
	sign := int64(1)
	if before {
		sign = -1
	}
	best, leastBend := normal.left().times(sign*unit), int64(4*unit)
	for _, within := range [...]vec{{0, 0}, {1, 0}, {0, 1}, {1, 1}} {
		cell := corner.minus(within)
		for which := range sidesOfTile {
			s := &tileSides[m.at(cell)][which]
			meets := before && s.to == within || !before && s.from == within
			if !meets || m.exposed(cell, which) == nil {
				continue
			}
			// This grows with the angle of the bend, from an inner corner to an outer one.
			bend := unit - normal.along(s.normal)
			if sign*normal.across(s.normal) < 0 {
				bend = -bend
			}
			if bend < leastBend {
				best, leastBend = s.normal, bend
			}
		}
	}
	return best
}
