package nav

import (
	"cmp"
	"slices"
	"sort"

	"github.com/isotick/isotick/fixed"
)

// Index finds the points near a position. It is working memory: keep it in a field tagged `isotick:"-"`, and call Build in
// each tick before the first query. The zero Index is empty. It must not be used by two goroutines at once.
//
// Its answers are exact, and depend only on the points. They may lie anywhere, with or without a grid. It is a k-d tree, so
// the time of a query follows the size of its answer and not its radius.
type Index struct {
	// points is in the order of the tree's leaves, and branches begins with the root.
	points   []point
	branches []branch
	nearest  []point
}

type point struct {
	pos    fixed.Vec2
	number int
}

// branch holds the points from start up to but without end.
type branch struct {
	// low and high are the corners of the smallest box round the points.
	low, high  fixed.Vec2
	start, end int32
	// children is the index of the first of two adjacent branches, or 0 in a leaf.
	children int32
}

// leafSize is the most points in a leaf, unless they are all on one spot.
const leafSize = 16

// closest returns the position in the branch's box that is nearest to p.
func (b *branch) closest(p fixed.Vec2) fixed.Vec2 {
	return fixed.Vec2{X: min(max(p.X, b.low.X), b.high.X), Y: min(max(p.Y, b.low.Y), b.high.Y)}
}

// isPile reports whether the points are all on one spot. They are then in rising order of number.
func (b *branch) isPile() bool { return b.low == b.high }

// Build replaces the points with count new ones, which the queries know by their numbers.
func (x *Index) Build(count int, pos func(i int) fixed.Vec2) {
	x.points, x.branches = x.points[:0], x.branches[:0]
	for i := range count {
		x.points = append(x.points, point{pos(i), i})
	}
	if count <= 0 {
		return
	}
	x.addBranch(0, int32(count))
	for i := 0; i < len(x.branches); i++ {
		b := x.branches[i]
		points := x.points[b.start:b.end]
		if b.isPile() {
			//isotick:ignore no two points have the same number
			slices.SortFunc(points, func(p, q point) int { return cmp.Compare(p.number, q.number) })
		} else if len(points) > leafSize {
			middle := b.start + b.partition(points)
			x.branches[i].children = int32(len(x.branches))
			x.addBranch(b.start, middle)
			x.addBranch(middle, b.end)
		}
	}
}

func (x *Index) addBranch(start, end int32) {
	low, high := x.points[start].pos, x.points[start].pos
	for _, p := range x.points[start:end] {
		low.X, low.Y = min(low.X, p.pos.X), min(low.Y, p.pos.Y)
		high.X, high.Y = max(high.X, p.pos.X), max(high.Y, p.pos.Y)
	}
	x.branches = append(x.branches, branch{low: low, high: high, start: start, end: end})
}

// partition halves the longer side of the box, moves the points of the lower half to the front, and returns their number.
// A side can be halved only 64 times, which bounds the depth of the tree.
func (b *branch) partition(points []point) (lower int32) {
	width, height := uint64(b.high.X-b.low.X), uint64(b.high.Y-b.low.Y)
	last := b.high
	if width >= height {
		last.X = b.low.X + fixed.Q32(width/2)
	} else {
		last.Y = b.low.Y + fixed.Q32(height/2)
	}
	for i, p := range points {
		if p.pos.X <= last.X && p.pos.Y <= last.Y {
			points[i], points[lower] = points[lower], p
			lower++
		}
	}
	return lower
}

// Within returns the numbers of the points that are at most radius from center, in rising order. They replace the contents
// of into, whose memory is used if it is large enough.
func (x *Index) Within(center fixed.Vec2, radius fixed.Q32, into []int) []int {
	into = into[:0]
	if len(x.branches) > 0 {
		into = x.appendWithin(into, &x.branches[0], center, radius)
	}
	slices.Sort(into)
	return into
}

func (x *Index) appendWithin(into []int, b *branch, center fixed.Vec2, radius fixed.Q32) []int {
	if !center.Within(b.closest(center), radius) {
		return into
	}
	if b.children != 0 {
		into = x.appendWithin(into, &x.branches[b.children], center, radius)
		return x.appendWithin(into, &x.branches[b.children+1], center, radius)
	}
	for _, p := range x.points[b.start:b.end] {
		if center.Within(p.pos, radius) {
			into = append(into, p.number)
		}
	}
	return into
}

// Nearest is [Index.Within] for at most limit points, the nearest first. Of two at the same distance, the lower number is first.
func (x *Index) Nearest(center fixed.Vec2, radius fixed.Q32, limit int, into []int) []int {
	into = into[:0]
	if len(x.branches) == 0 || limit <= 0 {
		return into
	}
	r := ranking{center: center, radius: radius, limit: limit, best: x.nearest[:0]}
	x.rank(&r, &x.branches[0])
	x.nearest = r.best
	for _, p := range r.best {
		into = append(into, p.number)
	}
	return into
}

// rank offers the ranking each point of a branch that it may want.
func (x *Index) rank(r *ranking, b *branch) {
	if b.children == 0 {
		for _, p := range x.points[b.start:b.end] {
			if r.wants(p) {
				r.insert(p)
			} else if b.isPile() {
				break
			}
		}
		return
	}
	near, far := &x.branches[b.children], &x.branches[b.children+1]
	toNear, toFar := near.closest(r.center), far.closest(r.center)
	if r.center.CompareDist(toNear, toFar) > 0 {
		near, far, toNear, toFar = far, near, toFar, toNear
	}
	// A point with the number -1 wins every tie, so a branch is skipped only if all of it is too far.
	if r.wants(point{toNear, -1}) {
		x.rank(r, near)
	}
	if r.wants(point{toFar, -1}) {
		x.rank(r, far)
	}
}

// ranking holds the nearest points that a query has found so far, in order.
type ranking struct {
	center fixed.Vec2
	radius fixed.Q32
	limit  int
	best   []point
}

func (r *ranking) before(p, q point) bool {
	order := r.center.CompareDist(p.pos, q.pos)
	return order < 0 || order == 0 && p.number < q.number
}

func (r *ranking) wants(p point) bool {
	if len(r.best) < r.limit {
		return r.center.Within(p.pos, r.radius)
	}
	return r.before(p, r.best[r.limit-1])
}

func (r *ranking) insert(p point) {
	if len(r.best) < r.limit {
		r.best = append(r.best, p)
	}
	place := sort.Search(len(r.best)-1, func(i int) bool { return r.before(p, r.best[i]) })
	copy(r.best[place+1:], r.best[place:])
	r.best[place] = p
}
