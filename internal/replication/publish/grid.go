package publish

import (
	"math"
	"math/bits"

	"github.com/isotick/isotick/internal/bitset"
)

// grid finds the entities of one table that are near a point.
//
// It has two indexes, each sorted by cell. That of the movers is built anew for each tick on which it is asked. That of the still
// entities is built seldom, so they cost next to nothing until a client looks at them.
type grid struct {
	points []point // by slot
	// Each entity is in one of these sets.
	moving, resting bitset.Set
	// stillAt is where a resting slot is in the index of the still entities.
	stillAt       []int32
	movers, still index
	stale         bool // the movers' index is not of this tick
	tendAt        int64

	// scales adds up the binary logarithms of the radii that were asked for since the cells were last sized.
	scales, queries int
}

// point is a position, in the units of fixed.Q32.
type point struct{ x, y int64 }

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

const (
	// cellsPerRadius is the binary logarithm of about how many cells a usual radius spans.
	cellsPerRadius = 3
	// tendEvery is how many ticks pass between two looks at whether the still entities should be indexed again.
	tendEvery = 64
)

func (g *grid) grow(slots int) {
	g.points = grown(g.points, slots)
	g.stillAt = grown(g.stillAt, slots)
	g.moving.Grow(slots)
	g.resting.Grow(slots)
}

func (g *grid) place(slot int, x, y int64) {
	if g.resting.Has(slot) {
		if g.points[slot] == (point{x, y}) {
			return
		}
		g.remove(slot)
	}
	g.points[slot] = point{x, y}
	g.moving.Add(slot)
}

func (g *grid) remove(slot int) {
	if g.resting.Has(slot) {
		g.still.entries[g.stillAt[slot]].x = math.Inf(1)
		g.resting.Remove(slot)
	}
	g.moving.Remove(slot)
}

// tend follows each refresh. Now and then it moves the entities that have not changed lately to the still ones.
func (g *grid) tend(tick int64, recent bitset.Set) {
	g.stale = true
	if tick < g.tendAt || g.queries == 0 {
		return
	}
	g.tendAt = tick + tendEvery
	shift := g.usualShift()
	g.scales, g.queries = 0, 0
	idle := 0
	for range g.moving.Without(recent) {
		idle++
	}
	misfits := shift > g.still.shift+1 || shift < g.still.shift-1
	g.movers.shift = shift
	if idle <= len(g.still.entries)/16 && !misfits {
		return
	}
	for slot := range g.moving.Without(recent) {
		g.moving.Remove(slot)
		g.resting.Add(slot)
	}
	g.still.shift = shift
	g.still.build(g.resting, g.points)
	for at, entry := range g.still.entries {
		g.stillAt[entry.slot] = int32(at)
	}
}

func (g *grid) usualShift() int { return max(g.scales/g.queries-cellsPerRadius, 1) }

// near calls visit with runs of entities, among which are all those within a radius of a point.
func (g *grid) near(at point, radius int64, visit func([]located)) {
	g.scales += bits.Len64(uint64(radius))
	g.queries++
	if g.movers.shift == 0 {
		g.movers.shift = g.usualShift()
	}
	if g.stale {
		g.movers.build(g.moving, g.points)
		g.stale = false
	}
	g.movers.near(at, radius, visit)
	g.still.near(at, radius, visit)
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

// span returns the first cell along one axis that a radius reaches from a coordinate, and how many it reaches.
func (x *index) span(centre, radius int64) (first, count int) {
	const edge = 1 << 62
	if radius >= edge || centre >= edge || centre <= -edge {
		return 0, x.side
	}
	low, high := (centre-radius)>>x.shift, (centre+radius)>>x.shift
	return int(low & int64(x.side-1)), int(min(high-low+1, int64(x.side)))
}

func (x *index) near(at point, radius int64, visit func([]located)) {
	if len(x.entries) == 0 {
		return
	}
	left, columns := x.span(at.x, radius)
	top, rows := x.span(at.y, radius)
	for i := range rows {
		starts := x.starts[(top+i)%x.side*x.side:]
		visit(x.entries[starts[left]:starts[min(left+columns, x.side)]])
		if wrapped := left + columns - x.side; wrapped > 0 {
			visit(x.entries[starts[0]:starts[wrapped]])
		}
	}
}
