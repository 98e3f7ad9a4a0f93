package skirmish

import (
	"slices"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	digTicks = 30
	load     = 10 // gold on each trip
)

func (s *State) pay(seat kernel.Seat, k Kind) Refusal {
	p := &s.Players[seat]
	switch {
	case p.Units >= s.UnitLimit:
		return AtLimit
	case p.Gold < k.stats().Cost:
		return NoGold
	}
	p.Gold -= k.stats().Cost
	return accepted
}

// CanBuild reports whether a building fits at pos, with room to walk between it and rocks, mines and other buildings.
func (s *State) CanBuild(pos fixed.Vec2) bool {
	margin := buildingRadius + fixed.One
	if !s.Terrain.Open(pos) {
		return false
	}
	x0, y0 := s.Terrain.tile(pos.Sub(fixed.Vec2{X: margin, Y: margin}))
	x1, y1 := s.Terrain.tile(pos.Add(fixed.Vec2{X: margin, Y: margin}))
	apart := margin + margin
	nearMine := slices.ContainsFunc(s.Mines, func(m Mine) bool { return pos.Within(m.Pos, apart) })
	if nearMine || !s.Terrain.clear(x0, y0, x1, y1) {
		return false
	}
	_, other := s.nearest(pos, func(u *Unit) bool { return u.Kind.IsBuilding() && pos.Within(u.Pos, apart) })
	return other == nil
}

func (s *State) found(seat kernel.Seat, c *Command) Refusal {
	var worker bool
	for u := range s.selected(seat, c) {
		worker = worker || u.Kind == Worker
	}
	if !worker || !c.Kind.IsBuilding() {
		return NoUnits
	}
	if !s.CanBuild(c.Pos) {
		return NoRoom
	}
	why := s.pay(seat, c.Kind)
	if why != accepted {
		return why
	}
	id := s.spawn(seat, c.Kind, c.Pos)
	site := s.Units.Get(id)
	site.Order = Unfinished
	site.HP = siteHP(c.Kind, 0)
	return s.assign(seat, c, Building, id)
}

// siteHP is the health of an unharmed site: a tenth at first, and all of it at the end.
func siteHP(k Kind, progress uint16) int32 {
	st := k.stats()
	return st.HP/10 + (st.HP-st.HP/10)*int32(progress)/int32(st.Time)
}

func (s *State) enqueue(seat kernel.Seat, c *Command) Refusal {
	var place *Kind
	shortest := len(Unit{}.Queue)
	for u := range s.selected(seat, c) {
		trainsKind := u.Kind.IsBuilding() && u.Kind == c.Kind.stats().Maker
		n := slices.Index(u.Queue[:], None)
		if trainsKind && n >= 0 && n < shortest {
			place = &u.Queue[n]
			shortest = n
		}
	}
	if place == nil {
		return NoUnits
	}
	why := s.pay(seat, c.Kind)
	if why == accepted {
		*place = c.Kind
	}
	return why
}

func (s *State) produce(f *frame) {
	for _, b := range s.Units.All() {
		kind := b.Queue[0]
		if kind == None {
			continue
		}
		b.Progress = min(b.Progress+1, kind.stats().Time)
		if b.Progress < kind.stats().Time || s.Players[b.Seat].Units >= s.UnitLimit {
			continue
		}
		copy(b.Queue[:], b.Queue[1:])
		b.Queue[len(b.Queue)-1] = None
		b.Progress = 0

		// The new unit steps out toward the rally point, or if there is none, toward the middle of the map.
		seat := b.Owner()
		rally := b.Goal
		hasRally := b.Goal != b.Pos
		if !hasRally {
			rally = s.Terrain.center(Tiles/2, Tiles/2)
		}
		exit := rally.Sub(b.Pos).ClampLen(buildingRadius + bodyRadius)
		id := s.spawn(seat, kind, s.Terrain.slide(b.Pos, exit))
		if hasRally {
			u := s.Units.Get(id)
			u.Order = Moving
			u.Goal = rally
			u.Slack = 4
		}
		kernel.Emit(f, Finished{id, seat, kind})
	}
}

func (s *State) work(f *frame) {
	for _, u := range s.Units.All() {
		switch {
		case u.Order == Building:
			s.construct(f, u)
		case u.Order == Gathering && u.Cargo > 0:
			s.deliver(u)
		case u.Order == Gathering:
			s.dig(u)
		}
	}
}

func (s *State) construct(f *frame, u *Unit) {
	site := s.Units.Get(u.Target)
	if site == nil || site.Order != Unfinished {
		u.begin(Idle, 0)
		return
	}
	if !u.reaches(site) {
		return
	}
	site.HP += siteHP(site.Kind, site.Progress+1) - siteHP(site.Kind, site.Progress)
	site.Progress++
	if site.Progress >= site.Kind.stats().Time {
		site.begin(Idle, 0)
		kernel.Emit(f, Finished{u.Target, site.Owner(), site.Kind})
	}
}

func (s *State) nearestMine(pos fixed.Vec2) (best uint16, ok bool) {
	for i, m := range s.Mines {
		if m.Gold > 0 && (!ok || pos.CompareDist(m.Pos, s.Mines[best].Pos) < 0) {
			best, ok = uint16(i), true
		}
	}
	return best, ok
}

func (s *State) dig(u *Unit) {
	if s.Mines[u.Mine].Gold == 0 {
		var ok bool
		u.Mine, ok = s.nearestMine(u.Pos)
		if !ok {
			u.begin(Idle, 0)
			return
		}
	}
	mine := &s.Mines[u.Mine]
	u.Goal = mine.Pos
	if !u.Pos.Within(mine.Pos, buildingRadius) {
		return
	}
	u.Progress++
	if u.Progress >= digTicks {
		u.Cargo = uint8(min(load, mine.Gold))
		u.Progress = 0
		mine.Gold -= int32(u.Cargo)
	}
}

func (s *State) deliver(u *Unit) {
	base := s.Units.Get(u.Target)
	if base == nil {
		for _, b := range s.grid.buildings {
			if b.kind != Base || b.seat != u.Seat {
				continue
			}
			other := s.Units.Get(b.id)
			nearer := base == nil || u.Pos.CompareDist(b.pos, base.Pos) < 0
			if nearer && other.Order != Unfinished {
				u.Target = b.id
				base = other
			}
		}
	}
	switch {
	case base == nil:
		u.begin(Idle, 0)
	case u.reaches(base):
		s.Players[u.Seat].Gold += int32(u.Cargo)
		u.Cargo = 0
		u.Target = 0
		u.Goal = s.Mines[u.Mine].Pos
	}
}
