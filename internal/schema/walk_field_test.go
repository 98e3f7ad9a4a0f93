package schema

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

type campaign struct {
	Squad  squad
	Squads []squad
	Grid   [2][2]unit
	Named  map[string]squad
	Seen   map[vec]struct{}
	Saved  blob
	Tree   tree
	Turn   int
}

func encodedCampaign(t *testing.T) (*Description, []byte) {
	full := squad{Name: "a", Path: []vec{{1, 2}, {3, 4}}, Lead: &unit{Alive: true}}
	value := campaign{
		Squad: full, Squads: []squad{{}, full, {Name: "c"}}, Grid: [2][2]unit{1: {1: {Pos: vec{5, 6}}}},
		Named: map[string]squad{"x": full, `x"].y`: {}, "": full}, Seen: map[vec]struct{}{{1, 2}: {}, {3, 4}: {}},
		Saved: blob{[]byte{9}}, Tree: tree{Children: []tree{{Next: &tree{Value: 7}}}}, Turn: 8,
	}
	typ := typeOf[campaign](t)
	return typ.Description(), typ.Append(nil, &value)
}

func leavesAt(d *Description, data []byte, path string) (leaves []Leaf, err error) {
	err = d.WalkField(data, path, func(l Leaf) bool {
		leaves = append(leaves, l)
		return true
	})
	return leaves, err
}

func TestWalkFieldVisitsWhatWalkDoesBeneathAnyPath(t *testing.T) {
	d, data := encodedCampaign(t)
	all := testkit.Must(leavesAt(d, data, ""))
	for _, leaf := range all {
		for end := 1; end <= len(leaf.Path); end++ {
			path := leaf.Path[:end]
			insideKey := strings.HasSuffix(path, `\"]`)
			want := slices.DeleteFunc(slices.Clone(all), func(l Leaf) bool {
				within := l.Path == path || strings.HasPrefix(l.Path, path+".") || strings.HasPrefix(l.Path, path+"[")
				return !within || insideKey
			})
			got, err := leavesAt(d, data, path)
			if _, missing := errors.AsType[NoFieldError](err); !slices.Equal(got, want) || missing != (len(want) == 0) {
				t.Fatalf("%s gives %v and %v, want %v", path, got, err, want)
			}
		}
	}
}

func TestWalkFieldSaysWhereAPathGoesAstray(t *testing.T) {
	d, data := encodedCampaign(t)
	for path, want := range map[string]string{
		"Squad.Nome":           "Squad has the fields Name, Path, Lead",
		"Squads[3]":            "Squads has length 3",
		"Squads[-1]":           "Squads has length 3",
		"Squads[0].Lead.Alive": "Squads[0].Lead is nil",
		`Named["q"]`:           "Named is a map of length 3 without that key",
		"Turn.X":               "Turn is an int64",
	} {
		_, err := leavesAt(d, data, path)
		testkit.WantError(t, err, want)
	}
}

// A boolean that is neither 0 nor 1 fails any walk that looks at it.
func TestWalkFieldLooksAtThatFieldOnly(t *testing.T) {
	type world struct {
		Fog   [1000]bool
		Rows  [][]bool
		Units []unit
		Turn  uint8
	}
	typ := typeOf[world](t)
	value := world{Rows: [][]bool{{true}}, Units: []unit{{Alive: true}, {Alive: true}, {}}, Turn: 7}
	value.Fog[500] = true
	data := typ.Append(nil, &value)
	for _, at := range []int{500, 1002, 1012, 1021} {
		data[at]++
	}
	for path, want := range map[string]string{"Turn": "7", "Fog[501]": "false", "Units[2].Alive": "false"} {
		if got, err := leavesAt(typ.Description(), data, path); err != nil || len(got) != 1 || got[0].Text != want {
			t.Errorf("%s gives %v and %v", path, got, err)
		}
	}
	for _, path := range []string{"Fog", "Rows", "Units[1]"} {
		_, err := leavesAt(typ.Description(), data, path)
		testkit.WantError(t, err, "neither 0 nor 1")
	}
}

func TestWalkFieldRefusesDataThatIsCut(t *testing.T) {
	d, data := encodedCampaign(t)
	for size := range len(data) {
		_, err := leavesAt(d, data[:size], "Turn")
		testkit.WantError(t, err, "does not fit")
	}
}
