package skirmish

import "github.com/isotick/isotick/fixed"

const tileCount = Tiles * Tiles

// field gives, for each tile, the index in compass of the first step on a shortest way to one goal.
// It is signed because a slice of uint8 could point into a Command, and the kernel would then allocate each input anew.
type field [tileCount]int8

var (
	slant   = fixed.Sqrt(fixed.FromRatio(1, 2))
	compass = [8]struct {
		x, y    int
		cost    uint16
		heading fixed.Vec2
	}{
		{1, 0, 5, fixed.Vec2{X: fixed.One}}, {-1, 0, 5, fixed.Vec2{X: -fixed.One}},
		{0, 1, 5, fixed.Vec2{Y: fixed.One}}, {0, -1, 5, fixed.Vec2{Y: -fixed.One}},
		{1, 1, 7, fixed.Vec2{X: slant, Y: slant}}, {-1, 1, 7, fixed.Vec2{X: -slant, Y: slant}},
		{1, -1, 7, fixed.Vec2{X: slant, Y: -slant}}, {-1, -1, 7, fixed.Vec2{X: -slant, Y: -slant}},
	}
)

// paths caches flow fields. It has room for every goal, 16 MiB that is touched only as it is used, so no pattern of
// orders can make it work a field out twice.
type paths struct {
	terrain Terrain // what the fields are for
	known   [tileCount]bool
	fields  []field // by goal tile

	cost  [tileCount]uint16
	queue [8][]uint16 // tiles by cost modulo 8, which exceeds the cost of any one step
}

// use forgets the fields of any other terrain. Loading a snapshot keeps scratch, and the snapshot may be of another match.
func (p *paths) use(t *Terrain) {
	if p.fields == nil {
		p.fields = make([]field, tileCount)
		for i := range p.queue {
			p.queue[i] = make([]uint16, 0, tileCount)
		}
	}
	if p.terrain != *t {
		p.terrain = *t
		clear(p.known[:])
	}
}

// toward returns one tick's travel between two open points.
func (p *paths) toward(from, to fixed.Vec2, speed fixed.Q32) fixed.Vec2 {
	x, y := p.terrain.tile(from)
	goalX, goalY := p.terrain.tile(to)
	if p.terrain.clear(x, y, goalX, goalY) {
		return to.Sub(from).ClampLen(speed)
	}
	goal := goalY*Tiles + goalX
	if !p.known[goal] {
		p.flood(goal)
	}
	return compass[p.fields[goal][y*Tiles+x]].heading.Scale(speed)
}

// flood is Dijkstra's algorithm, outward from the goal, with a bucket for each cost in place of a heap.
func (p *paths) flood(goal int) {
	const unreached = 1<<16 - 1
	t := &p.terrain
	f := &p.fields[goal]
	*f = field{}
	p.known[goal] = true
	for i := range p.cost {
		p.cost[i] = unreached
	}
	p.cost[goal] = 0
	p.queue[0] = append(p.queue[0], uint16(goal))
	for cost, waiting := uint16(0), 1; waiting > 0; cost++ {
		bucket := &p.queue[cost%8]
		for _, tile := range *bucket {
			if p.cost[tile] != cost {
				continue // it was reached more cheaply since
			}
			x, y := int(tile%Tiles), int(tile/Tiles)
			for i := range compass {
				c := &compass[i]
				fromX, fromY := x-c.x, y-c.y
				from := fromY*Tiles + fromX
				total := cost + c.cost
				if t.Rock(fromX, fromY) || total >= p.cost[from] {
					continue
				}
				cutsCorner := t.Rock(fromX, y) || t.Rock(x, fromY)
				if cutsCorner {
					continue
				}
				p.cost[from] = total
				f[from] = int8(i)
				p.queue[total%8] = append(p.queue[total%8], uint16(from))
				waiting++
			}
		}
		waiting -= len(*bucket)
		*bucket = (*bucket)[:0]
	}
}
