package nav

import (
	"math"
	"math/bits"
)

// regions tells which open cells are connected. No step cuts a corner, so two cells are connected only through shared sides.
type regions struct {
	runs []run
	// firstRun has the index of each row's first run, and then the number of runs.
	firstRun []int32
}

// run is a stretch of open cells in one row, from start up to but without end.
type run struct {
	start, end int32
	// region is the index of the region's first run. While the labels are made, it is that of any earlier run in the region.
	region int32
}

const (
	noRegion  = -1
	anyRegion = -2
)

func (r *regions) label(open *bitmap, height int32) {
	r.runs = r.runs[:0]
	r.firstRun = append(r.firstRun[:0], 0)
	for y := range height {
		r.appendRuns(open.row(y))
		r.firstRun = append(r.firstRun, int32(len(r.runs)))
		if y > 0 {
			r.joinToRowAbove(y)
		}
	}
	for i := range r.runs {
		r.runs[i].region = r.runs[r.runs[i].region].region
	}
}

func (r *regions) appendRuns(row []uint64) {
	var start int32
	for i, word := range row {
		for changes := word ^ leftOf(row, i); changes != 0; changes &= changes - 1 {
			bit := bits.TrailingZeros64(changes)
			x := int32(i*64 + bit - 1)
			if word>>bit&1 != 0 {
				start = x
			} else {
				r.runs = append(r.runs, run{start: start, end: x, region: int32(len(r.runs))})
			}
		}
	}
}

func (r *regions) joinToRowAbove(y int32) {
	above, below := r.firstRun[y-1], r.firstRun[y]
	for above < r.firstRun[y] && below < r.firstRun[y+1] {
		a, b := r.runs[above], r.runs[below]
		if a.start < b.end && b.start < a.end {
			first, second := r.root(above), r.root(below)
			r.runs[max(first, second)].region = min(first, second)
		}
		if a.end < b.end {
			above++
		} else {
			below++
		}
	}
}

func (r *regions) root(i int32) int32 {
	for r.runs[i].region != i {
		r.runs[i].region = r.runs[r.runs[i].region].region
		i = r.runs[i].region
	}
	return i
}

func (r *regions) row(y int32) []run { return r.runs[r.firstRun[y]:r.firstRun[y+1]] }

// of returns the region of a cell inside the grid, or noRegion if the cell is closed.
func (r *regions) of(c Cell) int32 {
	for _, run := range r.row(c.Y) {
		if c.X >= run.start && c.X < run.end {
			return run.region
		}
	}
	return noRegion
}

func (r *regions) connected(a, b Cell) bool {
	region := r.of(a)
	return region != noRegion && region == r.of(b)
}

// nearest returns the cell of a region that is nearest to a cell inside the grid. Ties go to the least Y, then the least X.
func (r *regions) nearest(region int32, to Cell) (best Cell, ok bool) {
	height := int32(len(r.firstRun) - 1)
	least := int32(math.MaxInt32)
	for dy := int32(0); dy < height && dy*dy <= least; dy++ {
		for _, y := range [2]int32{to.Y - dy, to.Y + dy} {
			if y < 0 || y >= height {
				continue
			}
			for _, run := range r.row(y) {
				if region != anyRegion && run.region != region {
					continue
				}
				x := min(max(to.X, run.start), run.end-1)
				squared := (x-to.X)*(x-to.X) + dy*dy
				if squared < least || squared == least && y < best.Y {
					best, least, ok = Cell{x, y}, squared, true
				}
			}
		}
	}
	return best, ok
}
