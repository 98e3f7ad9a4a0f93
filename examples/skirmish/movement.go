package skirmish

import "github.com/isotick/isotick/fixed"

var (
	stiffness = fixed.FromRatio(1, 5) // how hard two units on one spot push each other in a tick
	maxShove  = fixed.FromRatio(3, 10)
)

// steer sets each unit's Vel to where it wants to go.
func (s *State) steer() {
	s.paths.use(&s.Terrain)
	for _, u := range s.Units.All() {
		u.Vel = fixed.Vec2{}
		if u.Kind.IsBuilding() {
			continue
		}
		to, going := s.destination(u)
		if going {
			u.Vel = s.paths.toward(u.Pos, to, u.Kind.stats().Speed)
		}
	}
}

func (s *State) destination(u *Unit) (to fixed.Vec2, going bool) {
	if target := s.Units.Get(u.Target); target != nil {
		return target.Pos, !u.reaches(target)
	}
	switch u.Order {
	case Gathering:
		return u.Goal, !u.Pos.Within(u.Goal, fixed.One)
	case Moving, Advancing:
		if !u.Pos.Within(u.Goal, u.Kind.stats().Speed) {
			return u.Goal, true
		}
		u.begin(Idle, 0)
	}
	return u.Pos, false
}

// separate adds to each Vel the push of whatever overlaps the unit.
func (s *State) separate() {
	for i := range s.grid.bodies {
		b := &s.grid.bodies[i]
		if b.kind.IsBuilding() {
			continue
		}
		push := s.grid.pressure(b)
		if push == (fixed.Vec2{}) {
			continue
		}
		u := &s.Units.Items[b.id.Index()]
		if u.Order == Gathering {
			continue // workers slip through each other, or those going and coming would jam
		}
		if push.Dot(u.Vel) < 0 {
			s.giveWay(u)
		}
		u.Vel = u.Vel.Add(push.Scale(stiffness).ClampLen(maxShove))
	}
	for i := range s.grid.buildings {
		s.keepOut(&s.grid.buildings[i])
	}
}

// giveWay stops a blocked unit that is near enough to its goal. Any other veers, so that two who meet head on pass.
func (s *State) giveWay(u *Unit) {
	marching := u.Order == Moving || u.Order == Advancing
	if marching && s.Units.Get(u.Target) == nil && u.Pos.Within(u.Goal, fixed.FromInt(int(u.Slack))) {
		u.begin(Idle, 0)
		u.Vel = fixed.Vec2{}
		return
	}
	u.Vel = u.Vel.Add(fixed.Vec2{X: -u.Vel.Y >> 3, Y: u.Vel.X >> 3})
}

// pressure sums the directions away from the walkers that overlap b, each by how deeply it does.
func (g *grid) pressure(b *body) (push fixed.Vec2) {
	x0, y0, x1, y1 := g.around(b.pos, fixed.One)
	for y := y0; y <= y1; y++ {
		row := g.row(y, x0, x1)
		for i, seen := 0, 0; i < len(row) && seen < crowd; i++ {
			other := &row[i]
			away := b.pos.Sub(other.pos)
			if max(away.X, -away.X, away.Y, -away.Y) >= fixed.One || other == b {
				continue
			}
			seen++
			depth := fixed.One - away.X.Mul(away.X) - away.Y.Mul(away.Y)
			if depth <= 0 {
				continue
			}
			if away == (fixed.Vec2{}) {
				// Two units on the same spot get a direction from their slots.
				offset := fixed.Vec2{X: fixed.FromInt(b.id.Index() - other.id.Index())}
				away = compass[b.id.Index()%len(compass)].heading.Add(offset)
			}
			away = away.Normalize()
			push = push.Add(fixed.Vec2{X: away.X.Mul(depth), Y: away.Y.Mul(depth)})
		}
	}
	return push
}

// keepOut turns units along a building's wall, and eases out those inside it. So buildings need no place in the
// flow fields, which then hold for the whole match.
func (s *State) keepOut(building *body) {
	touch := buildingRadius + bodyRadius
	x0, y0, x1, y1 := s.grid.around(building.pos, touch)
	for y := y0; y <= y1; y++ {
		for _, b := range s.grid.row(y, x0, x1) {
			if b.kind.IsBuilding() || !b.pos.Within(building.pos, touch) {
				continue
			}
			u := &s.Units.Items[b.id.Index()]
			out := b.pos.Sub(building.pos).Normalize()
			if out == (fixed.Vec2{}) {
				out.X = fixed.One
			}
			if (u.Order == Moving || u.Order == Advancing) && u.Goal.Within(building.pos, touch) {
				u.begin(Idle, u.Target) // it can get no nearer
			}
			if u.Vel.Dot(out) < 0 {
				along := out.Perp()
				if u.Vel.Dot(along) < 0 {
					along = along.Neg()
				}
				u.Vel = along.Scale(u.Vel.Len())
			}
			overlap := touch - b.pos.Dist(building.pos)
			u.Vel = u.Vel.Add(out.Scale(min(overlap, maxShove)))
		}
	}
}

func (s *State) move() {
	for _, u := range s.Units.All() {
		if u.Vel != (fixed.Vec2{}) {
			u.Pos = s.Terrain.slide(u.Pos, u.Vel)
		}
	}
}
