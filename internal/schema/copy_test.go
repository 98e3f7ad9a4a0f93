package schema

import (
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/isotick/isotick/internal/testkit"
)

func forSeeds(t *testing.T, holds func(seed uint64) bool) {
	t.Helper()
	properties := gopter.NewProperties(gopter.DefaultTestParametersWithSeed(1))
	properties.Property(t.Name(), prop.ForAllNoShrink(holds, gen.UInt64()))
	properties.TestingRun(t)
}

// tangle does to w what a careless Step might.
func tangle(r *rand.Rand, w, shared *world) {
	for range 4 {
		switch n := len(w.Squads); r.IntN(8) {
		case 0:
			if n > 1 {
				w.Squads[0] = w.Squads[n-1]
				w.Squads = w.Squads[:n-1]
			}
		case 1:
			if n > 1 {
				w.Squads[1] = w.Squads[0]
			}
		case 2:
			if n > 0 && len(w.Units) > 0 {
				w.Squads[0].Lead, w.Squads[n-1].Lead = &w.Units[0], &w.Grid[0]
			}
		case 3:
			w.Units, w.ByName, w.Tree = shared.Units, shared.ByName, shared.Tree
		case 4:
			w.Squads = append(w.Squads[:0], shared.Squads...)
		case 5:
			if w.Tree != nil && w.Tree != shared.Tree {
				w.Tree.Next = w.Tree
			}
		case 6:
			slices.Reverse(w.Rows)
			w.Rows = append(w.Rows, w.Rows...)
		default:
			w.Units = w.Grid[:]
		}
	}
}

func TestOverwritingATangledValueGivesAnEqualOneAndHarmsNothingElse(t *testing.T) {
	plan := planOf[world](t)
	forSeeds(t, func(seed uint64) bool {
		r, shared := rand.New(rand.NewPCG(seed, 2)), new(world)
		plan.Copy(shared, randomWorld(seed))
		var dst world
		for i := range uint64(6) {
			src := randomWorld(seed + i%4 + 1)
			if r.IntN(2) == 0 {
				plan.Copy(&dst, src)
			} else if plan.DecodeInto(plan.Append(nil, src), &dst) != nil {
				return false
			}
			if !reflect.DeepEqual(&dst, src) {
				return false
			}
			tangle(r, &dst, shared)
		}
		return reflect.DeepEqual(shared, randomWorld(seed))
	})
}

func TestCopyAfterSwapRemove(t *testing.T) {
	plan, saved := planOf[[][]int](t), [][]int{{1}, {2}}
	var live [][]int
	plan.Copy(&live, &saved)
	live[0] = live[1]
	live = live[:1]
	if plan.Copy(&live, &saved); !reflect.DeepEqual(live, saved) {
		t.Errorf("restored %v", live)
	}
}

func TestCopyPartsFromAShallowCopyAndFromAMovedValue(t *testing.T) {
	plan := planOf[[]int](t)
	var a []int
	plan.Copy(&a, &[]int{1})
	b := a
	plan.Copy(&a, &b)
	if a[0] = 2; b[0] != 1 {
		t.Error("the copy shares memory with its source")
	}
	b, a = a, nil
	if plan.Copy(&a, &[]int{3}); b[0] != 2 {
		t.Error("memory that had moved out of the destination was overwritten")
	}
}

func TestCopyKeepsNilAndEmptyApart(t *testing.T) {
	plan := planOf[world](t)
	var dst world
	for _, src := range []*world{{Units: []unit{}, Seen: map[vec]struct{}{}}, randomWorld(1), {}, {Rows: [][]uint16{{}}}} {
		if plan.Copy(&dst, src); !reflect.DeepEqual(&dst, src) {
			t.Errorf("got %+v, want %+v", dst, src)
		}
	}
}

func TestScratchAndConst(t *testing.T) {
	plan, table := planOf[[2]world](t), &[]vec{{1, 2}}
	src, dst := [2]world{1: {Cache: []int{1}, Table: table}}, [2]world{1: {Cache: []int{2}}}
	if plan.Hash(&src) != plan.Hash(&dst) {
		t.Error("scratch or const data is hashed")
	}
	plan.Copy(&dst, &src)
	testkit.OK(t, plan.Decode(plan.Append(nil, new([2]world)), &dst))
	if dst[1].Cache[0] != 2 || dst[1].Table != table {
		t.Errorf("scratch is %v and const is %v", dst[1].Cache, dst[1].Table)
	}
	if plan.ZeroScratch(&dst); dst[1].Cache != nil || dst[1].Table != table {
		t.Error("ZeroScratch cleared the wrong field")
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	plan, worlds := planOf[world](t), []*world{randomWorld(1), randomWorld(2), {}, randomWorld(3)}
	for _, w := range worlds {
		w.Units = append(w.Units, unit{})
		w.Blobs = nil // a new one's memory is its own affair
		for i := range w.Squads {
			w.Squads[i].Name = "same"
		}
	}
	var dst world
	var buf []byte
	type input struct{ Paths [][]vec }
	inputs, in := planOf[input](t), new(input)
	encoded := [][]byte{inputs.Append(nil, &input{[][]vec{{{}}, {{}, {}}}}), {0}}
	type tagged struct {
		On    bool
		Cache []int `isotick:"-"`
	}
	flags, a, b := planOf[tagged](t), new(tagged), new(tagged)
	one := []byte{1}
	run := func() {
		for i, w := range worlds {
			plan.Copy(&dst, w)
			dst.Units = append(dst.Units, unit{})
			if plan.Hash(w); inputs.DecodeInto(encoded[i%2], in) != nil || flags.Decode(one, a) != nil {
				t.Fatal("cannot decode")
			}
			flags.Copy(b, a)
			buf = plan.Append(buf[:0], w)
		}
	}
	for range 50 {
		run()
	}
	testkit.NoAllocs(t, run)
}

func TestLedgersStaySmallAndGoWithTheirDestinations(t *testing.T) {
	type state struct{ Rows [][]int64 }
	plan, src, dst := planOf[state](t), &state{[][]int64{make([]int64, 100)}}, new(state)
	for range 2000 {
		plan.Copy(dst, src)
		dst.Rows[0] = nil
	}
	for _, l := range plan.ledgers.of {
		if len(l.blocks) > 50 {
			t.Errorf("the ledger keeps %d blocks", len(l.blocks))
		}
	}
	runtime.KeepAlive(dst)
	for range 1000 {
		runtime.GC()
		plan.ledgers.mu.RLock()
		left := len(plan.ledgers.of)
		plan.ledgers.mu.RUnlock()
		if left == 0 {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Error("the ledger outlives its destination")
}

func TestDepthLimitIsTheSameEverywhere(t *testing.T) {
	plan, root := planOf[tree](t), new(tree)
	last := root
	for range MaxDepth {
		last.Next = new(tree)
		last = last.Next
	}
	data := plan.Append(nil, root)
	plan.Copy(new(tree), root)
	if err := plan.Decode(data, new(tree)); err != nil {
		t.Error(err)
	}
	if err := plan.Description().Check(data); err != nil {
		t.Error(err)
	}
	deeper := append([]byte{0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, data...)
	testkit.WantError(t, plan.Decode(deeper, new(tree)), "nested more than 10000 deep")
	testkit.WantError(t, plan.Description().Check(deeper), "nested more than 10000 deep")
	last.Next = root
	testkit.WantError(t, panicOf(func() { plan.Hash(root) }), "Next is nested", "cycle")
	testkit.WantError(t, panicOf(func() { plan.Append(nil, root) }), "Next is nested", "cycle")
	testkit.WantError(t, panicOf(func() { plan.Copy(new(tree), root) }), "Next is nested", "cycle")
}
