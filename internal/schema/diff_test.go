package schema

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testkit"
)

func TestDiffNamesEachField(t *testing.T) {
	plan := planOf[world](t)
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
	d, err := ParseDescription(plan.Description().Append(nil))
	testkit.OK(t, err)
	for limit := 1; limit <= len(want)+1; limit++ {
		got, err := Diff(d, plan.Append(nil, &a), plan.Append(nil, &b), limit)
		if err != nil || !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Fatalf("limit %d: got %q, %v", limit, got, err)
		}
	}
	_, err = Diff(d, plan.Append(nil, &a), []byte{1}, 0)
	testkit.WantError(t, err, "second value", "ends too soon")
}

func TestWalk(t *testing.T) {
	plan := planOf[map[uint8]squad](t)
	var got []Leaf
	err := plan.Description().Walk(plan.Append(nil, &map[uint8]squad{3: {Path: []vec{{1, 2}}}}), func(l Leaf) bool {
		got = append(got, l)
		return true
	})
	want := []Leaf{
		{"[3].Name", String, `""`}, {"[3].Path[0].X", Int32, "1"}, {"[3].Path[0].Y", Int32, "2"},
		{"[3].Lead", Pointer, "nil"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFixedPointIsTheShortestDecimal(t *testing.T) {
	for want, got := range map[string]string{
		"0": fixedText(0, 32), "-1.5": fixedText(-3<<31, 32), "0.1": fixedText(429496730, 32),
		"0.0000000002": fixedText(1, 32), "3.1415926537": fixedText(13493037705, 32),
		"-2147483648": fixedText(math.MinInt64, 32), "0.3": fixedText(19661, 16), "0.99998": fixedText(65535, 16),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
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
	a, b := planOf[list](t).Description(), planOf[unrolled](t).Description()
	if a.Hash() != b.Hash() || a.Mismatch(b) != "" {
		t.Errorf("the descriptions differ: %s", a.Mismatch(b))
	}
}

func TestMismatch(t *testing.T) {
	here := planOf[holder[[][2]vec]](t).Description()
	for want, there := range map[string]*Description{
		"the value is a struct here and an int8 there":  planOf[int8](t).Description(),
		"F[] has 2 elements here and 3 there":           planOf[holder[[][3]vec]](t).Description(),
		"F[][].X is an int32 here and a uint32 there":   planOf[holder[[][2]struct{ X, Y uint32 }]](t).Description(),
		"F[][].Y exists here and not there":             planOf[holder[[][2]struct{ X int32 }]](t).Description(),
		"F[][].W exists there and not here":             planOf[holder[[][2]struct{ X, W, Y int32 }]](t).Description(),
		"F[][] has X before Y here, and after it there": planOf[holder[[][2]struct{ Y, X int32 }]](t).Description(),
	} {
		if got := here.Mismatch(there); got != want || here.Hash() == there.Hash() {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestParseDescriptionRefuses(t *testing.T) {
	for want, data := range map[string][]byte{
		"empty":              {0},
		"kind 99 is unknown": {1, 99},
		"nested":             {1, byte(Array), 1, 0},
		"limit":              {1, byte(Slice), 1},
		"field's name":       {2, byte(Struct), 1, 1, 0x1b, 1, byte(Bool)},
		"key":                {1, byte(Map), 0, 0},
		"256 MiB":            {2, byte(Array), 0xff, 0xff, 0xff, 0x7f, 1, byte(Q32)},
	} {
		_, err := ParseDescription(data)
		testkit.WantError(t, err, want)
	}
}

func FuzzDiff(f *testing.F) {
	plan, trees := planOf[map[string]squad](f), planOf[tree](f)
	f.Add(plan.Description().Append(nil), plan.Append(nil, &map[string]squad{"a": {Lead: &unit{}}}), []byte{0})
	f.Add(trees.Description().Append(nil), trees.Append(nil, &tree{Next: &tree{}}), trees.Append(nil, &tree{}))
	f.Add([]byte{3, byte(Slice), 1, byte(Array), 0xff, 0xff, 0xff, 0x7f, 2, byte(Struct), 0}, []byte{9}, []byte{0})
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
	plan, hashes := planOf[state](t), regexp.MustCompile(`, hash [0-9a-f]{16}`)
	text, zeros := strings.Repeat("a", 300), strings.Repeat("00", 8)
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
		found := testkit.Must(Diff(plan.Description(), plan.Append(nil, &c.a), plan.Append(nil, &c.b), 0))
		if got := [2]string{hashes.ReplaceAllString(found[0].A, ""), hashes.ReplaceAllString(found[0].B, "")}; got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestLongKeysHaveDistinctPaths(t *testing.T) {
	plan := planOf[map[[100]byte]bool](t)
	found := testkit.Must(Diff(plan.Description(), []byte{0}, plan.Append(nil, &map[[100]byte]bool{{99: 1}: true, {99: 2}: true}), 0))
	if len(found) != 2 || found[0].Path == found[1].Path {
		t.Errorf("got %q", found)
	}
}
