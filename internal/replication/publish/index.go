package publish

import (
	"math"
	"math/bits"

	"github.com/isotick/isotick/internal/bitset"
)

type located struct {
	x, y float64
	slot int32
}

// index is a square of cells that repeats across the plane, so no position is outside it.
type index struct {
	shift   int // the binary logarithm of a cell's width
	side    int // cells, a power of two
	starts  []int32
	entries []located
}

func (x *index) cell(p point) int {
	mask := int64(x.side - 1)
	return int(p.y>>x.shift&mask)*x.side + int(p.x>>x.shift&mask)
}

func (x *index) build(slots bitset.Set, points []point) {
	count := 0
	for _, word := range slots {
		count += bits.OnesCount64(word)
	}
	x.side = 1 << (bits.Len(uint(count)) / 2)
	x.starts = grown(x.starts[:0], x.side*x.side+2)
	x.entries = grown(x.entries, count)[:count]
	// Each cell is counted two places on, so that filling it moves its start to where the next cell's belongs.
	for slot := range slots.All() {
		x.starts[x.cell(points[slot])+2]++
	}
	for i := 2; i < len(x.starts); i++ {
		x.starts[i] += x.starts[i-1]
	}
	for slot := range slots.All() {
		p := points[slot]
		next := &x.starts[x.cell(p)+1]
		x.entries[*next] = located{float64(p.x), float64(p.y), int32(slot)}
		*next++
	}
}

// near calls visit with runs of entities, among which are all those in a circle that are further from its centre than hole.
// None comes twice.
func (x *index) near(c circle, hole float64, visit func([]located)) {
	if len(x.entries) == 0 {
		return
	}
	// From here on all is in cells. The margin covers the rounding of floats.
	const margin, farthest = 1.0 / 64, 1 << 40
	scale := math.Ldexp(1, -x.shift)
	centreX, centreY := c.x*scale, c.y*scale
	outer, inner := c.radius*scale+margin, hole*scale-margin
	if 2*outer+2 > float64(x.side) || max(math.Abs(centreX), math.Abs(centreY)) > farthest {
		visit(x.entries)
		return
	}
	for top := math.Floor(centreY - outer); top <= centreY+outer; top++ {
		nearest := max(top-centreY, centreY-top-1, 0)
		furthest := max(centreY-top, top+1-centreY)
		reach := math.Sqrt(max(outer*outer-nearest*nearest, 0))
		left, right := int64(math.Floor(centreX-reach)), int64(math.Floor(centreX+reach))+1
		starts := x.starts[int(int64(top)&int64(x.side-1))*x.side:]
		if furthest < inner {
			skip := math.Sqrt(inner*inner - furthest*furthest)
			if from, end := int64(math.Ceil(centreX-skip)), int64(math.Floor(centreX+skip)); from < end {
				x.visitCells(starts, left, from, visit)
				left = end
			}
		}
		x.visitCells(starts, left, right, visit)
	}
}

// visitCells visits the cells of one row from a column up to end, which are no more than a side apart.
func (x *index) visitCells(starts []int32, from, end int64, visit func([]located)) {
	first := int(from & int64(x.side-1))
	last := first + int(end-from)
	visit(x.entries[starts[first]:starts[min(last, x.side)]])
	if last > x.side {
		visit(x.entries[starts[0]:starts[last-x.side]])
	}
}

// circle is in the units of fixed.Q32.
type circle struct{ x, y, radius float64 }

func (c *circle) limit() float64 { return c.radius * c.radius }

func (c *circle) squaredDistance(x, y float64) float64 { return (x-c.x)*(x-c.x) + (y-c.y)*(y-c.y) }

// holds returns 1 or 0, so that a loop needs no branch, which could not be predicted.
func (c *circle) holds(e *located) (bit uint64) {
	if c.squaredDistance(e.x, e.y) <= c.limit() {
		bit = 1
	}
	return bit
}

// mark adds the entities that are in the circle to a set.
func (c *circle) mark(entries []located, set bitset.Set) {
	for i := range entries {
		e := &entries[i]
		set[e.slot>>6] |= c.holds(e) << (e.slot & 63)
	}
}

// remark also takes out those that are not.
func (c *circle) remark(entries []located, set bitset.Set) {
	for i := range entries {
		e := &entries[i]
		word := &set[e.slot>>6]
		*word = *word&^(1<<(e.slot&63)) | c.holds(e)<<(e.slot&63)
	}
}
