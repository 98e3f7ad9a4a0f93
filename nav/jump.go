package nav

import "github.com/isotick/isotick/fixed"

// jumper expands the nodes of a jump point search. Where all the cells around a node cost the same, a cheapest path need only
// go on ahead or round the corner of a wall, so whole stretches are skipped. A cell on a border between costs ends every jump
// and is expanded in all directions, as in A*.
type jumper struct {
	search  *Search
	grid    *Grid
	layer   *layer
	borders *bitmap
	nodeAt  []int32
	work    int32
}

// longestDiagonal ends a diagonal jump early. That bounds the work of one node, and keeps a short search in open country
// from scanning the whole grid.
const longestDiagonal = 16

func (j *jumper) expand(at int32) {
	n := &j.search.nodes[at]
	if n.expanded {
		return
	}
	n.expanded = true
	c := n.cell()
	arrival := j.search.nodes[n.parent].cell().toward(c)

	switch {
	case arrival == Cell{} || j.borders.get(c):
		for _, step := range steps {
			back := step.add(arrival) == Cell{}
			if !back {
				j.jump(at, c, step)
			}
		}
	case arrival.X != 0 && arrival.Y != 0:
		j.jump(at, c, Cell{arrival.X, 0})
		j.jump(at, c, Cell{0, arrival.Y})
		j.jump(at, c, arrival)
	default:
		j.jump(at, c, arrival)
		for _, side := range [2]Cell{{arrival.Y, arrival.X}, {-arrival.Y, -arrival.X}} {
			beside := c.add(side)
			forced := j.layer.open.get(beside) && !j.layer.open.get(beside.sub(arrival))
			if forced {
				j.jump(at, c, side)
				j.jump(at, c, side.add(arrival))
			}
		}
	}
}

// jump reaches the next jump point from a node in one direction, if there is one.
func (j *jumper) jump(parent int32, from, step Cell) {
	var to Cell
	var ok bool
	if step.X != 0 && step.Y != 0 {
		to, ok = j.diagonal(from, step)
	} else {
		to, ok = j.straight(from, step)
	}
	if !ok {
		return
	}
	// A jump of more than one step passes no border, so all its cells cost the same.
	count := max(abs(to.X-from.X), abs(to.Y-from.Y))
	cost := stepCost(step, j.grid.cost(from), j.grid.cost(to)) * fixed.Q32(count)
	j.reach(to, parent, j.search.nodes[parent].cost+cost)
}

func (j *jumper) straight(from, step Cell) (to Cell, ok bool) {
	j.work--
	goal := j.search.to
	to = from
	if step.Y == 0 {
		to.X = j.layer.alongRows.next(from.X, from.Y, step.X, goal.X, goal.Y)
	} else {
		to.Y = j.layer.alongColumns.next(from.Y, from.X, step.Y, goal.Y, goal.X)
	}
	return to, j.layer.open.get(to)
}

func (j *jumper) diagonal(at, step Cell) (to Cell, ok bool) {
	for range longestDiagonal {
		j.work--
		if !j.layer.canStep(at, step) {
			return at, false
		}
		at = at.add(step)
		if at == j.search.to || j.borders.get(at) {
			break
		}
		if _, leadsOn := j.straight(at, Cell{step.X, 0}); leadsOn {
			break
		}
		if _, leadsOn := j.straight(at, Cell{0, step.Y}); leadsOn {
			break
		}
	}
	return at, true
}

// reach records a way to a cell, unless one that is as cheap is known.
func (j *jumper) reach(c Cell, parent int32, cost fixed.Q32) {
	s := j.search
	slot := &j.nodeAt[j.grid.index(c)]
	known := int(*slot) < len(s.nodes) && s.nodes[*slot].cell() == c
	if known {
		n := &s.nodes[*slot]
		if n.expanded || n.cost <= cost {
			return
		}
		n.cost, n.parent = cost, parent
	} else {
		*slot = int32(len(s.nodes))
		s.nodes = append(s.nodes, node{cost: cost, parent: parent, x: int16(c.X), y: int16(c.Y)})
	}
	s.open.push(entry{priority: cost + octile(c, s.to), item: *slot})
}
