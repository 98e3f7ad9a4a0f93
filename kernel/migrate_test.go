package kernel_test

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// release returns a version of one game, whose Init calls begin unless that is nil.
func release[S any](version string, begin func(*S)) kernel.Game[S, uint8] {
	g := game(func(*S, *kernel.Frame[uint8]) {})
	g.Version = version
	if begin != nil {
		g.Init = func(s *S, _ kernel.Match) error { begin(s); return nil }
	}
	return g
}

// saveOf returns a snapshot of version 1.
func saveOf[S any](begin func(*S)) []byte {
	sim := testkit.Must(kernel.New(release("1", begin), kernel.Match{Seats: 2}))
	return testkit.Must(sim.MarshalBinary())
}

func saveOfValue[S any](value S) []byte { return saveOf(func(s *S) { *s = value }) }

// migrated takes a snapshot to version 2, and checks that the result is one that a plain load accepts.
func migrated[S any](t *testing.T, saved []byte, begin func(*S), fix func(*S, *kernel.Old) error) *S {
	t.Helper()
	g := release("2", begin)
	sim, err := kernel.Migrate(g, saved, fix)
	testkit.OK(t, err)
	loaded, err := kernel.Load(g, testkit.Must(sim.MarshalBinary()))
	testkit.OK(t, err)
	if loaded.Hash() != sim.Hash() {
		t.Error("the migrated state has another hash once it is saved and loaded")
	}
	return sim.State()
}

func migrationError[S any](saved []byte, fix func(*S, *kernel.Old) error) error {
	_, err := kernel.Migrate(release[S]("2", nil), saved, fix)
	return err
}

func dropping[S any](paths ...string) func(*S, *kernel.Old) error {
	return func(_ *S, old *kernel.Old) error {
		for _, path := range paths {
			old.Drop(path)
		}
		return nil
	}
}

func wantState[S any](t *testing.T, got *S, want S) {
	t.Helper()
	if !reflect.DeepEqual(*got, want) {
		t.Errorf("the state is\n%+v, want\n%+v", *got, want)
	}
}

func TestMigrateKeepsTheMatchAndTakesTheNewConstData(t *testing.T) {
	sim, _ := played(t, 7, []uint8{1, 2, 3, 5})
	rebalanced := kernel.Game[world, string]{Name: "world", Version: "2", TickRate: 30}
	rebalanced.Init = func(w *world, m kernel.Match) error {
		w.Stage, w.Visits = append(m.Options, '!'), 9
		return nil
	}
	rebalanced.Step = func(_ *world, f *kernel.Frame[string]) { kernel.Emit(f, f.Tick) }

	for format, saved := range map[int][]byte{1: bare(sim), 2: savedWith(sim, "ann", "", "cy")} {
		before := bytes.Clone(saved)
		got, err := kernel.Migrate(rebalanced, saved, func(_ *world, old *kernel.Old) error {
			if old.Version != "1" || old.Tick != 4 || old.Match.Seed != 7 {
				t.Errorf("fix is told %+v", old)
			}
			return nil
		})
		testkit.OK(t, err)
		if got.Hash() != sim.Hash() || got.Tick() != 4 || got.Present(2) || !reflect.DeepEqual(got.Match(), sim.Match()) {
			t.Errorf("format %d: the match has changed", format)
		}
		if w := got.State(); string(w.Stage) != "cave!" || w.Visits != 9 || !bytes.Equal(saved, before) {
			t.Errorf("format %d: the const data is %q and the scratch field is %d", format, w.Stage, w.Visits)
		}
		if format == 2 && !bytes.Equal(testkit.Must(got.MarshalBinary()), savedWith(got, "ann", "", "cy")) {
			t.Error("the holders are lost")
		}
		got.Step(nil)
		if events := kernel.Events[kernel.Tick](got); len(events) != 1 || events[0].Value != 4 {
			t.Errorf("format %d: the next tick shows %v", format, events)
		}
	}
}

func TestMigrateKeepsTheEndOfAMatch(t *testing.T) {
	g := game(func(_ *int, f *kernel.Frame[uint8]) { f.End() })
	sim := start(t, g, kernel.Match{Seats: 1})
	sim.Step(nil)
	if !testkit.Must(kernel.Migrate(release[int8]("2", nil), testkit.Must(sim.MarshalBinary()), nil)).Ended() {
		t.Error("the match goes on")
	}
}

func TestNewFieldsComeFromInitUnlessElementsComeAndGo(t *testing.T) {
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
	}, nil)
	plain := after{HP: -5, Name: "ann"}
	with := func(mana int32) after { return after{mana, -5, []string{"new"}, "ann"} }
	wantState(t, got, newState{
		secret: 200, Weather: "rain", ByName: map[string]after{"a": plain}, Crowd: []after{plain}, Pet: new(with(5)), Fresh: &plain,
		Party: [3]after{with(7), {Mana: 8, Tags: []string{"new"}}, initial(9)}, Hero: with(10),
	})
}

func wantNumber[From, To comparable](t *testing.T, from From, want To) {
	t.Helper()
	wantState(t, migrated[To](t, saveOfValue(from), nil, nil), want)
}

func wantMisfit[To, From any](t *testing.T, from From, shown string) {
	t.Helper()
	testkit.WantError(t, migrationError[To](saveOfValue(from), nil), "does not fit", shown)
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
	}, nil)
	wantState(t, &[]any{got.Grows, got.Short, got.Shrinks, got.Long, got.ToSlice, got.Pages, len(got.Marks)},
		[]any{[4]int8{1, 2, 3, 24}, [4]int8{7, 32, 33, 34}, [2]int16{4, -5}, [2]int16{8, 9}, []int8{6, 0, 0}, []int8{0, 10}, 5})
	wantState(t, &[]int{got.ToPages.Len(), int(got.ToPages.At(2999)), got.WiderPages.Len(), int(got.WiderPages.At(1500))}, []int{3000, -1, 2000, -11})

	wantMisfit[[2]int8](t, [4]int8{1, 2, 0, 4}, "length 4 that is not zero from [2] on")
	wantState(t, migrated(t, saveOfValue([]string{"a", "b", "c"}), nil, dropping[[2]string]("")), [2]string{"a", "b"})
}

func TestMapKeysAreConvertedAndSortedAgain(t *testing.T) {
	type oldKey struct{ X, Y, Layer int8 }
	type newKey struct{ Y, X int16 }
	cells := map[oldKey]string{{1, 2, 0}: "a", {2, 1, 0}: "b", {-1, 0, 0}: "c"}
	want := map[newKey]string{{2, 1}: "a", {1, 2}: "b", {0, -1}: "c"}
	dropsLayer := dropping[map[newKey]string]("[key].Layer")
	wantState(t, migrated(t, saveOfValue(cells), nil, dropsLayer), want)

	cells[oldKey{1, 2, 1}] = "d"
	testkit.WantError(t, migrationError(saveOfValue(cells), dropsLayer), "a second entry for the key {Y: 2, X: 1}")
	wantState(t, migrated(t, saveOfValue(cells), nil, dropping[map[newKey]string]("")), want)

	set := saveOfValue(map[int32]struct{}{0: {}, 5: {}, 300: {}})
	testkit.WantError(t, migrationError[map[uint8]struct{ N int }](set, nil), "[key] (int32) does not fit uint8", "300")
	wantState(t, migrated(t, set, nil, dropping[map[uint8]struct{ N int }]("[key]")), map[uint8]struct{ N int }{0: {}, 5: {}})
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
	got := migrated[kernel.Table[after]](t, saved, nil, nil)
	wantState(t, got.Get(reused), after{Target: ids[5], Slots: []int8{1, 2}})
	wantState(t, got.Get(ids[2]), after{Slots: []int8{0, 0}})
	wantState(t, &got.Items[4], after{})
	if got.Get(ids[1]) != nil || got.Len() != 3 {
		t.Errorf("there are %d entities, or an outdated ID finds one", got.Len())
	}

	names := migrated(t, saved, nil, dropping[kernel.Table[string]]("Items"))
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
	err := migrationError[after](saved, nil)
	if err == nil || strings.Count(err.Error(), "has no place") != 1 {
		t.Errorf("the lost field is not named once: %v", err)
	}
	wantState(t, migrated(t, saved, nil, dropping[after]("Old")),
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
	got := migrated(t, saveOfValue(old), func(s *after) { s.Dice = kernel.NewRand(9) }, nil)
	past, _, _, ok := got.Past.At(40, 0)
	if got.Dice.Uint64() != old.Dice.Uint64() || got.Loot.Uint64() != old.Loot.Uint64() || past != -7 || !ok {
		t.Errorf("the state is %+v", got)
	}
}

// stamp saves itself as two bytes, of which the first is never zero.
type stamp struct{ value byte }

func (s *stamp) AppendState(b []byte) []byte { return append(b, 'v', s.value) }

func (s *stamp) LoadState(b []byte) error {
	if len(b) != 2 || b[0] != 'v' {
		return errors.New("that is no stamp")
	}
	s.value = b[1]
	return nil
}

// purse saves itself as plain data, whose Limit is never zero.
type purse struct {
	_     kernel.SavedAs[purseData]
	spent int32
}

type purseData struct{ Coins, Limit int32 }

func (p *purse) ExportState(to *purseData) { *to = purseData{Coins: 100 - p.spent, Limit: 100} }

func (p *purse) ImportState(from *purseData) error {
	if from.Limit != 100 {
		return errors.New("that is no purse")
	}
	p.spent = 100 - from.Coins
	return nil
}

func TestTypesThatSaveThemselvesMigrate(t *testing.T) {
	type oldState struct {
		Stamp stamp
		Purse struct{ Coins int8 }
		Rows  []struct{ N int8 }
	}
	type row struct {
		N     int8
		Stamp stamp
		Purse purse
	}
	type newState struct {
		Rows         []row
		Stamp, Added stamp
		Purse        purse
	}
	saved := saveOf(func(s *oldState) { s.Stamp.value, s.Purse.Coins, s.Rows = 1, 60, []struct{ N int8 }{{2}} })
	got := migrated(t, saved, func(s *newState) { s.Added.value = 3 }, nil)
	wantState(t, got, newState{Rows: []row{{N: 2}}, Stamp: stamp{1}, Added: stamp{3}, Purse: purse{spent: 40}})
}

func TestRefusedBytesAreReadUnderANewFieldName(t *testing.T) {
	saved := saveOfValue(struct{ Mark cells }{cells{[]byte{7}}})
	testkit.WantError(t, migrationError[struct{ Mark stamp }](saved, nil), "Mark", "that is no stamp", "rename its field")

	type renamed struct{ Stamp stamp }
	wantState(t, migrated(t, saved, nil, func(s *renamed, old *kernel.Old) error {
		var was struct{ Mark []byte }
		err := old.Read(&was)
		if err == nil {
			s.Stamp.value = was.Mark[0]
		}
		return err
	}), renamed{stamp{7}})
}

func TestMigrateNamesWhatItRefuses(t *testing.T) {
	saved := saveOfValue(int8(1))
	g := release[int8]("2", nil)
	g.Name = "chess"
	_, err := kernel.Migrate(g, saved, nil)
	testkit.WantError(t, err, `"test"`, `"chess"`)

	g = release[int8]("2", nil)
	g.MaxSeats = 1
	_, err = kernel.Migrate(g, saved, nil)
	testkit.WantError(t, err, "has 2 seats", "at most 1", "Game.MaxSeats")

	_, err = kernel.Migrate(release("2", func(*int8) { panic("no such stage") }), saved, nil)
	testkit.WantError(t, err, "no such stage")

	planted := errors.New("planted")
	if err := migrationError(saved, func(*int8, *kernel.Old) error { return planted }); !errors.Is(err, planted) {
		t.Errorf("the error of fix became %v", err)
	}
	testkit.WantError(t, migrationError(saved, func(*int8, *kernel.Old) error { panic("oops") }), "fix panicked: oops")

	type link struct{ Next *link }
	type tuned struct {
		Speed int `isotick:"const"`
		Self  *link
	}
	empty := saveOfValue(struct{}{})
	testkit.WantError(t, migrationError(empty, func(s *tuned, _ *kernel.Old) error { s.Speed++; return nil }), "const data", "Init")
	testkit.WantError(t, migrationError(empty, func(s *tuned, _ *kernel.Old) error {
		s.Self = new(link)
		s.Self.Next = s.Self
		return nil
	}), "cycle")
}

func TestFormatOneMigratesByWayOfItsOwnTypes(t *testing.T) {
	first := release("1", func(s *int8) { *s = -3 })
	saved := bare(start(t, first, kernel.Match{Seats: 1}))
	testkit.WantError(t, migrationError[int16](saved, nil), "format 1", "old state type")

	described := testkit.Must(testkit.Must(kernel.Migrate(first, saved, nil)).MarshalBinary())
	wantState(t, migrated[int16](t, described, nil, nil), -3)
}
