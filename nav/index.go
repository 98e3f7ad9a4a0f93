package nav

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/isotick/isotick/fixed"
)

// Index finds the points near a position. It is working memory: keep it in a field tagged `isotick:"-"`, and call Build in
// each tick before the first query. The zero Index is empty. It must not be used by two goroutines at once.
//
// Its answers are exact, and depend only on the points. They may lie anywhere, with or without a grid.
type Index struct {
	points  []fixed.Vec2
	shift   int
	buckets buckets
	spans   []span
}

// Build replaces the points with count new ones, which the queries know by their numbers. The reach is the radius of a typical
// query, and affects only the speed.
func (x *Index) Build(reach fixed.Q32, count int, pos func(i int) fixed.Vec2) {
	x.shift = bits.Len64(uint64(max(reach, fixed.One/256))) - 1
	x.points = x.points[:0]
	x.buckets.reset(count)
	for i := range count {
		p := pos(i)
		x.points = append(x.points, p)
		x.buckets.add(Cell{int32(p.X >> x.shift), int32(p.Y >> x.shift)})
	}
	x.buckets.sort()
}

// Within returns the numbers of the points that are at most radius from center, in rising order. They replace the contents
// of into, whose memory is used if it is large enough.
func (x *Index) Within(center fixed.Vec2, radius fixed.Q32, into []int) []int {
	into = x.gather(center, radius, into)
	slices.Sort(into)
	return into
}

// Nearest is [Index.Within] for at most limit points, the nearest first. Of two at the same distance, the lower number is first.
func (x *Index) Nearest(center fixed.Vec2, radius fixed.Q32, limit int, into []int) []int {
	into = x.gather(center, radius, into)
	nearer := func(a, b int) int {
		return cmp.Or(center.CompareDist(x.points[a], x.points[b]), cmp.Compare(a, b))
	}
	// The nearest points so far are kept in order at the front of the slice, where they overwrite only what has been read.
	nearest := into[:0]
	for _, point := range into {
		if len(nearest) < limit {
			nearest = append(nearest, point)
		} else if limit <= 0 || nearer(point, nearest[limit-1]) > 0 {
			continue
		}
		place, _ := slices.BinarySearchFunc(nearest[:len(nearest)-1], point, nearer)
		copy(nearest[place+1:], nearest[place:])
		nearest[place] = point
	}
	return nearest
}

func (x *Index) gather(center fixed.Vec2, radius fixed.Q32, into []int) []int {
	into = into[:0]
	if len(x.points) == 0 || radius < 0 {
		return into
	}
	lowX, highX := x.squares(center.X, radius)
	lowY, highY := x.squares(center.Y, radius)
	x.spans = x.buckets.cover(x.spans[:0], Cell{lowX, lowY}, Cell{highX, highY})
	for _, s := range x.spans {
		for _, point := range x.buckets.order[s.start:s.end] {
			if center.Within(x.points[point], radius) {
				into = append(into, int(point))
			}
		}
	}
	return into
}

// squares returns the range of the table's columns or rows that an interval covers.
func (x *Index) squares(center, radius fixed.Q32) (low, high int32) {
	side := int64(x.buckets.side)
	if int64(radius>>x.shift) >= side {
		return 0, x.buckets.side - 1
	}
	// The interval is measured from the centre's own square, so that nothing overflows at the ends of the range.
	within, part := uint64(center)&(1<<x.shift-1), uint64(radius)&(1<<x.shift-1)
	before, after := int32(radius>>x.shift), int32(radius>>x.shift)
	if part > within {
		before++
	}
	if (within+part)>>x.shift != 0 {
		after++
	}
	own := int32(int64(center>>x.shift) & (side - 1))
	return own - before, own + after
}
