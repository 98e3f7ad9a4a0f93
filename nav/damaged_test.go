package nav

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// saved has a value of each type that a file can hold.
type saved struct {
	Grid   Grid
	Search Search
	Field  Field
	Agents []Agent
	Turns  []Cell
	Size   int
}

// underWay returns a state in the middle of a search and a build.
func underWay(r *kernel.Rand) *saved {
	s := &saved{Grid: drawn("......#...", ".##.22#...", "....22....", "..#....#..", ".......#.."), Size: 1}
	s.Search.Start(1, Cell{}, Cell{9, 4})
	s.Search.Advance(new(Finder), &s.Grid, r.IntN(100))
	s.Field = *fieldTo(&s.Grid, 1, Cell{9, 0})
	s.Field.Start(1, Cell{0, 4})
	s.Field.Advance(new(Finder), &s.Grid, r.IntN(30))
	for x := range int32(4) {
		s.Agents = append(s.Agents, Agent{Pos: Cell{x / 2, 0}.Center(1), Radius: fixed.Half, Speed: fixed.Half, Moving: x > 0})
		s.Turns = append(s.Turns, Cell{2 * x, x})
	}
	return s
}

// damage changes one number, flag or length somewhere in a value, as a forged snapshot could.
func damage(r *kernel.Rand, v reflect.Value) {
	v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
	number := []int64{
		0, -1, int64(r.IntN(12)), int64(r.IntN(256)), int64(r.IntN(12)) << 32, math.MaxInt16, math.MaxInt32, math.MinInt32,
		math.MaxInt64, math.MinInt64, math.MaxInt64 - 5<<32,
	}[r.IntN(11)]
	switch {
	case v.Kind() == reflect.Struct:
		damage(r, v.Field(r.IntN(v.NumField())))
	case v.Kind() == reflect.Slice && v.Len() > 0 && r.IntN(8) > 0:
		damage(r, v.Index(r.IntN(v.Len())))
	case v.Kind() == reflect.Slice:
		length := r.IntN(v.Len() + 3)
		resized := reflect.MakeSlice(v.Type(), length, length)
		reflect.Copy(resized, v)
		v.Set(resized)
	case v.CanInt():
		v.SetInt(number)
	case v.CanUint():
		v.SetUint(uint64(number))
	default:
		v.SetBool(!v.Bool())
	}
}

// use calls everything, and returns the answers that are not left in the state.
func (s *saved) use(t *testing.T, f *Finder, crowd *Crowd) (answers []Cell) {
	g := &s.Grid
	for _, c := range s.Turns {
		g.Block(c, g.Blocked(c))
		g.SetCost(c, g.Cost(c))
		nearest, _ := f.Nearest(g, s.Size, Cell{}, c)
		open, _ := f.NearestOpen(g, s.Size, c)
		next, _ := s.Field.Next(c)
		turns, _, _ := f.PathFor(g, s.Size, c, Cell{}, nil)
		answers = append(append(answers, nearest, open, next), turns...)
	}
	if !s.Search.Advance(f, g, 10000) || !s.Field.Advance(f, g, 10000) {
		t.Fatal("a search or a build of 50 cells does not end")
	}
	s.Turns = g.Smooth(s.Size, Cell{}, s.Turns)
	for _, a := range s.Agents {
		answers = append(answers, CellAt(s.Size, s.Field.Direction(a.Pos)))
		_, s.Turns = g.Follow(s.Size, a.Pos, s.Turns)
	}
	crowd.Step(g, s.Agents)
	crowd.Step(g, s.Agents)
	turns, _, _ := s.Search.Path(nil)
	return append(answers, turns...)
}

// useDamaged also checks that used working memory gives the same results as fresh.
func useDamaged(t *testing.T, seed uint64, f *Finder, crowd *Crowd) {
	var twins [2]*saved
	for i := range twins {
		r := kernel.NewRand(seed)
		twins[i] = underWay(&r)
		for range 1 + r.IntN(12) {
			damage(&r, reflect.ValueOf(twins[i]).Elem())
		}
	}
	used, fresh := twins[0].use(t, f, crowd), twins[1].use(t, new(Finder), new(Crowd))
	if !slices.Equal(used, fresh) || !reflect.DeepEqual(twins[0], twins[1]) {
		t.Fatalf("seed %d: the working memory has changed a result", seed)
	}
}

func TestDamagedStateCausesNoPanicOrHang(t *testing.T) {
	var f Finder
	var crowd Crowd
	for seed := range rounds(2000) {
		useDamaged(t, seed, &f, &crowd)
	}
	new(saved).use(t, &f, &crowd)
}
