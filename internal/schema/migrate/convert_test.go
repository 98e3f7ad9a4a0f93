package migrate_test

import (
	"math"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func TestNewFieldsComeFromTheInitialValueUnlessElementsComeAndGo(t *testing.T) {
	type before struct {
		Name string
		HP   int16
	}
	type after struct {
		Mana int32
		HP   int64
		Tags []string
		Name string
	}
	type oldState struct {
		Hero       before
		Party      [2]before
		Pet, Ghost *before
		Fresh      *before
		Crowd      []before
		ByName     map[string]before
		secret     uint8
	}
	type newState struct {
		secret     uint16
		Weather    string
		ByName     map[string]after
		Crowd      []after
		Pet, Ghost *after
		Fresh      *after
		Party      [3]after
		Hero       after
	}
	was := before{"ann", -5}
	saved := saveOfValue(oldState{was, [2]before{was, {}}, &was, nil, &was, []before{was}, map[string]before{"a": was}, 200})
	initial := func(mana int32) after { return after{mana, 99, []string{"new"}, "init"} }
	got := migrated(t, saved, func(s *newState) {
		*s = newState{
			Weather: "rain", ByName: map[string]after{"a": initial(1), "b": initial(2)}, Crowd: []after{initial(3), initial(4)},
			Pet: new(initial(5)), Ghost: new(initial(6)), Party: [3]after{initial(7), initial(8), initial(9)}, Hero: initial(10),
		}
	})
	plain := after{HP: -5, Name: "ann"}
	with := func(mana int32) after { return after{mana, -5, []string{"new"}, "ann"} }
	wantValue(t, got, newState{
		secret: 200, Weather: "rain", ByName: map[string]after{"a": plain}, Crowd: []after{plain}, Pet: new(with(5)), Fresh: &plain,
		Party: [3]after{with(7), {Mana: 8, Tags: []string{"new"}}, initial(9)}, Hero: with(10),
	})
}

func wantNumber[From, To comparable](t *testing.T, from From, want To) {
	t.Helper()
	wantValue(t, migrated[To](t, saveOfValue(from), nil), want)
}

func wantMisfit[To, From any](t *testing.T, from From, shown string) {
	t.Helper()
	testkit.WantError(t, migrationError[To](saveOfValue(from)), "does not fit", shown)
}

func TestNumbersMigrateExactlyOrNotAtAll(t *testing.T) {
	wantNumber(t, int8(-128), int64(-128))
	wantNumber(t, uint8(255), int16(255))
	wantNumber(t, uint32(math.MaxUint32), uint64(math.MaxUint32))
	wantNumber(t, int64(-32768), int16(-32768))
	wantNumber(t, int8(127), uint8(127))
	wantNumber(t, uint64(math.MaxInt64), int64(math.MaxInt64))
	wantNumber(t, int64(65535), uint16(65535))
	wantNumber(t, fixed.Q16(-3<<15), -3*fixed.One/2)
	wantNumber(t, fixed.Q16(math.MaxInt32), fixed.Q32(math.MaxInt32)<<16)
	wantNumber(t, -32768*fixed.One, fixed.Q16(math.MinInt32))

	wantMisfit[int16](t, int32(32768), "32768")
	wantMisfit[int16](t, int32(-32769), "-32769")
	wantMisfit[uint16](t, int64(65536), "65536")
	wantMisfit[uint64](t, int8(-1), "-1")
	wantMisfit[int8](t, uint8(128), "128")
	wantMisfit[int8](t, uint64(math.MaxUint64), "18446744073709551615")
	wantMisfit[fixed.Q16](t, 32768*fixed.One, "32768")
	wantMisfit[fixed.Q16](t, fixed.One+1, "1.0000000002")
	wantMisfit[fixed.Q32](t, int32(1), "the state (int32) does not fit fixed.Q32")
	wantMisfit[uint8](t, true, "(bool)")
	wantMisfit[int32](t, new(int32(1)), "(*int32)")
	wantMisfit[[]byte](t, "text", "(string)")
}

func TestSequencesBecomeOneAnother(t *testing.T) {
	type oldState struct {
		Grows, Shrinks, ToSlice [3]int8
		Short, Long, ToPages    []int8
		Pages, WiderPages       kernel.Paged[int8]
		Marks                   []struct{}
	}
	type newState struct {
		Grows, Short        [4]int8
		Shrinks, Long       [2]int16
		ToSlice, Pages      []int8
		ToPages, WiderPages kernel.Paged[int32]
		Marks               []struct{}
	}
	saved := saveOf(func(s *oldState) {
		s.Grows, s.Shrinks, s.ToSlice = [3]int8{1, 2, 3}, [3]int8{4, -5, 0}, [3]int8{6, 0, 0}
		s.Short, s.Long, s.ToPages, s.Marks = []int8{7}, []int8{8, 9, 0, 0}, make([]int8, 3000), make([]struct{}, 5)
		s.ToPages[2999] = -1
		s.Pages.Resize(2)
		*s.Pages.Edit(1) = 10
		s.WiderPages.Resize(2000)
		*s.WiderPages.Edit(1500) = -11
	})
	got := migrated(t, saved, func(s *newState) {
		s.Grows, s.Short = [4]int8{21, 22, 23, 24}, [4]int8{31, 32, 33, 34}
		s.WiderPages.Resize(9000)
	})
	wantValue(t, &[]any{got.Grows, got.Short, got.Shrinks, got.Long, got.ToSlice, got.Pages, len(got.Marks)},
		[]any{[4]int8{1, 2, 3, 24}, [4]int8{7, 32, 33, 34}, [2]int16{4, -5}, [2]int16{8, 9}, []int8{6, 0, 0}, []int8{0, 10}, 5})
	wantValue(t, &[]int{got.ToPages.Len(), int(got.ToPages.At(2999)), got.WiderPages.Len(), int(got.WiderPages.At(1500))}, []int{3000, -1, 2000, -11})

	wantMisfit[[2]int8](t, [4]int8{1, 2, 0, 4}, "length 4 that is not zero from [2] on")
	wantValue(t, migrated[[2]string](t, saveOfValue([]string{"a", "b", "c"}), nil, ""), [2]string{"a", "b"})
}

func TestMapKeysAreConvertedAndSortedAgain(t *testing.T) {
	type oldKey struct{ X, Y, Layer int8 }
	type newKey struct{ Y, X int16 }
	cells := map[oldKey]string{{1, 2, 0}: "a", {2, 1, 0}: "b", {-1, 0, 0}: "c"}
	want := map[newKey]string{{2, 1}: "a", {1, 2}: "b", {0, -1}: "c"}
	wantValue(t, migrated[map[newKey]string](t, saveOfValue(cells), nil, "[key].Layer"), want)

	cells[oldKey{1, 2, 1}] = "d"
	testkit.WantError(t, migrationError[map[newKey]string](saveOfValue(cells), "[key].Layer"), "a second entry for the key {Y: 2, X: 1}")
	wantValue(t, migrated[map[newKey]string](t, saveOfValue(cells), nil, ""), want)

	set := saveOfValue(map[int32]struct{}{0: {}, 5: {}, 300: {}})
	testkit.WantError(t, migrationError[map[uint8]struct{ N int }](set), "[key] (int32) does not fit uint8", "300")
	wantValue(t, migrated[map[uint8]struct{ N int }](t, set, nil, "[key]"), map[uint8]struct{ N int }{0: {}, 5: {}})
}

func TestTableKeepsItsIDsAndTheOrderOfItsFreeSlots(t *testing.T) {
	type before struct {
		Slots  [2]int8
		Target kernel.Entity
	}
	type after struct {
		Target kernel.Entity
		Slots  []int8
		Level  int8
	}
	var old kernel.Table[before]
	var ids []kernel.Entity
	for range 6 {
		ids = append(ids, old.Add(before{}))
	}
	old.Remove(ids[1])
	reused := old.Add(before{[2]int8{1, 2}, ids[5]})
	for _, i := range []int{4, 0, 3} {
		old.Remove(ids[i])
	}
	saved := saveOfValue(old)
	got := migrated[kernel.Table[after]](t, saved, nil)
	wantValue(t, got.Get(reused), after{Target: ids[5], Slots: []int8{1, 2}})
	wantValue(t, got.Get(ids[2]), after{Slots: []int8{0, 0}})
	wantValue(t, &got.Items[4], after{})
	if got.Get(ids[1]) != nil || got.Len() != 3 {
		t.Errorf("there are %d entities, or an outdated ID finds one", got.Len())
	}

	names := migrated[kernel.Table[string]](t, saved, nil, "Items")
	if names.Get(ids[5]) == nil {
		t.Error("a table whose items were dropped has lost an ID")
	}
	for range 5 {
		if want := old.Add(before{}); got.Add(after{}) != want || names.Add("") != want {
			t.Errorf("the next ID is not %v", want)
		}
	}
	wantMisfit[kernel.Table[int8]](t, struct{ Items []int8 }{[]int8{1}}, "kernel.Table[int8]")
}

func TestRecursiveTypesMigrateAtEveryDepth(t *testing.T) {
	type before struct {
		Value    int8
		Old      bool
		Next     *before
		Children []before
	}
	type after struct {
		Children []after
		Next     *after
		Value    int32
	}
	saved := saveOfValue(before{1, true, &before{Value: -2, Children: []before{{Value: 3, Next: &before{Value: 4}}}}, nil})
	err := migrationError[after](saved)
	if err == nil || strings.Count(err.Error(), "has no place") != 1 {
		t.Errorf("the lost field is not named once: %v", err)
	}
	wantValue(t, migrated[after](t, saved, nil, "Old"),
		after{Value: 1, Next: &after{Value: -2, Children: []after{{Value: 3, Next: &after{Value: 4}}}}})
}

func TestGeneratorsAndHistoriesGoOn(t *testing.T) {
	type before struct {
		Dice kernel.Rand
		Loot kernel.SecretRand
		Past kernel.History[int8]
	}
	type after struct {
		Past kernel.History[int32]
		Loot kernel.SecretRand
		Dice kernel.Rand
	}
	old := before{Dice: kernel.NewRand(1), Loot: kernel.NewSecretRand(2)}
	old.Past.Record(40, -7)
	got := migrated(t, saveOfValue(old), func(s *after) { s.Dice = kernel.NewRand(9) })
	past, _, _, ok := got.Past.At(40, 0)
	if got.Dice.Uint64() != old.Dice.Uint64() || got.Loot.Uint64() != old.Loot.Uint64() || past != -7 || !ok {
		t.Errorf("the state is %+v", got)
	}
}
