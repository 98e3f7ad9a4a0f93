package schema

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestDiffNamesEachField(t *testing.T) {
	type world struct {
		Tick   int
		Grid   [40]unit
		Units  []unit
		Squads []squad
		ByName map[string][]int8
		Seen   map[vec]struct{}
		Tree   *tree
		Blobs  []blob
	}
	typ := typeOf[world](t)
	a := world{
		Tick: -1, Units: []unit{{}, {Pos: vec{1, 2}}}, Squads: []squad{{Name: "a\n"}},
		ByName: map[string][]int8{"a": {1}, "b": {2}, "d": nil}, Blobs: []blob{{[]byte{1}}},
	}
	b := world{
		Units: []unit{{}, {Pos: vec{3, 2}}}, Squads: []squad{{Path: []vec{{4, 5}}}},
		ByName: map[string][]int8{"b": {-3}, "c": {4}, "d": nil}, Seen: map[vec]struct{}{{1, 2}: {}},
		Tree: &tree{Value: 7}, Blobs: []blob{{[]byte{2}}},
	}
	b.Grid[39].Alive = true
	want := []Difference{
		{"Tick", "-1", "0"},
		{"Grid[39].Alive", "false", "true"},
		{"Units[1].Pos.X", "1", "3"},
		{"Squads[0].Name", `"a\n"`, `""`},
		{"Squads[0].Path", "length 0", "length 1"},
		{"Squads[0].Path[0]", Absent, "{X: 4, Y: 5}"},
		{`ByName["a"]`, "{1}", Absent},
		{`ByName["b"][0]`, "2", "-3"},
		{`ByName["c"]`, Absent, "{4}"},
		{"Seen[{X: 1, Y: 2}]", Absent, "{}"},
		{"Tree", "nil", "&{Value: 7, Children: {}, Next: nil}"},
		{"Blobs[0]", "<01>", "<02>"},
	}
	d, err := ParseDescription(typ.Description().Append(nil))
	testkit.OK(t, err)
	for limit := 1; limit <= len(want)+1; limit++ {
		got, err := Diff(d, typ.Append(nil, &a), typ.Append(nil, &b), limit)
		if err != nil || !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Fatalf("limit %d: got %q, %v", limit, got, err)
		}
	}
	_, err = Diff(d, typ.Append(nil, &a), []byte{1}, 0)
	testkit.WantError(t, err, "second value", "ends too soon")
}

func TestWalkVisitsLeavesInOrder(t *testing.T) {
	typ := typeOf[map[uint8]squad](t)
	var got []Leaf
	err := typ.Description().Walk(typ.Append(nil, &map[uint8]squad{3: {Path: []vec{{1, 2}}}}), func(l Leaf) bool {
		got = append(got, l)
		return true
	})
	want := []Leaf{
		{"[3].Name", shape.String, `""`}, {"[3].Path[0].X", shape.Int32, "1"}, {"[3].Path[0].Y", shape.Int32, "2"},
		{"[3].Lead", shape.Pointer, "nil"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDescriptionIgnoresGoTypes(t *testing.T) {
	type point struct{ X, Y int32 }
	type list struct {
		A, B vec
		N    int
		Next *list
	}
	type unrolled struct {
		A     vec
		B     point
		Cache []float64 `isotick:"-"`
		N     int64
		Next  *list
	}
	a, b := typeOf[list](t).Description(), typeOf[unrolled](t).Description()
	if a.Hash() != b.Hash() || a.Mismatch(b) != "" {
		t.Errorf("the descriptions differ: %s", a.Mismatch(b))
	}
}

func TestMismatchNamesTheFirstDifference(t *testing.T) {
	here := typeOf[holder[[][2]vec]](t).Description()
	for want, there := range map[string]*Description{
		"the value is a struct here and an int8 there":  typeOf[int8](t).Description(),
		"F[] has 2 elements here and 3 there":           typeOf[holder[[][3]vec]](t).Description(),
		"F[][].X is an int32 here and a uint32 there":   typeOf[holder[[][2]struct{ X, Y uint32 }]](t).Description(),
		"F[][].Y exists here and not there":             typeOf[holder[[][2]struct{ X int32 }]](t).Description(),
		"F[][].W exists there and not here":             typeOf[holder[[][2]struct{ X, W, Y int32 }]](t).Description(),
		"F[][] has X before Y here, and after it there": typeOf[holder[[][2]struct{ Y, X int32 }]](t).Description(),
	} {
		if got := here.Mismatch(there); got != want || here.Hash() == there.Hash() {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzDiff(f *testing.F) {
	typ := typeOf[map[string]squad](f)
	trees := typeOf[tree](f)
	f.Add(typ.Description().Append(nil), typ.Append(nil, &map[string]squad{"a": {Lead: &unit{}}}), []byte{0})
	f.Add(trees.Description().Append(nil), trees.Append(nil, &tree{Next: &tree{}}), trees.Append(nil, &tree{}))
	f.Add([]byte{3, byte(shape.Slice), 1, byte(shape.Array), 0xff, 0xff, 0xff, 0x7f, 2, byte(shape.Struct), 0}, []byte{9}, []byte{0})
	f.Fuzz(func(t *testing.T, description, a, b []byte) {
		d, err := ParseDescription(description)
		if err != nil {
			return
		}
		if (d.Mismatch(trees.Description()) == "") != (d.Hash() == trees.Description().Hash()) {
			t.Fatal("Mismatch and Hash disagree")
		}
		walkErr := d.Walk(a, func(Leaf) bool { return true })
		found, err := Diff(d, a, b, 20)
		if err == nil && (walkErr != nil || (len(found) == 0) != bytes.Equal(a, b)) {
			t.Fatalf("found %q; Walk gives %v", found, walkErr)
		}
	})
}

func TestLongValuesAreShownWhereTheyDiffer(t *testing.T) {
	type state struct {
		Text string
		Blob blob
	}
	typ := typeOf[state](t)
	hashes := regexp.MustCompile(`, hash [0-9a-f]{16}`)
	text := strings.Repeat("a", 300)
	zeros := strings.Repeat("00", 8)
	saved := func(at int) blob {
		b := blob{make([]byte, 204)}
		b.data[at] = 1
		return b
	}
	for _, c := range []struct {
		a, b state
		want [2]string
	}{
		{state{Text: text + "é"}, state{Text: text + "è" + text}, [2]string{
			`…"` + text[:20] + `"|"é" (302 bytes, | at offset 300)`,
			`…"` + text[:20] + `"|"è` + text[:18] + `"… (602 bytes, | at offset 300)`,
		}},
		{state{Text: "aa"}, state{Text: text}, [2]string{
			`"aa"|"" (2 bytes, | at offset 2)`, `"aa"|"` + text[:20] + `"… (300 bytes, | at offset 2)`,
		}},
		{state{Blob: saved(100)}, state{Blob: saved(203)}, [2]string{
			"<…" + zeros + "|01" + zeros[2:] + "…> (204 bytes, | at offset 100)",
			"<…" + zeros + "|" + zeros + "…> (204 bytes, | at offset 100)",
		}},
	} {
		found := testkit.Must(Diff(typ.Description(), typ.Append(nil, &c.a), typ.Append(nil, &c.b), 0))
		got := [2]string{hashes.ReplaceAllString(found[0].A, ""), hashes.ReplaceAllString(found[0].B, "")}
		if got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestLongKeysHaveDistinctPaths(t *testing.T) {
	typ := typeOf[map[[100]byte]bool](t)
	twoKeys := typ.Append(nil, &map[[100]byte]bool{{99: 1}: true, {99: 2}: true})
	found := testkit.Must(Diff(typ.Description(), []byte{0}, twoKeys, 0))
	if len(found) != 2 || found[0].Path == found[1].Path {
		t.Errorf("got %q", found)
	}
}
