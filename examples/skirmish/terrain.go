package skirmish

import "github.com/isotick/isotick/fixed"

// Tiles is the number of tiles along each side of the map. A larger match has larger tiles, not more of them, so the
// cost of a path is the same at any size.
const Tiles = 64

// Terrain is the ground. Every open tile can be reached from every other, and the border is rock.
type Terrain struct {
	rocks [Tiles]uint64 // a row each, with bit x set for rock
	shift uint8         // a tile is 1<<shift wide
}

// TileSize returns the width of a tile.
func (t *Terrain) TileSize() fixed.Q32 { return fixed.FromInt(1 << t.shift) }

// Size returns the width of the map, which is square.
func (t *Terrain) Size() fixed.Q32 { return fixed.FromInt(Tiles << t.shift) }

// Rock reports whether a tile is blocked, as all are outside the map.
func (t *Terrain) Rock(x, y int) bool {
	return uint(x) >= Tiles || uint(y) >= Tiles || t.rocks[y]>>x&1 != 0
}

// Open reports whether a unit may stand at pos.
func (t *Terrain) Open(pos fixed.Vec2) bool { return !t.Rock(t.tile(pos)) }

func (t *Terrain) tile(pos fixed.Vec2) (x, y int) {
	return pos.X.Int() >> t.shift, pos.Y.Int() >> t.shift
}

func (t *Terrain) center(x, y int) fixed.Vec2 {
	return fixed.Vec2{X: fixed.FromInt((2*x + 1) << t.shift >> 1), Y: fixed.FromInt((2*y + 1) << t.shift >> 1)}
}

// clear reports whether the rectangle between two tiles of the map has no rock.
func (t *Terrain) clear(x0, y0, x1, y1 int) bool {
	columns := uint64(2)<<max(x0, x1) - uint64(1)<<min(x0, x1)
	for _, row := range t.rocks[min(y0, y1) : max(y0, y1)+1] {
		if row&columns != 0 {
			return false
		}
	}
	return true
}

// nearestOpen turns any point, such as one from an input, into one where a unit may stand.
func (t *Terrain) nearestOpen(pos fixed.Vec2) fixed.Vec2 {
	if t.Open(pos) {
		return pos
	}
	best := t.center(Tiles/2, Tiles/2) // always open
	for y := range Tiles {
		for x := range Tiles {
			if c := t.center(x, y); !t.Rock(x, y) && pos.CompareDist(c, best) < 0 {
				best = c
			}
		}
	}
	return best
}

// slide returns pos moved by step, along one axis at a time, so that a unit slips along a rock and never cuts a corner.
func (t *Terrain) slide(pos, step fixed.Vec2) fixed.Vec2 {
	if next := (fixed.Vec2{X: pos.X + step.X, Y: pos.Y}); t.Open(next) {
		pos = next
	}
	if next := (fixed.Vec2{X: pos.X, Y: pos.Y + step.Y}); t.Open(next) {
		pos = next
	}
	return pos
}
