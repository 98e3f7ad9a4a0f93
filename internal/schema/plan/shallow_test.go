package plan

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
)

type shallow struct {
	Tick   int64
	A, B   []uint32
	Name   string
	Table  []uint32 `isotick:"const"`
	Cache  int      `isotick:"-"`
	Labels [40]string
	Marks  []struct{}
}

// numbers has few lengths, so that most copies find the same as the one before.
func numbers(r *rand.Rand) []uint32 {
	switch r.IntN(12) {
	case 0:
		return nil
	case 1:
		return []uint32{}
	case 2:
		return []uint32{r.Uint32()}
	}
	return []uint32{r.Uint32(), r.Uint32(), r.Uint32()}
}

func TestPlaceOfAShallowValueGetsAnEqualOneAndHarmsNothingElse(t *testing.T) {
	plan := planOf[shallow](t)
	if len(plan.shortcuts.slices) != 3 {
		t.Fatal("the type has no shortcut")
	}
	forSeeds(t, func(seed uint64) bool {
		r := rand.New(rand.NewPCG(seed, 3))
		table := []uint32{1, 2, 3}
		dst := &shallow{Cache: 7}
		place := plan.Place(dst)
		for tick := range int64(40) {
			src := &shallow{
				Tick: tick, A: numbers(r), B: numbers(r), Name: "abc"[r.IntN(3):],
				Table: table[r.IntN(2):], Marks: make([]struct{}, 2),
			}
			src.Labels[r.IntN(40)] = "x"
			switch r.IntN(16) {
			case 0:
				dst.A = table
			case 1:
				dst.B = dst.A
			case 2:
				dst.A, dst.B = dst.B, dst.A
			case 3:
				src.A = dst.A
			case 4:
				dst.A = append(dst.A, 9)
			case 5:
				plan.Copy(dst, &shallow{B: numbers(r)})
			}
			want := *src
			from := plan.Place(src)
			want.A = slices.Clone(src.A)
			want.B = slices.Clone(src.B)
			want.Cache = 7
			place.CopyFrom(&from)
			if !reflect.DeepEqual(*dst, want) {
				return false
			}
			clear(dst.A)
			if !slices.Equal(src.A, want.A) || !slices.Equal(dst.B, want.B) {
				return false
			}
		}
		return slices.Equal(table, []uint32{1, 2, 3})
	})
}

func TestStreamedHashIsThatOfTheEncoding(t *testing.T) {
	type state struct {
		Flag bool
		A    []uint8
		Tail [3]uint8
		B    [][2]int8
	}
	plan := planOf[state](t)
	if !plan.shortcuts.streamed {
		t.Fatal("the type has no shortcut")
	}
	for _, n := range []int{0, 1, 31, 127, 128, 5000} {
		s := &state{Flag: true, A: slices.Repeat([]uint8{5}, n), Tail: [3]uint8{1, 2, 3}, B: slices.Repeat([][2]int8{{-1, 4}}, n/2)}
		if got, want := plan.Hash(s), xxhash.Sum64(plan.Append(nil, s)); got != want {
			t.Errorf("with %d elements the hash is %x, want %x", n, got, want)
		}
	}
}
