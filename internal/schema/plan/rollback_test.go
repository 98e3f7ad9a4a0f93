package plan

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// walker has two columns of one type, so that a slice can move between them, and one of padded elements.
type walker struct {
	ID          uint8
	Path, Trail []vec
	Name        string
	Escort      []unit
}

type army struct {
	Squads  [][]walker
	Guards  [minRows]walker
	Camps   map[int8][]walker
	Routes  map[int8][]vec
	Scratch [][]vec `isotick:"-"`
}

// deepCopy is the model of Copy. It uses nothing of a plan.
func deepCopy(dst, src reflect.Value) {
	switch src.Kind() {
	case reflect.Struct:
		for i := range src.NumField() {
			deepCopy(dst.Field(i), src.Field(i))
		}
	case reflect.Slice, reflect.Array:
		if src.Kind() == reflect.Slice && !src.IsNil() {
			dst.Set(reflect.MakeSlice(src.Type(), src.Len(), src.Len()))
		}
		for i := range src.Len() {
			deepCopy(dst.Index(i), src.Index(i))
		}
	case reflect.Map:
		dst.Set(reflect.MakeMap(src.Type()))
		for key, value := range src.Seq2() {
			copied := reflect.New(value.Type()).Elem()
			deepCopy(copied, value)
			dst.SetMapIndex(key, copied)
		}
	default:
		dst.Set(src)
	}
}

func cloneOf[T any](v T) (clone T) {
	deepCopy(reflect.ValueOf(&clone).Elem(), reflect.ValueOf(v))
	return clone
}

func (a *army) withoutScratch() army {
	saved := *a
	saved.Scratch = nil
	return saved
}

// reach is the memory that a slice can write to.
type reach struct{ from, to uintptr }

func reachOf[E any](s []E) reach {
	from := uintptr(unsafe.Pointer(unsafe.SliceData(s)))
	return reach{from, from + uintptr(cap(s))*unsafe.Sizeof(*new(E))}
}

// reaches lists the memory of all saved slices.
func (a *army) reaches() (all []reach) {
	groups := append([][]walker{a.Guards[:]}, a.Squads...)
	for _, camp := range a.Camps {
		groups = append(groups, camp)
	}
	for _, group := range groups {
		all = append(all, reachOf(group))
		for _, w := range group {
			all = append(all, reachOf(w.Path), reachOf(w.Trail), reachOf(w.Escort))
		}
	}
	for _, route := range a.Routes {
		all = append(all, reachOf(route))
	}
	return all
}

func anyOverlap(all []reach) bool {
	all = slices.DeleteFunc(all, func(r reach) bool { return r.from == r.to })
	slices.SortFunc(all, func(a, b reach) int { return cmp.Compare(a.from, b.from) })
	for i := 1; i < len(all); i++ {
		if all[i].from < all[i-1].to {
			return true
		}
	}
	return false
}

// campaign plays a random game on a live army, and keeps a ring of snapshots beside a ring of their models.
type campaign struct {
	*rand.Rand
	t       *testing.T
	plan    *Plan[army]
	longest int // of a new path
	table   []vec
	live    *army
	ring    [3]*army
	models  [3]army
}

func (c *campaign) point() vec { return vec{c.Int32(), c.Int32()} }

func (c *campaign) newPath() []vec { return listOf(c.Rand, c.longest, c.point) }

func (c *campaign) newWalker() walker {
	escort := listOf(c.Rand, 2, func() unit { return unit{Pos: c.point(), ID: c.Uint64()} })
	return walker{uint8(c.Uint32()), c.newPath(), c.newPath(), fmt.Sprint(c.IntN(1000)), escort}
}

func (c *campaign) somePath() *[]vec {
	group := c.live.Squads[c.IntN(len(c.live.Squads))]
	if len(group) == 0 || c.IntN(4) == 0 {
		group = c.live.Guards[:]
	}
	w := &group[c.IntN(len(group))]
	if c.IntN(3) == 0 {
		return &w.Trail
	}
	return &w.Path
}

// changePath does one thing to a path that a Step might.
func (c *campaign) changePath() {
	path, other, a := c.somePath(), c.somePath(), c.live
	cut := c.IntN(len(*path) + 1)
	key := int8(c.IntN(3))
	switch c.IntN(14) {
	case 0:
		*path = (*path)[cut:]
	case 1:
		*path = (*path)[:cut]
	case 2:
		*path, *other = (*path)[:cut:cut], (*path)[cut:]
	case 3:
		a.Scratch = append(a.Scratch, (*path)[cut:])
		*path = (*path)[:cut:cut]
	case 4:
		*path = append(*path, c.newPath()...)
	case 5:
		*path = append((*path)[:0], c.newPath()...)
	case 6:
		*path = nil
	case 7:
		*path = c.newPath()
	case 8:
		*path = *other
	case 9:
		*path, *other = *other, *path
	case 10:
		*path, a.Routes[key] = a.Routes[key], *path
	case 11:
		a.Scratch = append(a.Scratch, *path)
		*path = nil
	case 12:
		if len(a.Scratch) > 0 {
			held := &a.Scratch[c.IntN(len(a.Scratch))]
			*path, *held = *held, *path
		}
	default:
		*path = c.table[:c.IntN(len(c.table))]
	}
}

// changeSquad does one thing to an array of walkers that a Step might.
func (c *campaign) changeSquad() {
	a := c.live
	squad, other := &a.Squads[c.IntN(len(a.Squads))], &a.Squads[c.IntN(len(a.Squads))]
	last := len(*squad) - 1
	key := int8(c.IntN(2))
	switch action := c.IntN(12); {
	case action < 3 || last < 0:
		*squad = append(*squad, listOf(c.Rand, minRows, c.newWalker)...)
	case action < 5:
		(*squad)[c.IntN(last+1)] = (*squad)[last]
		*squad = (*squad)[:last]
	case action == 5:
		slices.SortFunc(*squad, func(a, b walker) int { return cmp.Compare(a.ID, b.ID) })
	case action == 6:
		*squad = (*squad)[:c.IntN(last+1)]
	case action == 7:
		*squad = slices.Clone((*squad)[1:])
	case action == 8:
		*squad, *other = *other, *squad
	case action == 9:
		*squad, a.Camps[key] = a.Camps[key], *squad
	case action == 10:
		*squad = (*other)[:len(*other)/2]
	default:
		*squad = nil
	}
}

func (c *campaign) step() {
	for range c.IntN(30) {
		c.changePath()
	}
	for range c.IntN(3) {
		c.changeSquad()
	}
}

func (c *campaign) save(i int) {
	c.models[i] = cloneOf(c.live.withoutScratch())
	c.plan.Copy(c.ring[i], c.live)
	c.wantEqual("the state that was saved", c.live.withoutScratch(), c.models[i])
	c.wantEqual("the snapshot", *c.ring[i], c.models[i])
}

// restore copies or decodes a snapshot into the live army, which must harm nothing else.
func (c *campaign) restore(i int) {
	// What the state holds too may be overwritten, now or later.
	held := c.live.reaches()
	c.live.Scratch = slices.DeleteFunc(c.live.Scratch, func(s []vec) bool {
		mine := reachOf(s)
		return slices.ContainsFunc(held, func(r reach) bool { return r.from < mine.to && mine.from < r.to })
	})
	outside := append([][]vec{c.table}, c.live.Scratch...)
	before := cloneOf(outside)
	if c.IntN(8) == 0 {
		data := c.plan.Append(nil, c.ring[i])
		testkit.OK(c.t, c.plan.DecodeInto(data, c.live))
		var want army
		testkit.OK(c.t, c.plan.Decode(data, &want))
		c.wantEqual("the decoded state", c.live.withoutScratch(), want)
	} else {
		c.plan.Copy(c.live, c.ring[i])
		c.wantEqual("the restored state", c.live.withoutScratch(), c.models[i])
	}
	c.wantEqual("the table or the scratch", outside, before)
	c.wantEqual("the snapshot that was restored", *c.ring[i], c.models[i])
	if anyOverlap(slices.Concat(c.live.reaches(), c.ring[i].reaches(), []reach{reachOf(c.table)})) {
		c.t.Fatal("two slices share memory after a restore")
	}
}

func (c *campaign) wantEqual(what string, got, want any) {
	c.t.Helper()
	if !reflect.DeepEqual(got, want) {
		c.t.Fatalf("%s differs from its model", what)
	}
}

func playCampaign(t *testing.T, plan *Plan[army], seed uint64) {
	t.Helper()
	c := campaign{Rand: rand.New(rand.NewPCG(seed, 6)), t: t, plan: plan, longest: 4, table: make([]vec, 12)}
	c.live = &army{Camps: map[int8][]walker{}, Routes: map[int8][]vec{}}
	for range 2 {
		c.live.Squads = append(c.live.Squads, listOf(c.Rand, 3*minRows, c.newWalker))
	}
	for i := range c.live.Guards {
		c.live.Guards[i] = c.newWalker()
	}
	for i := range c.ring {
		c.ring[i] = new(army)
		c.save(i)
	}
	for tick := range 80 {
		c.step()
		if c.IntN(3) == 0 {
			c.save(c.IntN(len(c.ring)))
		} else {
			c.restore(c.IntN(len(c.ring)))
		}
		if tick%20 == 19 {
			c.longest = 2 << c.IntN(4)
			runtime.GC()
		}
	}
}

func TestRandomGamesRollBackAsDeepCopiesDo(t *testing.T) {
	plan := planOf[army](t)
	for seed := range testkit.SeedCount(4, 300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { playCampaign(t, plan, seed) })
	}
}
