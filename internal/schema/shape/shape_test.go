package shape

import (
	"bytes"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestParseRefuses(t *testing.T) {
	for want, data := range map[string][]byte{
		"empty":              {0},
		"kind 99 is unknown": {1, 99},
		"nested":             {1, byte(Array), 1, 0},
		"limit":              {1, byte(Slice), 1},
		"field's name":       {2, byte(Struct), 1, 1, 0x1b, 1, byte(Bool)},
		"key":                {1, byte(Map), 0, 0},
		"256 MiB":            {2, byte(Array), 0xff, 0xff, 0xff, 0x7f, 1, byte(Q32)},
	} {
		_, err := Parse(data)
		testkit.WantError(t, err, want)
	}
}

func TestBuildMergesShapesThatNoEncodingTellsApart(t *testing.T) {
	unrolled := testkit.Must(Build([]Shape{
		{Kind: Struct, Names: []string{"A", "B"}, Parts: []int{3, 1}},
		{Kind: Slice, Parts: []int{2}},
		{Kind: Slice, Parts: []int{1}},
		{Kind: Slice, Parts: []int{3}},
	}))
	want := []byte{2, byte(Struct), 2, 1, 'A', 1, 1, 'B', 1, byte(Slice), 1}
	if got := unrolled.Append(nil); !bytes.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCheckAcceptsOnlyTheOneEncoding(t *testing.T) {
	// map[uint8]*bool
	g := testkit.Must(Build([]Shape{
		{Kind: Map, Parts: []int{1, 2}}, {Kind: Uint8}, {Kind: Pointer, Parts: []int{3}}, {Kind: Bool},
	}))
	testkit.OK(t, g.Check([]byte{2, 4, 0, 5, 1, 1}))
	for want, data := range map[string][]byte{
		"out of order":         {2, 5, 0, 4, 0},
		"a boolean is neither": {1, 4, 1, 2},
		"a pointer is marked":  {1, 4, 2, 1, 1},
		"shortest form":        {0x81, 0, 4, 0},
		"larger than the data": {2, 4, 0},
		"left over":            {0, 0},
	} {
		testkit.WantError(t, g.Check(data), want)
	}
}
