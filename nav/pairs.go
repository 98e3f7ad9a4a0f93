package nav

import "math/bits"

const (
	// The tiers have squares from a quarter of a cell, which holds MinRadius, to eight cells, which hold MaxRadius.
	tierCount     = 6
	smallestShift = fractionBits - 2
	// These limit what a body finds in one tier, which keeps the work of a step linear when agents are piled on one spot.
	// Bodies that do not overlap have fewer pairs.
	maxPairs      = 16
	maxCandidates = 2048
)

// tier holds the bodies whose radii are within a factor of two. Each tier has buckets that suit its size, so a giant does not
// widen the search of the small ones, nor a small one make the giants search fine squares.
type tier struct {
	// members has the indexes of the agents.
	members []int32
	buckets buckets
	// A bucket's square is 1<<shift wide.
	shift int
	// first is the index of the tier's first body, and largest its greatest radius.
	first   int32
	largest int64
	// low and high are the corners of a box round the centres.
	low, high vec
}

// disc is the part of a body that the search for pairs reads, kept small for the cache.
type disc struct{ x, y, radius int32 }

// pair is two bodies that are near enough to affect each other.
type pair struct {
	a, b int32
	// apart is the distance that the two keep between their centres.
	apart int32
	// share is the part of a push that moves a, in parts of unit. The rest moves b.
	share int32
}

func tierOf(radius int64) int { return bits.Len64(uint64(2*radius-1)) - smallestShift }

// sort puts the members in their buckets.
func (t *tier) sort(agents []Agent, shift, first int) {
	t.shift, t.first, t.largest = shift, int32(first), 0
	t.low, t.high = vec{MaxSide * unit, MaxSide * unit}, vec{}
	t.buckets.reset(len(t.members))
	for _, i := range t.members {
		pos := vecOf(agents[i].Pos)
		t.buckets.add(t.square(pos))
		t.largest = max(t.largest, radiusOf(&agents[i]))
		t.low = vec{min(t.low.x, pos.x), min(t.low.y, pos.y)}
		t.high = vec{max(t.high.x, pos.x), max(t.high.y, pos.y)}
	}
	t.buckets.sort()
}

func (t *tier) square(p vec) Cell { return Cell{int32(p.x >> t.shift), int32(p.y >> t.shift)} }

// findPairs lists the bodies whose gap is less than the larger one's radius. The body in the smaller tier finds the pair,
// because few large bodies fit round a small one, and any number of small ones round a large one.
func (c *Crowd) findPairs() {
	c.pairs = c.pairs[:0]
	for i := range c.tiers {
		t := &c.tiers[i]
		if len(t.members) == 0 {
			continue
		}
		for own := range t.first + int32(len(t.members)) {
			c.findPairsIn(t, own)
		}
	}
}

// findPairsIn lists the pairs of one body with the later bodies of one tier.
func (c *Crowd) findPairsIn(t *tier, i int32) {
	own := c.discs[i]
	center := vec{int64(own.x), int64(own.y)}
	reach := 2*t.largest + int64(own.radius)
	low, high := center.sub(vec{reach, reach}), center.add(vec{reach, reach})
	if high.x < t.low.x || high.y < t.low.y || low.x > t.high.x || low.y > t.high.y {
		return
	}
	c.spans = t.buckets.cover(c.spans[:0], t.square(low), t.square(high))
	full := len(c.pairs) + maxPairs
	candidates := int32(maxCandidates)
	for _, s := range c.spans {
		start := max(t.first+s.start, i+1)
		end := min(t.first+s.end, start+candidates)
		candidates -= max(end-start, 0)
		for j := start; j < end && len(c.pairs) < full; j++ {
			other := c.discs[j]
			between := vec{int64(other.x - own.x), int64(other.y - own.y)}
			apart := own.radius + other.radius
			limit := int64(apart + max(own.radius, other.radius))
			if between.dot(between) < limit*limit {
				c.pairs = append(c.pairs, pair{a: i, b: j, apart: apart})
			}
		}
	}
}
