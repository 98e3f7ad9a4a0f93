package scene_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/kernel"
)

// planner saves itself, and works only as Init has made it.
type planner struct{ goal *byte }

func (p *planner) AppendState(data []byte) []byte { return append(data, *p.goal) }

func (p *planner) LoadState(data []byte) error {
	goal := data[0]
	p.goal = &goal
	return nil
}

type unit struct {
	Seat  int8      `isotick:"seat"`
	Depth fixed.Q16 `isotick:"step=1/16"`
	Turn  uint16    `isotick:"angle=8"`
	Aim   int32     `isotick:"owner,step=2"`
	route []int16
}

type team struct {
	Colour uint8 `isotick:"const"`
	Score  int
	Plan   string `isotick:"owner"`
}

type cell struct {
	Terrain uint8 `isotick:"const"`
	Fire    bool
}

// odd has each kind of field that a state may have.
type odd struct {
	Chart   []byte  `isotick:"const"`
	Cache   []byte  `isotick:"-"`
	Planner planner `isotick:"secret"`
	Names   map[string]uint
	Leader  *struct{ Name string }
	Cells   [70]cell
	hidden  struct {
		Teams [seatCount]team `isotick:"seats"`
		Queue []string        `isotick:"seats"`
	}
	Units   [2]kernel.Table[unit] `isotick:"predict"`
	Numbers kernel.Table[uint64]
	Paths   kernel.Table[[]int8]
}

func initOdd(s *odd) {
	s.Chart, s.Cache, s.Planner.goal = []byte("chart"), []byte("cache"), new(byte)
	s.Cells[69].Terrain = 4
	for i := range s.hidden.Teams {
		s.hidden.Teams[i].Colour = uint8(i + 1)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contents[T any](table *kernel.Table[T]) map[kernel.Entity]T {
	all := map[kernel.Entity]T{}
	for id, item := range table.All() {
		all[id] = *item
	}
	return all
}

func TestEachKindOfFieldArrivesAndConstDataStays(t *testing.T) {
	for _, seat := range []int{1, layout.Nobody} {
		b := newBench(t, seat, rules[odd]{init: initOdd})
		s, got := b.state, b.drawn
		b.settle()
		s.Names, s.Leader, s.Cells[69].Fire = map[string]uint{"a": 1, "b": 2}, &struct{ Name string }{"b"}, true
		s.hidden.Teams[1].Score, s.hidden.Teams[2].Score = -5, 6
		s.Units[0].Add(unit{Seat: 1, Depth: 3 << 16, Turn: 200 << 8, route: []int16{1, 2}})
		s.Units[1].Add(unit{Seat: 2, Depth: -3 << 16, Turn: 7 << 8, route: []int16{3}})
		s.Numbers.Add(1<<64 - 1)
		s.Paths.Add([]int8{-1})
		b.settle()
		wantEqual(t, "const and scratch", [][]byte{got.Chart, got.Cache}, [][]byte{s.Chart, s.Cache})
		wantEqual(t, "the map", got.Names, s.Names)
		wantEqual(t, "the pointer", got.Leader, s.Leader)
		wantEqual(t, "the long array", got.Cells, s.Cells)
		wantEqual(t, "the rows", got.hidden.Teams, s.hidden.Teams)
		wantEqual(t, "the first table", contents(&got.Units[0]), contents(&s.Units[0]))
		wantEqual(t, "the second table", contents(&got.Units[1]), contents(&s.Units[1]))
		wantEqual(t, "the numbers", contents(&got.Numbers), contents(&s.Numbers))
		wantEqual(t, "the paths", contents(&got.Paths), contents(&s.Paths))
		s.Names, s.Leader = nil, nil
		b.settle()
		if len(got.Names) > 0 || got.Leader != nil || b.Stats.Panics > 0 {
			t.Errorf("it has %v and %v, after %d panics", got.Names, got.Leader, b.Stats.Panics)
		}
	}
}

func TestASliceOfRowsGrowsAndShrinks(t *testing.T) {
	b := newBench(t, 1, rules[odd]{init: initOdd})
	for _, wait := range []int{1, 4, tickRate} {
		for _, queue := range [][]string{{"a", "b", "c", "d", "e"}, {"f"}, {"", "", ""}, nil, {"g", "h"}} {
			b.state.hidden.Queue = queue
			b.run(wait)
			if got := b.drawn.hidden.Queue; wait == tickRate && !slices.Equal(got, queue) {
				t.Errorf("got %q, want %q", got, queue)
			}
		}
	}
}

func TestAStateNeedNotBeAStruct(t *testing.T) {
	list := newBench(t, 0, rules[[]int16]{init: func(s *[]int16) { *s = []int16{9, 9, 9} }})
	*list.state = []int16{1, -2}
	list.settle()
	wantEqual(t, "a slice", *list.drawn, *list.state)

	table := newBench(t, 0, rules[kernel.Table[bool]]{})
	gone := table.state.Add(true)
	table.state.Add(false)
	table.settle()
	table.state.Remove(gone)
	table.settle()
	wantEqual(t, "a table", contents(table.drawn), contents(table.state))
}

func TestAnEntityMayHaveNothingToSend(t *testing.T) {
	type marker struct {
		Meaning uint8 `isotick:"secret"`
	}
	b := newBench(t, 0, rules[kernel.Table[marker]]{})
	want := map[kernel.Entity]marker{b.state.Add(marker{1}): {}, b.state.Add(marker{2}): {}}
	b.settle()
	if got := contents(b.drawn); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestEntitiesAndRowsMayHaveNoSize(t *testing.T) {
	type tokens struct {
		Rows   []struct{} `isotick:"seats"`
		Tokens kernel.Table[struct{}]
	}
	b := newBench(t, 0, rules[tokens]{})
	b.state.Rows = make([]struct{}, seatCount)
	for range 100 {
		b.state.Tokens.Add(struct{}{})
	}
	b.settle()
	b.state.Tokens.Remove(layout.ID(7, 1))
	b.settle()
	wantEqual(t, "the rows", b.drawn.Rows, b.state.Rows)
	wantEqual(t, "the tokens", contents(&b.drawn.Tokens), contents(&b.state.Tokens))
}
