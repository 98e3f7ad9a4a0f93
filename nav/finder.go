package nav

import (
	"bytes"

	"github.com/isotick/isotick/fixed"
)

// Finder is the working memory of searches. What it holds never affects a result, so keep the simulation's in a field tagged
// `isotick:"-"`, and give the view another. The zero Finder is ready for use. It must not be copied after use, nor used by
// two goroutines at once.
//
// A Finder may serve any number of grids, but it prepares itself again whenever it is given other cells than the last time.
type Finder struct {
	// seen is a copy of the grid that the fields below were derived from. Each query compares all of it, because a counter or
	// an address would not tell two grids apart, nor the two futures of a rollback.
	seen       Grid
	layers     [MaxSize]layer
	hasBorders bool
	// borders marks the cells that have a neighbour of another cost.
	borders, transposedBorders bitmap
	spare                      bitmap

	// nodeAt has, for each cell, the index of its node in the search that is running. An entry is stale unless that node names
	// the cell, so the table is never cleared.
	nodeAt []int32
	search Search
}

// Path returns a cheapest path for a unit of one cell. It moves in eight directions, and cuts no corner.
//
// The turns are each cell where the direction changes, and then the goal. They are without the start, so they are empty if
// from and to are the same. They replace the contents of into, whose memory is used if it is large enough.
//
// The length is the sum of the steps: 1 for a straight one and the root of 2 for a diagonal, times the mean cost of the step's
// two cells. If an end is blocked or outside the grid, or no path joins them, ok is false, and no search was needed.
func (f *Finder) Path(g *Grid, from, to Cell, into []Cell) (turns []Cell, length fixed.Q32, ok bool) {
	return f.PathFor(g, 1, from, to, into)
}

// PathFor is [Finder.Path] for a unit of size by size cells, which must fit in each cell on its way. See [Grid.Fits].
func (f *Finder) PathFor(g *Grid, size int, from, to Cell, into []Cell) (turns []Cell, length fixed.Q32, ok bool) {
	f.search.Start(size, from, to)
	f.search.Advance(f, g, AllWork)
	return f.search.Path(into)
}

// Reachable reports whether a path exists for a unit of the given size. It does not search.
func (f *Finder) Reachable(g *Grid, size int, from, to Cell) bool {
	return g.has(from) && g.inside(to) && f.layer(g, clampSize(size)).regions.connected(from, to)
}

// Nearest returns the cell that a unit can reach and that is nearest to the goal in a straight line, which is the goal itself
// if that is reachable. Ties go to the least Y, and then the least X. A goal outside the grid is first moved to its edge.
// If the unit does not fit in from, ok is false.
func (f *Finder) Nearest(g *Grid, size int, from, to Cell) (nearest Cell, ok bool) {
	if !g.Fits(size, from) {
		return Cell{}, false
	}
	regions := &f.layer(g, clampSize(size)).regions
	return regions.nearest(regions.of(from), clampCell(g, to))
}

// NearestOpen is [Finder.Nearest] among all the cells in which the unit fits, reachable or not. It finds a place for a new
// unit, or for one that a building has covered. If the unit fits nowhere, ok is false.
func (f *Finder) NearestOpen(g *Grid, size int, to Cell) (nearest Cell, ok bool) {
	if !g.has(Cell{}) {
		return Cell{}, false
	}
	return f.layer(g, clampSize(size)).regions.nearest(anyRegion, clampCell(g, to))
}

func clampCell(g *Grid, c Cell) Cell {
	return Cell{min(max(c.X, 0), g.width-1), min(max(c.Y, 0), g.height-1)}
}

// layer returns the open cells and the regions of a valid grid.
func (f *Finder) layer(g *Grid, size int32) *layer {
	sameSize := f.seen.width == g.width && f.seen.height == g.height
	if !sameSize || !bytes.Equal(f.seen.blocked, g.blocked) {
		f.seen.width, f.seen.height = g.width, g.height
		f.seen.blocked = append(f.seen.blocked[:0], g.blocked...)
		f.hasBorders = f.hasBorders && sameSize
		for i := range f.layers {
			f.layers[i].hasOpen, f.layers[i].hasStops = false, false
		}
	}
	l := &f.layers[size-1]
	if !l.hasOpen {
		l.findOpen(g, size, &f.spare)
	}
	return l
}

// prepareJumps adds what a search needs to the layer that was just returned for the grid.
func (f *Finder) prepareJumps(g *Grid, l *layer) {
	if !f.hasBorders || !bytes.Equal(f.seen.extra, g.extra) {
		f.seen.extra = append(f.seen.extra[:0], g.extra...)
		findBorders(g, &f.borders)
		f.transposedBorders.transpose(&f.borders)
		f.hasBorders = true
		for i := range f.layers {
			f.layers[i].hasStops = false
		}
	}
	if !l.hasStops {
		l.alongRows.find(&l.open, &f.borders, g.height)
		f.spare.transpose(&l.open)
		l.alongColumns.find(&f.spare, &f.transposedBorders, g.width)
		l.hasStops = true
	}
	if cells := int(g.width * g.height); len(f.nodeAt) < cells {
		f.nodeAt = make([]int32, cells)
	}
}
