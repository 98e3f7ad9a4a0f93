package plan

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/testing/testkit"
)

type vec struct{ X, Y int32 }

// unit has padding on every platform.
type unit struct {
	Kind  uint8
	Pos   vec
	Alive bool
	HP    int16
	ID    uint64
	Flags uint8
}

type tree struct {
	Value    int
	Children []tree
	Next     *tree
}

type blob struct{ data []byte }

func (b *blob) AppendState(buf []byte) []byte { return append(buf, b.data...) }

func (b *blob) LoadState(data []byte) error {
	switch string(data) {
	case "refuse":
		return errors.New("refused")
	case "crash!":
		panic("crashed")
	}
	b.data = append(b.data[:0], data...)
	return nil
}

type squad struct {
	Name string
	Path []vec
	Lead *unit
}

// world holds every kind.
type world struct {
	Tick   int
	on     bool
	Grid   [40]unit
	Units  []unit
	Squads []squad
	Rows   [][]uint16
	ByName map[string][]int8
	Seen   map[vec]struct{}
	Tree   *tree
	Blobs  []blob
	Cache  []int  `isotick:"-"`
	Table  *[]vec `isotick:"const"`
}

func listOf[E any](r *rand.Rand, most int, one func() E) (out []E) {
	for range r.IntN(most + 1) {
		out = append(out, one())
	}
	return out
}

func randomWorld(seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 1))
	aVec := func() vec { return vec{int32(r.Uint32()), int32(r.IntN(3))} }
	aUnit := func() unit {
		return unit{uint8(r.Uint32()), aVec(), r.IntN(2) == 0, int16(r.Uint32()), r.Uint64(), uint8(r.Uint32())}
	}
	var aTree func(depth int) tree
	aTree = func(depth int) tree {
		t := tree{Value: int(int32(r.Uint32())), Children: listOf(r, depth, func() tree { return aTree(depth - 1) })}
		if depth > 0 && r.IntN(2) == 0 {
			t.Next = new(aTree(depth - 1))
		}
		return t
	}
	w := &world{Tick: r.IntN(100) - 50, on: r.IntN(2) == 0, ByName: map[string][]int8{}, Seen: map[vec]struct{}{}}
	for i := range w.Grid {
		w.Grid[i] = aUnit()
	}
	w.Units = listOf(r, []int{3, 1000}[r.IntN(2)], aUnit)
	w.Squads = listOf(r, 5, func() squad {
		s := squad{Name: strings.Repeat("é", r.IntN(3)), Path: listOf(r, 100, aVec)}
		if r.IntN(2) == 0 {
			s.Lead = new(aUnit())
		}
		return s
	})
	w.Rows = listOf(r, 4, func() []uint16 { return listOf(r, 4, func() uint16 { return uint16(r.Uint32()) }) })
	for range r.IntN(12) {
		w.ByName[fmt.Sprint(r.IntN(30))] = listOf(r, 3, func() int8 { return int8(r.Uint32()) })
		w.Seen[aVec()] = struct{}{}
	}
	if r.IntN(4) > 0 {
		w.Tree = new(aTree(3))
	}
	w.Blobs = listOf(r, 3, func() blob { return blob{bytes.Repeat([]byte{byte(r.Uint32())}, 1+r.IntN(20))} })
	return w
}

func planOf[T any](t testing.TB) *Plan[T] {
	t.Helper()
	plan, _, err := Compile[T]()
	testkit.OK(t, err)
	return &plan
}

func graphOf[T any](t testing.TB) *shape.Graph {
	t.Helper()
	_, graph, err := Compile[T]()
	testkit.OK(t, err)
	return graph
}

func panicOf(f func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	f()
	return nil
}
