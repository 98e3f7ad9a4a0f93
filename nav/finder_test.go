package nav

import (
	"math"
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// One Finder serves every grid, and each grid changes between queries, so a stale cache fails too.
func TestPathsAreAsShortAsDijkstras(t *testing.T) {
	var f Finder
	var turns []Cell
	paths := 0
	for seed := range rounds(120) {
		r := kernel.NewRand(seed)
		g := generated(&r)
		for range 2 {
			size := anySize(&r)
			o := newOracle(&g, size)
			from, _ := f.NearestOpen(&g, size, anyCell(&r, &g))
			distances := o.distances(from)
			for range 30 {
				to := anyCell(&r, &g)
				want, reachable := distances[to]
				var length fixed.Q32
				var ok bool
				turns, length, ok = f.PathFor(&g, size, from, to, turns)
				if ok != reachable || length != want || f.Reachable(&g, size, from, to) != ok || g.Fits(size, to) != o.fits[to] {
					t.Fatalf("seed %d, size %d, %v to %v: got %v, %t; want %v, %t", seed, size, from, to, length, ok, want, reachable)
				}
				if ok {
					o.checkPath(t, from, to, turns, length)
					paths++
				}
			}
			if r.IntN(2) == 0 {
				g.Block(from.add(Cell{1, 0}), true)
			} else {
				g.SetCost(from.add(Cell{1, 0}), 9)
			}
		}
	}
	if paths < 2000 {
		t.Errorf("only %d goals were reachable", paths)
	}
}

func TestNearestCellsAreTheNearest(t *testing.T) {
	var f Finder
	for seed := range rounds(60) {
		r := kernel.NewRand(seed)
		g, size := generated(&r), anySize(&r)
		o := newOracle(&g, size)
		from, to := anyCell(&r, &g), anyCell(&r, &g)
		distances := o.distances(from)
		check := func(name string, got Cell, ok bool, allowed func(Cell) bool) {
			want, exists := Cell{}, false
			eachCell(Cell{}, lastCell(&g), func(c Cell) {
				if allowed(c) && (!exists || to.Center(1).CompareDist(c.Center(1), want.Center(1)) < 0) {
					want, exists = c, true
				}
			})
			if got != want || ok != exists {
				t.Fatalf("seed %d: %s gives %v, %t; want %v, %t", seed, name, got, ok, want, exists)
			}
		}
		got, ok := f.Nearest(&g, size, from, to)
		check("Nearest", got, ok, func(c Cell) bool { return c == from && o.fits[c] || distances[c] > 0 })
		got, ok = f.NearestOpen(&g, size, to)
		check("NearestOpen", got, ok, func(c Cell) bool { return o.fits[c] })
	}
}

func TestTheEndsOfAPath(t *testing.T) {
	g := drawn(
		"..#.",
		".#..",
	)
	far := Cell{math.MaxInt32, math.MinInt32}
	for name, test := range map[string]struct {
		from, to Cell
		ok       bool
	}{
		"the same cell":       {Cell{1, 0}, Cell{1, 0}, true},
		"the same wall":       {Cell{2, 0}, Cell{2, 0}, false},
		"from a wall":         {Cell{2, 0}, Cell{}, false},
		"to a wall":           {Cell{}, Cell{2, 0}, false},
		"between two corners": {Cell{1, 0}, Cell{2, 1}, false},
		"from outside":        {far, Cell{}, false},
		"to outside":          {Cell{}, far, false},
	} {
		turns, length, ok := new(Finder).Path(&g, test.from, test.to, []Cell{{9, 9}})
		if len(turns) != 0 || length != 0 || ok != test.ok {
			t.Errorf("%s: got %v, %v, %t", name, turns, length, ok)
		}
	}
	if got, _ := new(Finder).Nearest(&g, 1, Cell{}, far); got != (Cell{1, 0}) {
		t.Errorf("the nearest cell to one far outside is %v", got)
	}
}

func TestTheLongestPathDoesNotOverflow(t *testing.T) {
	if root2 != fixed.Sqrt(2*fixed.One) {
		t.Fatalf("root2 is %d", root2)
	}
	if longest := root2.Mul(fixed.FromInt(MaxSide*MaxSide*MaxCost + MaxSide)); longest == fixed.Max {
		t.Error("a path through every cell of the largest grid has no length")
	}
	g := NewGrid(MaxSide+1, 3)
	eachCell(Cell{}, lastCell(&g), func(c Cell) { g.SetCost(c, 1000) })
	if _, length, _ := new(Finder).Path(&g, Cell{0, 2}, lastCell(&g), nil); length != (MaxSide-1)*MaxCost*fixed.One {
		t.Errorf("the length across the widest grid is %v", length)
	}
}

func TestAGridForgetsCostsThatAreAllOneAgain(t *testing.T) {
	g := drawn("12", "3#")
	g.Block(Cell{1, 0}, true)
	g.Block(Cell{1, 0}, false)
	g.SetCost(Cell{0, 1}, 1)
	if g.Cost(Cell{1, 0}) != 2 {
		t.Error("a cell lost its cost")
	}
	g.SetCost(Cell{1, 0}, -5)
	if len(g.extra) != 0 || g.costly != 0 {
		t.Errorf("the grid still saves %d costs", len(g.extra))
	}
}

func TestASlicedSearchFindsTheSamePath(t *testing.T) {
	var f, other Finder
	slicedUp := 0
	for seed := range rounds(200) {
		r := kernel.NewRand(seed)
		g, size := generated(&r), anySize(&r)
		from, to := anyCell(&r, &g), anyCell(&r, &g)
		want, wantLength, wantOK := new(Finder).PathFor(&g, size, from, to, nil)
		var s Search
		s.Start(size, from, to)
		for !s.Advance([]*Finder{&f, &other}[r.IntN(2)], &g, r.IntN(40)) {
			f.PathFor(&g, size, to, from, nil)
			slicedUp++
		}
		if got, length, ok := s.Path(nil); !slices.Equal(got, want) || length != wantLength || ok != wantOK {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
	if slicedUp < 200 {
		t.Errorf("the searches took only %d slices", slicedUp)
	}
}

func TestASearchEndsWithAnOpenPathThoughTheGridChanges(t *testing.T) {
	var f Finder
	for seed := range rounds(200) {
		r := kernel.NewRand(seed)
		g := generated(&r)
		from, to := anyCell(&r, &g), anyCell(&r, &g)
		var s Search
		s.Start(1, from, to)
		for tick := 0; !s.Advance(&f, &g, 20); tick++ {
			if tick < 30 {
				g.Block(anyCell(&r, &g), r.IntN(3) > 0)
				g.SetCost(anyCell(&r, &g), 1+r.IntN(2))
			}
		}
		turns, length, ok := s.Path(nil)
		if ok != f.Reachable(&g, 1, from, to) {
			t.Fatalf("seed %d: the search says %t", seed, ok)
		}
		if ok {
			newOracle(&g, 1).checkPath(t, from, to, turns, length)
		}
	}
}

func TestAnUnreachableGoalNeedsNoWork(t *testing.T) {
	g := drawn("..#..")
	var s Search
	s.Start(1, Cell{}, Cell{4, 0})
	if !s.Advance(new(Finder), &g, 0) {
		t.Error("the search has not ended")
	}
}
