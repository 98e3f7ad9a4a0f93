package schema

import "testing"

func TestCanRetain(t *testing.T) {
	type input struct {
		Pad  [2]uint8
		Path []vec
	}
	type twin input
	type scratchy struct {
		Last []input `isotick:"-"`
	}
	for i, retains := range []bool{
		CanRetain[scratchy, input](), CanRetain[*twin, input](), CanRetain[*[2]input, input](),
		CanRetain[[]byte, input](), CanRetain[holder[input], input](), CanRetain[*int32, input](),
		CanRetain[holder[any], input](), CanRetain[func(), input](), CanRetain[map[int]bool, holder[map[int]bool]](),
	} {
		if !retains {
			t.Errorf("type %d is said not to retain", i)
		}
	}
	if CanRetain[[4]unit, unit]() || CanRetain[[]uint64, input]() || CanRetain[map[int]vec, vec]() {
		t.Error("a state that holds inputs only by value is said to retain them")
	}
}
