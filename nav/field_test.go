package nav

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

func fieldTo(g *Grid, size int, goals ...Cell) *Field {
	var w Field
	w.Start(size, goals...)
	w.Advance(new(Finder), g, AllWork)
	return &w
}

func TestAFieldLeadsAlongCheapestPaths(t *testing.T) {
	var f Finder
	var sliced Field
	for seed := range rounds(80) {
		r := kernel.NewRand(seed)
		g, size := generated(&r), anySize(&r)
		goals := []Cell{anyCell(&r, &g), anyCell(&r, &g), anyCell(&r, &g)}[:1+r.IntN(3)]
		o := newOracle(&g, size)
		distances := o.distances(goals...)
		w := fieldTo(&g, size, goals...)
		eachCell(Cell{-1, -1}, Cell{g.width, g.height}, func(c Cell) {
			want, reachable := distances[c]
			next, ok := w.Next(c)
			price, allowed := o.step(c, next)
			if ok != reachable || ok && (!allowed || distances[next]+price != want || next == c && want != 0) {
				t.Fatalf("seed %d: from %v the field gives %v, %t", seed, c, next, ok)
			}
		})

		sliced.Start(size, goals...)
		for done := false; !done; {
			done = sliced.Advance(&f, &g, r.IntN(200))
		}
		if !slices.Equal(sliced.headings, w.headings) {
			t.Fatalf("seed %d: a sliced build gives another field", seed)
		}
	}
}

func TestAFieldPointsStraightAtAGoalInTheOpen(t *testing.T) {
	g, goal := NewGrid(60, 60), Cell{20, 35}
	w := fieldTo(&g, 1, goal)
	eachCell(Cell{}, lastCell(&g), func(c Cell) {
		got, want := w.Direction(c.Center(1)), goal.Center(1).Sub(c.Center(1)).Normalize()
		if !got.Within(want, fixed.One/30) {
			t.Fatalf("at %v the direction is %v, want %v", c, got, want)
		}
	})
}

func TestAFieldAnswersFromItsLastBuildUntilTheNextEnds(t *testing.T) {
	g := drawn(".....")
	w := fieldTo(&g, 1, Cell{})
	w.Start(1, Cell{4, 0})
	for _, want := range []Cell{{1, 0}, {3, 0}} {
		w.Advance(new(Finder), &g, 3)
		if next, _ := w.Next(Cell{2, 0}); next != want {
			t.Errorf("the next cell is %v, want %v", next, want)
		}
	}
}

func TestAFieldLeadsALargeUnitAwayFromAWall(t *testing.T) {
	g := NewGrid(9, 9)
	if got := fieldTo(&g, 3, Cell{4, 4}).Direction(Cell{0, 4}.Center(3)); got.X <= 0 {
		t.Errorf("the direction is %v", got)
	}
}
