package sorted

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/isotick/isotick/desync/vet/testdata/lib"
	"github.com/isotick/isotick/kernel"
)

type (
	cell struct{ X, Y int }
	base struct{ ID int }
	unit struct {
		base
		HP, OwnerID, Age int
		Name             string
		Target           *unit
	}
	item  struct{ ItemID, Price, Age int }
	entry struct {
		at   cell
		n    int
		unit unit
	}
)

type state struct {
	units, leaders map[int]unit
	named          map[string]*unit
	items          map[int]item
	grid           map[cell]unit
	teams          map[int][]unit
	made, set      map[int]*unit
	things         map[int]lib.Thing
	others         map[int]lib.State
	list           []unit
	keys           []int
	rand           kernel.Rand
	n              int
}

var _ = kernel.Game[state, int]{Step: func(s *state, _ *kernel.Frame[int]) {
	ties(s)
	identified(s)
	keyed(s)
	stored(s)
	parts(s)
	deleting(s)
}}

func byHP(a, b unit) int            { return cmp.Compare(a.HP, b.HP) }
func byHPThenID(a, b unit) int      { return cmp.Or(byHP(a, b), a.compare(&b)) }
func (u *unit) compare(v *unit) int { return u.number() - v.number() }
func (u *unit) number() int         { return u.ID }
func (u unit) score() int           { return u.HP * 2 }

var byAge = func(a, b unit) int { return a.Age - b.Age }

func nearest(hp int) func(a, b unit) int {
	return func(a, b unit) int { return (a.HP - hp) - (b.HP - hp) }
}

type (
	weakest []unit
	oldest  []unit
)

func (l weakest) Len() int           { return len(l) }
func (l weakest) Swap(i, j int)      { l[i], l[j] = l[j], l[i] }
func (l weakest) Less(i, j int) bool { return l[i].HP < l[j].HP }
func (l oldest) Len() int            { return len(l) }
func (l oldest) Swap(i, j int)       { l[i], l[j] = l[j], l[i] }
func (l oldest) Less(i, j int) bool  { return l[i].ID < l[j].ID }

func ties(s *state) {
	var a, b, c []unit
	for _, u := range s.units { // want `range over s.units .*, and the sort on line \d+ leaves ties in that order`
		a = append(a, u)
	}
	sort.SliceStable(a, func(i, j int) bool { return a[i].HP < a[j].HP })
	for _, u := range s.units { // want `range over s.units`
		b = append(b, u)
	}
	sort.Slice(b, func(i, j int) bool { return b[i].HP < b[j].HP }) // want `ties .*; compare a unique ID last`
	for _, u := range s.units {                                     // want `range over s.units`
		c = append(c, u)
	}
	sort.Stable(weakest(c))
	_ = slices.SortedStableFunc(maps.Values(s.units), byHP)                                                       // want `maps.Values .* leaves ties`
	_ = slices.SortedStableFunc(maps.Values(s.units), byAge)                                                      // want `maps.Values`
	_ = slices.SortedStableFunc(maps.Values(s.units), nearest(3))                                                 // want `maps.Values`
	_ = slices.SortedStableFunc(maps.Values(s.units), func(a, b unit) int { return a.score() - b.score() })       // want `maps.Values`
	_ = slices.SortedStableFunc(maps.Values(s.units), func(a, b unit) int { return a.Target.ID - b.Target.ID })   // want `maps.Values`
	_ = slices.SortedStableFunc(maps.Values(s.units), func(a, b unit) int { return s.keys[a.ID] - s.keys[b.ID] }) // want `maps.Values`
	_ = slices.SortedStableFunc(maps.Values(s.units), func(a, b unit) int { return a.OwnerID - b.OwnerID })       // want `maps.Values`
	_ = slices.SortedStableFunc(maps.Keys(s.grid), func(a, b cell) int { return a.X - b.X })                      // want `maps.Keys`
	var column []entry
	for at, u := range s.grid { // want `range over s.grid`
		column = append(column, entry{at: at, unit: u})
	}
	slices.SortStableFunc(column, func(a, b entry) int { return a.at.X - b.at.X })
}

func identified(s *state) {
	_ = slices.SortedStableFunc(maps.Values(s.units), byHPThenID)
	_ = slices.SortedFunc(maps.Values(s.units), byHPThenID)
	_ = slices.SortedFunc(maps.Values(s.named), (*unit).compare)
	_ = slices.SortedFunc(maps.Values(s.items), func(a, b item) int { return cmp.Or(a.Price-b.Price, b.ItemID-a.ItemID) })
	a := slices.Collect(maps.Values(s.units))
	sort.Slice(a, func(i, j int) bool {
		x, y := &a[i], &a[j]
		if x.HP != y.HP {
			return x.HP < y.HP
		}
		return x.ID < y.ID
	})
	b := slices.Collect(maps.Values(s.units))
	sort.Sort(sort.Reverse(oldest(b)))
	slices.SortFunc(s.list, byHPThenID)
	// The source of another package is not at hand.
	_ = slices.SortedStableFunc(maps.Values(s.others), lib.Order)
	_ = slices.SortedStableFunc(maps.Values(s.others), func(a, b lib.State) int { return lib.Order(b, a) })
}

func keyed(s *state) {
	var a, b, c, d, e []entry
	for k, u := range s.units {
		a = append(a, entry{n: k, unit: u})
	}
	slices.SortFunc(a, func(a, b entry) int { return cmp.Or(a.unit.HP-b.unit.HP, a.n-b.n) })
	for at := range s.grid {
		one := entry{at: cell{at.Y, at.X}}
		b = append(b, one)
	}
	sort.SliceStable(b, func(i, j int) bool { return b[i].at.X < b[j].at.X || b[i].at.X == b[j].at.X && b[i].at.Y < b[j].at.Y })
	for _, u := range s.units {
		c = append(c, entry{n: u.score(), unit: u})
	}
	slices.SortStableFunc(c, func(a, b entry) int { return cmp.Or(a.n-b.n, a.unit.ID-b.unit.ID) })
	for team, units := range s.teams {
		for _, u := range units {
			d = append(d, entry{n: team, unit: u})
		}
	}
	slices.SortStableFunc(d, func(a, b entry) int { return a.n - b.n })
	for team, units := range s.teams {
		for _, u := range units {
			e = append(e, entry{n: team, unit: u})
		}
	}
	slices.SortFunc(e, func(a, b entry) int { return a.n - b.n }) // want `ties`

	u := unit{Name: "a"}
	s.named[u.Name] = &u
	_ = slices.SortedStableFunc(maps.Values(s.named), func(a, b *unit) int { return strings.Compare(a.Name, b.Name) })
	s.leaders[s.n] = unit{OwnerID: s.n}
	_ = slices.SortedFunc(maps.Values(s.leaders), func(a, b unit) int { return a.OwnerID - b.OwnerID })
}

func newUnit(owner int) *unit { return &unit{OwnerID: owner} }

type wrapper struct{ weakest }

func stored(s *state) {
	byOwner := func(a, b *unit) int { return a.OwnerID - b.OwnerID }
	s.made[s.n] = newUnit(s.n)
	_ = slices.SortedStableFunc(maps.Values(s.made), byOwner)
	u := new(unit)
	u.OwnerID = s.n
	s.set[s.n] = u
	_ = slices.SortedStableFunc(maps.Values(s.set), byOwner)
	_ = slices.SortedStableFunc(maps.Values(s.named), byOwner) // want `maps.Values`
	_ = slices.SortedFunc(maps.Values(s.things), func(a, b lib.Thing) int { return a.ID() - b.ID() })
	list := slices.Collect(maps.Values(s.units)) // want `maps.Values`
	sort.Stable(wrapper{list})
}

func parts(s *state) {
	var a []int
	for k := range s.units { // want `range over s.units`
		a = append(a, k)
	}
	slices.Sort(a[1:])
	b := slices.Collect(maps.Keys(s.units)) // want `maps.Keys`
	sort.Ints(b[:3])
	c := []int{-1}
	for k := range s.units {
		c = append(c, k)
	}
	slices.Sort(c[1:])
	before := len(s.keys)
	s.keys = slices.AppendSeq(s.keys, maps.Keys(s.units))
	slices.Sort(s.keys[before:])
	d := slices.Collect(maps.Keys(s.units))
	slices.Sort(d[0:])
}

func (s *state) bury(u unit) bool { s.n += u.Age; return u.HP == 0 }

func deleting(s *state) {
	maps.DeleteFunc(s.units, func(int, unit) bool { s.n--; return s.n > 0 })                       // want `maps.DeleteFunc .* s.n`
	maps.DeleteFunc(s.units, func(_ int, u unit) bool { return s.rand.IntN(u.HP) == 0 })           // want `maps.DeleteFunc .* s.rand`
	maps.DeleteFunc(s.units, func(_ int, u unit) bool { s.list = append(s.list, u); return true }) // want `maps.DeleteFunc .* s.list`
	maps.DeleteFunc(s.units, func(_ int, u unit) bool { return u.HP < s.n })
	maps.DeleteFunc(s.units, func(_ int, u unit) bool { s.n++; s.n += u.Age; return u.HP == 0 })
	maps.DeleteFunc(s.units, func(_ int, u unit) bool { return s.bury(u) })
	maps.DeleteFunc(s.named, func(_ string, u *unit) bool { u.HP--; return u.HP == 0 })
	maps.DeleteFunc(s.units, func(k int, _ unit) bool { s.keys[k]--; return s.keys[k] == 0 })
	var dead []int
	maps.DeleteFunc(s.units, func(k int, _ unit) bool { dead = append(dead, k); return true })
	slices.Sort(dead)
}
