package kernel_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// forged returns a snapshot with any description and state, whose hashes are sound.
func forged(description, state []byte) []byte {
	h, _, _ := snapshot.Parse(saveOfValue(0))
	h.Types.State, h.StateSchema = description, xxhash.Sum64(description)
	return snapshot.Seal(append(h.Append(nil), state...), 0)
}

func describing(shapes ...shape.Shape) []byte {
	return testkit.Must(shape.BuildUnmerged(shapes)).Append(nil)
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

func TestSmallSaveCannotAskForMuchMemoryOrWork(t *testing.T) {
	type tree struct{ Left, Right *tree }
	// Each level has two ways to the next, so the description has 2^60 paths.
	var doubling []shape.Shape
	for level := range 60 {
		node := shape.Shape{Kind: shape.Struct, Names: []string{"Left", "Right"}, Parts: []int{2*level + 1, 2*level + 1}}
		doubling = append(doubling, node, shape.Shape{Kind: shape.Pointer, Parts: []int{2*level + 2}})
	}
	doubling = append(doubling, shape.Shape{Kind: shape.Bool})
	nothings := forged(describing(shape.Shape{Kind: shape.Slice, Parts: []int{1}}, shape.Shape{Kind: shape.Struct}), binary.AppendUvarint(nil, 1<<27))
	type small struct{ N int8 }
	type huge struct {
		N    int8
		Room [1 << 20]byte
	}
	smalls := saveOfValue(make([]small, 1000))

	allocated := testkit.Allocated(func() {
		testkit.WantError(t, migrationError[tree](forged(describing(doubling...), []byte{0, 0}), nil), "more than 65536 fields")
		testkit.WantError(t, migrationError[[]small](nothings, nil), "does not fit")
		testkit.WantError(t, migrationError[[]huge](smalls, nil), "limit of 256 MiB")
	})
	if allocated > 64<<20 {
		t.Errorf("refusing them took %d MiB", allocated>>20)
	}
}

func TestLongestListMigrates(t *testing.T) {
	type before struct {
		Next *before
		N    int8
	}
	type after struct {
		N    int16
		Next *after
	}
	var head before
	for range shape.MaxDepth {
		head = before{Next: new(head), N: 1}
	}
	sum := 0
	for link := migrated[after](t, saveOfValue(head), nil, nil); link != nil; link = link.Next {
		sum += int(link.N)
	}
	if sum != shape.MaxDepth {
		t.Errorf("%d links are left", sum)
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
