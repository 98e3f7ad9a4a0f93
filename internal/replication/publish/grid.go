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
	// builds counts how often the still entities have been indexed.
	builds int

	// scales adds up the binary logarithms of the radii that were asked for since the cells were last sized.
	scales, queries int
}

// point is a position, in the units of fixed.Q32.
type point struct{ x, y int64 }

const (
	// cellsPerRadius is the binary logarithm of about how many cells a usual radius spans.
	cellsPerRadius = 4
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
	g.builds++
	g.still.build(g.resting, g.points)
	for at, entry := range g.still.entries {
		g.stillAt[entry.slot] = int32(at)
	}
}

func (g *grid) usualShift() int { return max(g.scales/g.queries-cellsPerRadius, 1) }

// moversNear calls visit with runs of the movers, among which are all those in a circle.
func (g *grid) moversNear(c circle, visit func([]located)) {
	g.scales += bits.Len64(uint64(c.radius))
	g.queries++
	if g.movers.shift == 0 {
		g.movers.shift = g.usualShift()
	}
	if g.stale {
		g.movers.build(g.moving, g.points)
		g.stale = false
	}
	g.movers.near(c, 0, visit)
}
