package migrate_test

import (
	"encoding/binary"
	"testing"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// forged returns a saved value of a type that no game need have.
func forged(data []byte, shapes ...shape.Shape) savedValue {
	return savedValue{testkit.Must(shape.BuildUnmerged(shapes)), data}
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
	nothings := forged(binary.AppendUvarint(nil, 1<<27), shape.Shape{Kind: shape.Slice, Parts: []int{1}}, shape.Shape{Kind: shape.Struct})
	type small struct{ N int8 }
	type huge struct {
		N    int8
		Room [1 << 20]byte
	}
	smalls := saveOfValue(make([]small, 1000))

	allocated := testkit.Allocated(func() {
		testkit.WantError(t, migrationError[tree](forged([]byte{0, 0}, doubling...)), "more than 65536 fields")
		testkit.WantError(t, migrationError[[]small](nothings), "does not fit")
		testkit.WantError(t, migrationError[[]huge](smalls), "limit of 256 MiB")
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
	for link := migrated[after](t, saveOfValue(head), nil); link != nil; link = link.Next {
		sum += int(link.N)
	}
	if sum != shape.MaxDepth {
		t.Errorf("%d links are left", sum)
	}
}
