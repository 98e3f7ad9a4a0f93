package nav

import (
	"os"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// rounds returns how many generated cases a property gets.
func rounds(usual uint64) uint64 {
	if os.Getenv("ISOTICK_SOAK") != "" {
		return 100 * usual
	}
	return usual
}

// drawn makes a grid from rows of text, in which # is a wall and a digit is a cost.
func drawn(rows ...string) Grid {
	g := NewGrid(len(rows[0]), len(rows))
	for y, row := range rows {
		for x, mark := range row {
			c := Cell{int32(x), int32(y)}
			g.Block(c, mark == '#')
			if mark > '0' && mark <= '9' {
				g.SetCost(c, int(mark-'0'))
			}
		}
	}
	return g
}

func anyCell(r *kernel.Rand, g *Grid) Cell {
	return Cell{int32(r.IntN(int(g.width))), int32(r.IntN(int(g.height)))}
}

func eachCell(low, high Cell, visit func(c Cell)) {
	for y := low.Y; y <= high.Y; y++ {
		for x := low.X; x <= high.X; x++ {
			visit(Cell{x, y})
		}
	}
}

func lastCell(g *Grid) Cell { return Cell{g.width - 1, g.height - 1} }

// generated returns a grid with specks and blocks of walls and, every other time, of costs. Its sides are often near the end
// of a word.
func generated(r *kernel.Rand) Grid {
	long := []int{1, 7, 20, 33, 61, 62, 63, 64, 65, 126, 130}[r.IntN(11)]
	width, height := long, 1+r.IntN(30)
	if r.IntN(2) == 0 {
		width, height = height, width
	}
	g := NewGrid(width, height)
	largest := 1 + r.IntN(8)
	patches := func(paint func(c Cell, cost int)) {
		for range r.IntN(1 + width*height/(largest*largest+1)) {
			low, cost := anyCell(r, &g), []int{1, 2, 2, 3, 255}[r.IntN(5)]
			high := low.add(Cell{int32(r.IntN(largest)), int32(r.IntN(largest))})
			eachCell(low, high, func(c Cell) { paint(c, cost) })
		}
	}
	patches(func(c Cell, _ int) { g.Block(c, true) })
	if r.IntN(2) == 0 {
		largest = 1 + r.IntN(16)
		patches(g.SetCost)
	}
	return g
}

func anySize(r *kernel.Rand) int { return []int{1, 1, 1, 1, 2, 2, 3, 4, 5, 8}[r.IntN(10)] }

// oracle answers from the definitions, one cell at a time.
type oracle struct {
	grid *Grid
	fits map[Cell]bool
}

func newOracle(g *Grid, size int) oracle {
	o := oracle{g, map[Cell]bool{}}
	eachCell(Cell{}, lastCell(g), func(c Cell) {
		low, fits := Cell{c.X - int32(size-1)/2, c.Y - int32(size-1)/2}, true
		eachCell(low, Cell{low.X + int32(size) - 1, low.Y + int32(size) - 1}, func(c Cell) { fits = fits && !g.Blocked(c) })
		o.fits[c] = fits
	})
	return o
}

// step returns the cost of a move to a neighbour, if it is allowed.
func (o oracle) step(a, b Cell) (fixed.Q32, bool) {
	if !o.fits[a] || !o.fits[b] || !o.fits[Cell{a.X, b.Y}] || !o.fits[Cell{b.X, a.Y}] {
		return 0, false
	}
	return a.Center(1).Dist(b.Center(1)) * fixed.Q32(o.grid.Cost(a)+o.grid.Cost(b)) / 2, true
}

// distances is Dijkstra's algorithm, with a list in place of a heap.
func (o oracle) distances(sources ...Cell) map[Cell]fixed.Q32 {
	best := map[Cell]fixed.Q32{}
	type offer struct {
		cell Cell
		cost fixed.Q32
	}
	var offers []offer
	for _, c := range sources {
		if o.fits[c] {
			best[c] = 0
			offers = append(offers, offer{c, 0})
		}
	}
	for len(offers) > 0 {
		least := 0
		for i := range offers {
			if offers[i].cost < offers[least].cost {
				least = i
			}
		}
		at := offers[least]
		offers = append(offers[:least], offers[least+1:]...)
		eachCell(at.cell.sub(Cell{1, 1}), at.cell.add(Cell{1, 1}), func(c Cell) {
			price, ok := o.step(at.cell, c)
			if old, known := best[c]; ok && (!known || at.cost+price < old) {
				best[c] = at.cost + price
				offers = append(offers, offer{c, at.cost + price})
			}
		})
	}
	return best
}

// checkPath fails unless the turns are true turns, joined by allowed steps in straight lines, that end at the goal and add
// up to the length.
func (o oracle) checkPath(t *testing.T, from, to Cell, turns []Cell, length fixed.Q32) {
	t.Helper()
	var sum fixed.Q32
	var last Cell
	at := from
	for _, turn := range turns {
		step := at.toward(turn)
		if step == last || step == (Cell{}) {
			t.Fatalf("the path %v from %v does not turn at %v", turns, from, at)
		}
		for last = step; at != turn; at = at.add(step) {
			price, ok := o.step(at, at.add(step))
			if !ok {
				t.Fatalf("the path %v from %v cannot go on from %v", turns, from, at)
			}
			sum += price
		}
	}
	if at != to || sum != length {
		t.Fatalf("the path %v from %v to %v has the length %v, and is said to have %v", turns, from, to, sum, length)
	}
}
