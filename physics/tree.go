package physics

import "math"

// perBound is how many units of length make one of a bound, which is about a millimetre. A whole world then fits in 32 bits.
const perBound = 1 << 10

// bounds is an upright rectangle.
type bounds struct{ left, bottom, right, top int32 }

// boundsBetween rounds outwards.
func boundsBetween(low, high vec) bounds {
	bound := func(length int64) int32 { return int32(clamp(length/perBound, math.MinInt32+1, math.MaxInt32-1)) }
	return bounds{bound(low.x) - 1, bound(low.y) - 1, bound(high.x) + 1, bound(high.y) + 1}
}

func (b bounds) overlaps(c bounds) bool {
	// The signs are joined, because a branch on each would be guessed wrong half of the time.
	horizontal := (int64(c.right) - int64(b.left)) | (int64(b.right) - int64(c.left))
	vertical := (int64(c.top) - int64(b.bottom)) | (int64(b.top) - int64(c.bottom))
	return horizontal|vertical >= 0
}

func (b bounds) union(c bounds) bounds {
	return bounds{min(b.left, c.left), min(b.bottom, c.bottom), max(b.right, c.right), max(b.top, c.top)}
}

func (b bounds) region() region {
	return regionBetween(vec{int64(b.left) * perBound, int64(b.bottom) * perBound}, vec{int64(b.right) * perBound, int64(b.top) * perBound})
}

// region is all that an upright rectangle covers as it makes a move.
type region struct{ center, half, move vec }

func regionBetween(low, high vec) region {
	return region{center: vec{(low.x + high.x) / 2, (low.y + high.y) / 2}, half: vec{(high.x-low.x)/2 + 1, (high.y-low.y)/2 + 1}}
}

func (r region) grown(margin int64) region {
	r.half = r.half.plus(vec{margin, margin})
	return r
}

func (r region) shifted(by vec) region {
	r.center = r.center.plus(by)
	return r
}

// placed returns a region that holds this one after a placement.
func (r region) placed(p placement) region {
	cos, sin := abs(int64(p.rotation.cos)), abs(int64(p.rotation.sin))
	half := vec{(cos*r.half.x+sin*r.half.y)/unit + noise, (sin*r.half.x+cos*r.half.y)/unit + noise}
	return region{center: p.apply(r.center), half: half, move: p.rotation.apply(r.move)}
}

// seenFrom undoes a placement.
func (r region) seenFrom(p placement) region {
	return r.shifted(p.offset.negated()).placed(placement{rotation: p.rotation.inverse()})
}

func (r region) extremes() (low, high vec) {
	low = r.center.minus(r.half).plus(vec{min(r.move.x, 0), min(r.move.y, 0)})
	high = r.center.plus(r.half).plus(vec{max(r.move.x, 0), max(r.move.y, 0)})
	return low, high
}

func (r region) bounds() bounds { return boundsBetween(r.extremes()) }

// probe is a region that is ready to be tested against many bounds. A long slanted move covers little of its own bounds, so the probe
// also tests the strip that it runs along.
type probe struct {
	bounds
	center, half vec
	side         vec // across the move, or zero if there is none
}

func (r region) probe() probe {
	p := probe{bounds: r.bounds(), center: r.center, half: r.half}
	if r.move != (vec{}) {
		direction, _ := r.move.normalized()
		p.side = direction.left()
	}
	return p
}

func (p *probe) meets(b bounds) bool {
	if !p.overlaps(b) {
		return false
	}
	if p.side == (vec{}) {
		return true
	}
	// Only the part of b within the probe's bounds matters, and that is near enough for the products to fit.
	near := bounds{max(b.left, p.left), max(b.bottom, p.bottom), min(b.right, p.right), min(b.top, p.top)}.region()
	reach := vec{abs(p.side.x), abs(p.side.y)}.along(near.half.plus(p.half))
	return abs(p.side.along(near.center.minus(p.center))) <= reach+perBound
}

// node is an entry of a bounding volume hierarchy, which lies flat in the order of a walk from its root.
type node struct {
	bounds bounds
	// item is what a leaf stands for. A branch has minus the number of nodes beneath it.
	item int32
}

// tree is such a hierarchy. The nodes from any one on are a forest, and may be searched in the same way.
type tree []node

// search calls visit with each item whose bounds the probe meets.
func (t tree) search(p *probe, visit func(item int32)) {
	for i := int64(0); i < int64(len(t)); i++ {
		switch n := &t[i]; {
		case !p.meets(n.bounds):
			i += max(-int64(n.item), 0)
		case n.item >= 0:
			visit(n.item)
		}
	}
}

// appendOverlapping appends the items whose bounds overlap b. It is search for the inner loop of the broad phase.
func (t tree) appendOverlapping(items []int32, b bounds) []int32 {
	for i := int64(0); i < int64(len(t)); i++ {
		switch n := &t[i]; {
		case !b.overlaps(n.bounds):
			i += max(-int64(n.item), 0)
		case n.item >= 0:
			items = append(items, n.item)
		}
	}
	return items
}

// grow appends the hierarchy over some leaves, which it reorders.
func (t tree) grow(leaves []node) tree {
	if len(leaves) <= 1 {
		return append(t, leaves...)
	}
	root := len(t)
	split := partition(leaves)
	t = append(t, node{})
	t = t.grow(leaves[:split])
	second := len(t)
	t = t.grow(leaves[split:])
	t[root] = node{bounds: t[root+1].bounds.union(t[second].bounds), item: int32(root + 1 - len(t))}
	return t
}

// partition parts two or more leaves at the middle of their widest spread, and returns how many come first. Each halving of the spread
// takes one of 33 bits, which bounds the depth.
func partition(leaves []node) (split int) {
	if len(leaves) == 2 {
		return 1
	}
	low, high := vec{math.MaxInt64, math.MaxInt64}, vec{math.MinInt64, math.MinInt64}
	for i := range leaves {
		c := leaves[i].twiceCenter()
		low = vec{min(low.x, c.x), min(low.y, c.y)}
		high = vec{max(high.x, c.x), max(high.y, c.y)}
	}
	axis := vec{0, 1}
	if high.x-low.x > high.y-low.y {
		axis = vec{1, 0}
	}
	middle := (axis.x*(low.x+high.x) + axis.y*(low.y+high.y)) >> 1
	for i := range leaves {
		c := leaves[i].twiceCenter()
		leaves[i], leaves[split] = leaves[split], leaves[i]
		if axis.x*c.x+axis.y*c.y <= middle {
			split++
		}
	}
	if split == len(leaves) {
		return len(leaves) / 2 // They are all at one place.
	}
	return split
}

func (n *node) twiceCenter() vec {
	return vec{int64(n.bounds.left) + int64(n.bounds.right), int64(n.bounds.bottom) + int64(n.bounds.top)}
}
