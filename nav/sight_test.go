package nav

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

func TestSightIsBlockedByEveryCellThatTheLineTouches(t *testing.T) {
	seen := 0
	for seed := range rounds(100) {
		r := kernel.NewRand(seed)
		g, size := generated(&r), anySize(&r)
		o := newOracle(&g, size)
		for range 50 {
			from := anyCell(&r, &g)
			to := from.add(Cell{int32(r.Range(-9, 9)), int32(r.Range(-9, 9))})
			line, want := to.sub(from), true
			eachCell(Cell{min(from.X, to.X), min(from.Y, to.Y)}, Cell{max(from.X, to.X), max(from.Y, to.Y)}, func(c Cell) {
				touched := 2*abs((c.X-from.X)*line.Y-(c.Y-from.Y)*line.X) <= abs(line.X)+abs(line.Y)
				want = want && (!touched || o.fits[c])
			})
			if g.LineOfSight(size, from, to) != want || g.LineOfSight(size, to, from) != want {
				t.Fatalf("seed %d: the sight from %v to %v should be %t", seed, from, to, want)
			}
			if want {
				seen++
			}
		}
	}
	if seen < 200 {
		t.Errorf("only %d lines were open", seen)
	}
}

func TestASmoothedPathIsOpenAndNoDearer(t *testing.T) {
	var f Finder
	for seed := range rounds(400) {
		r := kernel.NewRand(seed)
		g, size := generated(&r), anySize(&r)
		at, to := anyCell(&r, &g), anyCell(&r, &g)
		turns, length, ok := f.PathFor(&g, size, at, to, nil)
		for _, turn := range g.Smooth(size, at, turns) {
			cost, open := g.line(int32(size), at, turn)
			if !open {
				t.Fatalf("seed %d: %v is out of sight from %v", seed, turn, at)
			}
			at, length = turn, length-cost
		}
		if ok && (at != to || length < -fixed.One/1000) {
			t.Fatalf("seed %d: the path ends at %v, and is dearer by %v", seed, at, -length)
		}
	}
}

func TestSmoothingCutsOpenGroundButNotASwamp(t *testing.T) {
	for middle, want := range map[string][]Cell{".....": {{4, 2}}, "..9..": {{4, 0}, {4, 2}}} {
		g := drawn(".....", middle, ".....")
		if got := g.Smooth(1, Cell{}, []Cell{{2, 0}, {4, 0}, {4, 2}}); !slices.Equal(got, want) {
			t.Errorf("past %s the turns are %v, want %v", middle, got, want)
		}
	}
}
