package plan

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

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func forSeeds(t *testing.T, holds func(seed uint64) bool) {
	t.Helper()
	properties := gopter.NewProperties(gopter.DefaultTestParametersWithSeed(1))
	properties.Property(t.Name(), prop.ForAllNoShrink(holds, gen.UInt64()))
	properties.TestingRun(t)
}

// addAliases makes w share memory with itself and with shared, as a careless Step might.
func addAliases(r *rand.Rand, w, shared *world) {
	for range 4 {
		n := len(w.Squads)
		switch r.IntN(8) {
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
			w.Units = shared.Units
			w.ByName = shared.ByName
			w.Tree = shared.Tree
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

func TestOverwritingAnAliasedValueGivesAnEqualOneAndHarmsNothingElse(t *testing.T) {
	plan := planOf[world](t)
	forSeeds(t, func(seed uint64) bool {
		r := rand.New(rand.NewPCG(seed, 2))
		shared := new(world)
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
			addAliases(r, &dst, shared)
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
	plan.Copy(&live, &saved)
	if !reflect.DeepEqual(live, saved) {
		t.Errorf("restored %v", live)
	}
}

func TestCopySeparatesFromAShallowCopyAndFromAMovedValue(t *testing.T) {
	plan := planOf[[]int](t)
	var a []int
	plan.Copy(&a, &[]int{1})
	b := a
	plan.Copy(&a, &b)
	a[0] = 2
	if b[0] != 1 {
		t.Error("the copy shares memory with its source")
	}
	b, a = a, nil
	plan.Copy(&a, &[]int{3})
	if b[0] != 2 {
		t.Error("memory that had moved out of the destination was overwritten")
	}
}

func TestCopyKeepsNilAndEmptyApart(t *testing.T) {
	plan := planOf[world](t)
	var dst world
	for _, src := range []*world{{Units: []unit{}, Seen: map[vec]struct{}{}}, randomWorld(1), {}, {Rows: [][]uint16{{}}}} {
		plan.Copy(&dst, src)
		if !reflect.DeepEqual(&dst, src) {
			t.Errorf("got %+v, want %+v", dst, src)
		}
	}
}

func TestScratchIsKeptAndConstIsShared(t *testing.T) {
	plan, table := planOf[[2]world](t), &[]vec{{1, 2}}
	src := [2]world{1: {Cache: []int{1}, Table: table}}
	dst := [2]world{1: {Cache: []int{2}}}
	if plan.Hash(&src) != plan.Hash(&dst) {
		t.Error("scratch or const data is hashed")
	}
	plan.Copy(&dst, &src)
	testkit.OK(t, plan.Decode(plan.Append(nil, new([2]world)), &dst))
	if dst[1].Cache[0] != 2 || dst[1].Table != table {
		t.Errorf("scratch is %v and const is %v", dst[1].Cache, dst[1].Table)
	}
	plan.ZeroScratch(&dst)
	if dst[1].Cache != nil || dst[1].Table != table {
		t.Error("ZeroScratch cleared the wrong field")
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	plan := planOf[world](t)
	worlds := []*world{randomWorld(1), randomWorld(2), {}, randomWorld(3)}
	for _, w := range worlds {
		w.Units = append(w.Units, unit{})
		w.Blobs = nil // a new self-saving value allocates in its LoadState
		for i := range w.Squads {
			w.Squads[i].Name = "same"
		}
	}
	var dst world
	var buf []byte
	type input struct{ Paths [][]vec }
	inputs := planOf[input](t)
	in := new(input)
	encoded := [][]byte{inputs.Append(nil, &input{[][]vec{{{}}, {{}, {}}}}), {0}}
	type tagged struct {
		On    bool
		Cache []int `isotick:"-"`
	}
	flags := planOf[tagged](t)
	a := new(tagged)
	b := new(tagged)
	one := []byte{1}
	run := func() {
		for i, w := range worlds {
			plan.Copy(&dst, w)
			dst.Units = append(dst.Units, unit{})
			plan.Hash(w)
			if inputs.DecodeInto(encoded[i%2], in) != nil || flags.Decode(one, a) != nil {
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

func TestAllocatorsStaySmallAndGoWithTheirDestinations(t *testing.T) {
	type state struct{ Rows [][]int64 }
	plan := planOf[state](t)
	src := &state{[][]int64{make([]int64, 100)}}
	dst := new(state)
	for range 2000 {
		plan.Copy(dst, src)
		dst.Rows[0] = nil
	}
	for _, a := range plan.allocators.byAddress {
		if len(a.blocks) > 50 {
			t.Errorf("the allocator keeps %d blocks", len(a.blocks))
		}
	}
	runtime.KeepAlive(dst)
	for range 1000 {
		runtime.GC()
		plan.allocators.mu.RLock()
		left := len(plan.allocators.byAddress)
		plan.allocators.mu.RUnlock()
		if left == 0 {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Error("the allocator outlives its destination")
}

func TestDepthLimitIsTheSameEverywhere(t *testing.T) {
	plan, root := planOf[tree](t), new(tree)
	last := root
	for range shape.MaxDepth {
		last.Next = new(tree)
		last = last.Next
	}
	data := plan.Append(nil, root)
	plan.Copy(new(tree), root)
	if err := plan.Decode(data, new(tree)); err != nil {
		t.Error(err)
	}
	if err := graphOf[tree](t).Check(data); err != nil {
		t.Error(err)
	}
	deeper := append([]byte{0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, data...)
	testkit.WantError(t, plan.Decode(deeper, new(tree)), "nested more than 10000 deep")
	testkit.WantError(t, graphOf[tree](t).Check(deeper), "nested more than 10000 deep")
	last.Next = root
	testkit.WantError(t, panicOf(func() { plan.Hash(root) }), "Next is nested", "cycle")
	testkit.WantError(t, panicOf(func() { plan.Append(nil, root) }), "Next is nested", "cycle")
	testkit.WantError(t, panicOf(func() { plan.Copy(new(tree), root) }), "Next is nested", "cycle")
}
