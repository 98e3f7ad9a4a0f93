package kernel_test

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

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
