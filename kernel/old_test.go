package kernel_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type oldSoldier struct {
	HP    int32
	Armor int8
	Bag   []struct{ Kind, Wear uint8 }
}

type oldCamp struct {
	Units kernel.Table[oldSoldier]
	Boss  *struct{ Name, Phase string }
	Speed int16
	Ranks []int8
	Map   kernel.Paged[struct{ Ore, Fog uint8 }]
}

type newSoldier struct {
	HP  int8
	Bag []struct{ Kind uint8 }
}

type newCamp struct {
	Units kernel.Table[newSoldier]
	Speed int16 `isotick:"const"`
	Ranks []string
	Map   kernel.Paged[struct{ Ore uint8 }]
}

func campSave() []byte {
	return saveOf(func(s *oldCamp) {
		for _, hp := range []int32{5, 300, 400} {
			s.Units.Add(oldSoldier{HP: hp, Armor: 2})
		}
		s.Boss, s.Speed, s.Ranks = &struct{ Name, Phase string }{"ogre", "angry"}, 3, []int8{1}
		s.Map.Resize(600)
		s.Map.Edit(599).Fog = 8
	})
}

var campLosses = []string{"Units.Items[].HP", "Units.Items[].Armor", "Units.Items[].Bag[].Wear", "Boss", "Speed", "Ranks", "Map[].Fog"}

// lostPaths returns the fields that an error of Migrate lists.
func lostPaths(err error) (paths []string) {
	if err == nil {
		return nil
	}
	for _, line := range strings.Split(err.Error(), "\n\t")[1:] {
		path, _, _ := strings.Cut(line, " ")
		paths = append(paths, path)
	}
	return paths
}

func TestErrorListsEveryLostFieldWithItsCause(t *testing.T) {
	err := migrationError(campSave(), dropping[newCamp]("Units.Armour"))
	const want = `kernel: migrating test from version "1" to "2" would lose saved data; in fix, take each field with Old.Read or give it up with Old.Drop:
	Units.Items[].HP (int32) does not fit int8: 2 saved values do not fit, and the first is 300
	Units.Items[].Armor (int8) has no place
	Units.Items[].Bag[].Wear (uint8) has no place
	Boss (*struct) has no place
	Speed (int16) has no place: it is now tagged ` + "`isotick:\"const\"`" + `
	Ranks ([]int8) does not fit []string
	Map[].Fog (uint8) has no place
	(fix drops "Units.Armour", which the snapshot does not have)`
	if err == nil || err.Error() != want {
		t.Errorf("the error is\n%v", err)
	}
}

func TestDropSettlesItsPathAndNoOther(t *testing.T) {
	saved := campSave()
	for written, settles := range map[string][]string{
		"Units.Items[].Armor": {"Units.Items[].Armor"},
		"Units[].Armor":       {"Units.Items[].Armor"},
		"Units.Bag.Wear":      {"Units.Items[].Bag[].Wear"},
		"Units":               campLosses[:3],
		"Map.Fog":             {"Map[].Fog"},
		"Ranks[]":             {"Ranks"},
		"Boss.Name":           nil,
		"":                    campLosses,
	} {
		var want []string
		for _, path := range campLosses {
			if !slices.Contains(settles, path) {
				want = append(want, path)
			}
		}
		if got := lostPaths(migrationError(saved, dropping[newCamp](written))); !slices.Equal(got, want) {
			t.Errorf("after a drop of %q the losses are %v", written, got)
		}
	}
}

func TestDroppedFieldsKeepWhatFitsAndOtherwiseWhatInitGave(t *testing.T) {
	got := migrated(t, campSave(), func(s *newCamp) { s.Speed, s.Ranks = 4, []string{"a", "b"} }, dropping[newCamp](campLosses...))
	wantState(t, &[]any{got.Speed, got.Ranks, got.Units.Items[0].HP, got.Units.Items[1].HP}, []any{int16(4), []string{"a", "b"}, int8(5), int8(0)})
}

func TestReadGivesOldFieldsAndSettlesThem(t *testing.T) {
	got := migrated(t, campSave(), nil, func(s *newCamp, old *kernel.Old) error {
		var was struct {
			Map   kernel.Paged[struct{ Fog int64 }]
			Units kernel.Table[struct{ Armor, HP int }]
			Boss  *struct{ Phase string }
		}
		var more struct {
			Boss  *struct{ Name string }
			Ranks [2]int
		}
		if err := errors.Join(old.Read(&was), old.Read(&more)); err != nil {
			return err
		}
		for id, u := range was.Units.All() {
			s.Units.Get(id).HP = int8(u.HP/10 + u.Armor)
		}
		s.Ranks = []string{more.Boss.Name, was.Boss.Phase, fmt.Sprint(more.Ranks)}
		s.Map.Edit(599).Ore = uint8(was.Map.At(599).Fog)
		old.Drop("Speed")
		old.Drop("Units.Bag")
		return nil
	})
	wantState(t, &[]any{got.Units.Items[2].HP, got.Ranks, got.Map.At(599).Ore}, []any{int8(42), []string{"ogre", "angry", "[1 0]"}, uint8(8)})
}

func TestFieldThatIsReadInPartIsStillLost(t *testing.T) {
	err := migrationError(campSave(), func(_ *newCamp, old *kernel.Old) error {
		return old.Read(new(struct{ Boss *struct{ Name string } }))
	})
	testkit.WantError(t, err, "Boss (*struct) has no place: fix neither reads nor drops Boss.Phase")
}

func TestFailedReadFillsAndSettlesNothing(t *testing.T) {
	err := migrationError(campSave(), func(_ *newCamp, old *kernel.Old) error {
		var was struct {
			Speed, Sped int16
			Units       struct{ Items []struct{ HP uint8 } }
		}
		testkit.WantError(t, old.Read(&was), "Sped is not in the snapshot", "Units.Items[].HP (int32) does not fit uint8", "Old.Has")
		if was.Speed != 0 {
			t.Error("a failed Read has filled a field")
		}
		testkit.WantError(t, old.Read(was), "pointer")
		testkit.WantError(t, old.Read(nil), "pointer")
		testkit.WantError(t, old.Read(new(struct{ Speed float64 })), "Speed is a float64")
		return nil
	})
	if got := lostPaths(err); !slices.Equal(got, campLosses) {
		t.Errorf("the losses are %v", got)
	}
	testkit.WantError(t, new(kernel.Old).Read(new(int)), "Migrate")
}

func TestHasFindsOnlySavedFields(t *testing.T) {
	migrated(t, campSave(), nil, func(_ *newCamp, old *kernel.Old) error {
		for path, want := range map[string]bool{
			"Boss.Phase": true, "Units.Bag[].Kind": true, "Map[]": true,
			"Unit": false, "Units.Mana": false, "Speed.X": false, "Units.Items[0].HP": false, "Ranks[][]": false,
		} {
			if old.Has(path) != want {
				t.Errorf("Has(%q) is %t", path, !want)
			}
		}
		old.Drop("")
		return nil
	})
}
