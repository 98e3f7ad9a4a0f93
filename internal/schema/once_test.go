package schema

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

type trigger struct {
	Aim  int16
	fire bool `isotick:"once"`
	say  string
}

type everyOnce struct {
	Held    [3]int8
	Slice   []uint8
	Map     map[int8]int8
	Pointer *int32
	Whole   struct{ X, Y int8 } `isotick:"once"`
	Row     [2]uint16           `isotick:"once"`
	hands   [2][2]struct{ trigger }
	Scratch []int `isotick:"-"`
}

func TestClearZeroesEveryOnceValueAndNothingElse(t *testing.T) {
	given := everyOnce{
		Held: [3]int8{1, 2, 3}, Slice: []uint8{4}, Map: map[int8]int8{5: 6}, Pointer: new(int32(7)),
		Whole: struct{ X, Y int8 }{8, 9}, Row: [2]uint16{10, 11}, Scratch: []int{12},
	}
	want := everyOnce{Held: given.Held, Scratch: given.Scratch}
	for i := range 4 {
		given.hands[i/2][i%2].trigger = trigger{Aim: int16(i + 1), fire: true, say: "go"}
		want.hands[i/2][i%2].Aim = int16(i + 1)
	}
	once := testkit.Must(For[everyOnce]()).Once()
	cleared := given
	once.Clear(&cleared)
	if !once.Any() || !reflect.DeepEqual(cleared, want) {
		t.Errorf("got %+v, want %+v", cleared, want)
	}
	if given.Slice[0] != 4 || given.Map[5] != 6 || *given.Pointer != 7 {
		t.Errorf("Clear wrote through a shallow copy: %+v", given)
	}
}

func TestInputThatIsASliceIsOneOnceValue(t *testing.T) {
	once := testkit.Must(For[[]trigger]()).Once()
	input := []trigger{{Aim: 1}}
	once.Clear(&input)
	if input != nil {
		t.Errorf("%v is left", input)
	}
}

func TestOnceTagChangesNoSchemaHashOrEncoding(t *testing.T) {
	type untagged struct{ Jump, Fire bool }
	type jumps struct {
		Jump bool `isotick:"once"`
		Fire bool
	}
	type fires struct {
		Jump bool
		Fire bool `isotick:"once"`
	}
	before, after := testkit.Must(For[untagged]()), testkit.Must(For[fires]())
	a, b := untagged{Fire: true}, fires{Fire: true}
	if before.Description().Hash() != after.Description().Hash() || before.Description().Mismatch(after.Description()) != "" {
		t.Error("the schemas differ")
	}
	if before.Hash(&a) != after.Hash(&b) || !bytes.Equal(before.Append(nil, &a), after.Append(nil, &b)) {
		t.Error("the hashes or the encodings differ")
	}
	none, first, second := before.Once(), testkit.Must(For[jumps]()).Once(), after.Once()
	if none.Any() || none.Digest() == second.Digest() || first.Digest() == second.Digest() {
		t.Error("the handshake could not tell where the tag is")
	}
}
