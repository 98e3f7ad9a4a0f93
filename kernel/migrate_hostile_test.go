package kernel_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// forged returns a snapshot with any description and state, whose hashes are sound.
func forged(description, state []byte) []byte {
	h, _, _ := snapshot.Parse(saveOfValue(0))
	h.Types.State, h.StateSchema = description, xxhash.Sum64(description)
	return snapshot.Seal(append(h.Append(nil), state...), 0)
}

func TestEveryCutOfASaveIsRefused(t *testing.T) {
	saved := saveOfValue(oldSoldier{HP: 1, Bag: make([]struct{ Kind, Wear uint8 }, 2)})
	for end := range len(saved) - 8 {
		for _, cut := range [][]byte{saved[:end], snapshot.Seal(slices.Clone(saved[:end]), 0)} {
			if migrationError(cut, dropping[newSoldier]("")) == nil {
				t.Fatalf("a save that ends at byte %d was accepted", end)
			}
		}
	}
}

// FuzzMigrate varies the description and the state, and gives them sound hashes. Whatever migrates must be a state like any other.
func FuzzMigrate(f *testing.F) {
	type branch struct {
		HP   uint16
		Bag  []struct{ Kind int8 }
		Next *branch
	}
	type target struct {
		Map    kernel.Paged[struct{ Fog, Ore int16 }]
		Ranks  [2]uint8
		Units  kernel.Table[branch]
		Scores map[int16]stamp
		Boss   *struct{ Phase string }
		Purse  purse
	}
	type other struct {
		Scores map[int32]stamp
		Purse  purse
		Units  kernel.Table[struct{ Bag [2]struct{ Kind int64 } }]
	}
	second := saveOf(func(s *other) {
		s.Scores = map[int32]stamp{1: {2}, 1 << 20: {3}}
		s.Units.Reserve(1)
		s.Units.Add(s.Units.Items[0])
	})
	for _, saved := range [][]byte{campSave(), second, saveOf[target](nil)} {
		h, state, _ := snapshot.Parse(saved)
		f.Add(h.Types.State, state)
	}
	g := release[target]("2", nil)
	f.Fuzz(func(t *testing.T, description, state []byte) {
		sim, err := kernel.Migrate(g, forged(description, state), func(_ *target, old *kernel.Old) error {
			var was struct {
				Units kernel.Table[struct{ HP int64 }]
			}
			_ = old.Read(&was) // Most saves lack the field.
			old.Drop("Units.Bag")
			old.Drop("")
			return nil
		})
		if err != nil {
			// Migrate turns a panic into an error, and what it has converted must load unless the game's own types refuse it.
			refusedByGame := strings.Contains(err.Error(), "that is no ")
			if strings.Contains(err.Error(), "panicked") || strings.Contains(err.Error(), "cannot be decoded") && !refusedByGame {
				t.Fatal(err)
			}
			return
		}
		if testkit.Must(kernel.Load(g, testkit.Must(sim.MarshalBinary()))).Hash() != sim.Hash() {
			t.Error("the migrated state has another hash once it is saved and loaded")
		}
	})
}
