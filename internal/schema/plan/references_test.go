package plan

import (
	"bytes"
	"maps"
	"math/big"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// Each of these writes to its memory in LoadState.
type (
	list   []byte
	fresh  []byte // wipes it, and allocates anew
	set    struct{ has map[byte]bool }
	number struct{ n *big.Int }
	rows   struct{ inner struct{ rows [1][][]byte } }
)

func (l *list) AppendState(b []byte) []byte { return append(b, *l...) }
func (l *list) LoadState(b []byte) error {
	*l = append((*l)[:0], b...)
	return nil
}

func (f *fresh) AppendState(b []byte) []byte { return append(b, *f...) }
func (f *fresh) LoadState(b []byte) error {
	clear(*f)
	*f = bytes.Clone(b)
	return nil
}

func (s *set) AppendState(b []byte) []byte { return append(b, slices.Sorted(maps.Keys(s.has))...) }
func (s *set) LoadState(b []byte) error {
	clear(s.has)
	if s.has == nil {
		s.has = map[byte]bool{}
	}
	for _, key := range b {
		s.has[key] = true
	}
	return nil
}

func (n *number) AppendState(b []byte) []byte { return append(b, n.n.Bytes()...) }
func (n *number) LoadState(b []byte) error {
	if n.n == nil {
		n.n = new(big.Int)
	}
	n.n.SetBytes(b)
	return nil
}

func (r *rows) AppendState(b []byte) []byte { return append(b, r.inner.rows[0][0]...) }
func (r *rows) LoadState(b []byte) error {
	all := &r.inner.rows[0]
	if *all == nil {
		*all = make([][]byte, 1)
	}
	(*all)[0] = append((*all)[0][:0], b...)
	return nil
}

func holding[V any](content byte) (v V) {
	_ = any(&v).(selfSaver).LoadState([]byte{content})
	return v
}

type containers[V any] struct {
	Few    [3]V
	Many   [40]V
	Slice  []V
	Target *V
}

func filled[V any]() *containers[V] {
	s := &containers[V]{Slice: []V{holding[V](50), holding[V](51)}, Target: new(holding[V](52))}
	for i := range s.Few {
		s.Few[i] = holding[V](byte(60 + i))
	}
	for i := range s.Many {
		s.Many[i] = holding[V](byte(1 + i))
	}
	return s
}

func survivesAssignment[V any](t *testing.T) {
	plan, saved := planOf[containers[V]](t), filled[V]()
	want := plan.Append(nil, saved)
	for route, restore := range map[string]func(*containers[V]){
		"Copy":       func(s *containers[V]) { plan.Copy(s, saved) },
		"DecodeInto": func(s *containers[V]) { testkit.OK(t, plan.DecodeInto(want, s)) },
	} {
		s, table := filled[V](), holding[V](99)
		plan.TakeOwnership(s)
		for pass := range 4 {
			s.Few[0] = s.Few[2]
			s.Many[39] = s.Many[pass]
			s.Slice[1] = s.Slice[0]
			*s.Target = s.Few[1]
			s.Many[10], s.Many[11] = table, table
			restore(s)
			if !bytes.Equal(plan.Append(nil, s), want) {
				t.Fatalf("%s %d gives\n%v, want\n%v", route, pass, plan.Append(nil, s), want)
			}
			if got := any(&table).(selfSaver).AppendState(nil); got[0] != 99 {
				t.Fatalf("%s %d wrote %d to the table", route, pass, got)
			}
		}
	}
}

func TestSelfSavingValuesMayBeCopiedByAssignment(t *testing.T) {
	t.Run("slice", survivesAssignment[list])
	t.Run("new each time", survivesAssignment[fresh])
	t.Run("map", survivesAssignment[set])
	t.Run("pointer", survivesAssignment[number])
	t.Run("nested", survivesAssignment[rows])
}

func TestADefaultThatInitSharesIsNotWritten(t *testing.T) {
	plan, shared := planOf[[2]list](t), list{1}
	s := [2]list{shared, shared}
	plan.TakeOwnership(&s)
	plan.Copy(&s, &[2]list{{2}, {3}})
	if shared[0] != 1 || s[0][0] != 2 || s[1][0] != 3 {
		t.Errorf("the default is %v and the copy %v", shared, s)
	}
}

// built relies on each thing that a constructor may set up.
type built struct {
	rules *vec
	scale []byte
	room  []byte
}

func (v *built) AppendState(b []byte) []byte { return append(b, v.room...) }
func (v *built) LoadState(b []byte) error {
	v.room = v.room[:len(b)]
	copy(v.room, b)
	return nil
}

// viewer has a second view of its memory, or of another value's.
type viewer struct{ all, tail []byte }

func (w *viewer) AppendState(b []byte) []byte { return append(b, w.all...) }
func (w *viewer) LoadState(b []byte) error {
	copy(w.all, b)
	return nil
}

func TestWhatAConstructorSetUpIsKept(t *testing.T) {
	type state struct {
		Built           [2]built
		Own, Other, Far viewer
		List            list
		Cells           [1]byte
	}
	rules := new(vec)
	construct := func(content byte) *state {
		s := &state{List: list{content}, Cells: [1]byte{content}}
		for i := range s.Built {
			s.Built[i] = built{rules, []byte{7}, make([]byte, content, 9)}
		}
		s.Own.all = []byte{0, content}
		s.Own.tail = s.Own.all[1:]
		return s
	}
	plan := planOf[state](t)
	for name, view := range map[string]func(*state) *[]byte{
		"its own memory": func(s *state) *[]byte { return &s.Own.tail },
		"another value": func(s *state) *[]byte {
			s.Own.tail, s.Other.tail = nil, s.List
			return &s.Other.tail
		},
		"the state": func(s *state) *[]byte {
			s.Own.tail, s.Far.tail = nil, s.Cells[:]
			return &s.Far.tail
		},
	} {
		s := construct(1)
		seen := view(s)
		plan.TakeOwnership(s)
		for content := byte(8); content < 10; content++ {
			plan.Copy(s, construct(content))
			if (*seen)[0] != content {
				t.Errorf("a view of %s shows %d, want %d", name, *seen, content)
			}
			for _, v := range s.Built {
				if v.rules != rules || v.scale[0] != 7 || cap(v.room) != 9 {
					t.Errorf("got %+v", v)
				}
			}
		}
	}
}

var poses = [][]byte{{0}, {1}}

// pose points into a table, which its LoadState never writes.
type pose struct{ frames []byte }

func (p *pose) AppendState(b []byte) []byte { return append(b, p.frames[0]) }
func (p *pose) LoadState(b []byte) error {
	p.frames = poses[b[0]]
	return nil
}

func TestLoadingInPlaceDoesNotAllocate(t *testing.T) {
	type state struct {
		containers[list]
		Poses [3]pose
	}
	first := [3]pose{{poses[0]}, {poses[0]}, {poses[0]}}
	plan := planOf[state](t)
	s := &state{*filled[list](), first}
	saved := &state{*filled[list](), first}
	plan.TakeOwnership(s)
	plan.Copy(s, saved)
	n := testing.AllocsPerRun(20, func() {
		s.Few[0], s.Slice[1] = s.Slice[1], s.Few[0]
		slices.Reverse(s.Many[:])
		s.Poses[0].frames = poses[1]
		plan.Copy(s, saved)
	})
	if n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkCopySelfSaving(b *testing.B) {
	plan := planOf[containers[list]](b)
	s := filled[list]()
	saved := filled[list]()
	for b.Loop() {
		plan.Copy(s, saved)
	}
}

func TestATableThatOneTypePointsAtIsNotWrittenByAnother(t *testing.T) {
	type state struct {
		Buffer viewer
		Pose   pose
	}
	plan, saved := planOf[state](t), &state{viewer{all: []byte{9}}, pose{poses[0]}}
	s := new(state)
	plan.Copy(s, saved)
	s.Buffer.all = poses[0]
	plan.Copy(s, saved)
	if poses[0][0] != 0 {
		t.Errorf("the table is now %v", poses)
	}
}
