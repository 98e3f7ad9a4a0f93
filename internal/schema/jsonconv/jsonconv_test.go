package jsonconv

import (
	"bytes"
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/testing/testkit"
)

type order struct {
	Aim    fixed.Vec2
	Keys   [2]bool
	Target uint64
	Say    []string
	Build  map[int8]*int16
}

var orders = testkit.Must(schema.For[order]())

func TestAValueComesBackFromItsJSON(t *testing.T) {
	data := orders.Append(nil, &order{
		Aim:    fixed.Vec2{X: -fixed.Half},
		Keys:   [2]bool{true, false},
		Target: 1 << 60,
		Say:    []string{"é;", "\xff"},
		Build:  map[int8]*int16{1: nil, 2: new(int16(-3))},
	})
	const want = `{"Aim":{"X":-0.5,"Y":0},"Keys":[true,false],"Target":"1152921504606846976",` +
		`"Say":["\u00e9\u003b",[255]],"Build":[[1,null],[2,-3]]}`
	root := Root(orders.Description().Graph)
	got, rest, err := root.AppendJSON(nil, data)
	testkit.OK(t, err)
	if string(got) != want || len(rest) > 0 {
		t.Fatalf("got %s, with %d bytes left", got, len(rest))
	}
	if back := testkit.Must(root.AppendEncoding(nil, got)); !bytes.Equal(back, data) {
		t.Errorf("got %v, want %v", back, data)
	}
}

func TestBadJSONIsRefusedWithItsPath(t *testing.T) {
	root := Root(orders.Description().Graph)
	for source, want := range map[string]string{
		`{"Keys":[true]}`:         "Keys: it has 1 elements, and needs 2",
		`{"keys":[true,2]}`:       `Keys[1]: "2" is neither true nor false`,
		`{"Target":-1}`:           "from 0 to 18446744073709551615",
		`{"Target":[1]}`:          "Target: this is not a uint64",
		`{"Build":[[200,1]]}`:     "from -128 to 127",
		`{"Build":[[1,1],[1,2]]}`: "Build: the key 1 comes twice",
		`{"Jump":true}`:           `there is no field "Jump"`,
		`{} {}`:                   "more text follows",
	} {
		_, err := root.AppendEncoding(nil, []byte(source))
		testkit.WantError(t, err, want)
	}
}

func TestFieldsSplitsStructsAndArrays(t *testing.T) {
	var got []string
	for _, f := range Fields(orders.Description().Graph) {
		got = append(got, f.Path)
	}
	want := []string{".Aim.X", ".Aim.Y", ".Keys[0]", ".Keys[1]", ".Target", ".Say", ".Build"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
