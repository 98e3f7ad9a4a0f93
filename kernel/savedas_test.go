package kernel_test

import (
	"bytes"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// stack holds what no state may, and shows itself as a stackData.
type stack struct {
	_      kernel.SavedAs[stackData]
	values []int
	mean   float64
}

type stackData struct {
	Total  int16
	Values []int
}

func (s *stack) push(v int) {
	if len(s.values) == 4 {
		s.values = append(s.values[:0], s.values[1:]...)
	}
	s.values = append(s.values, v)
}

func total(values []int) (sum int16) {
	for _, v := range values {
		sum += int16(v)
	}
	return sum
}

func (s *stack) ExportState(to *stackData) {
	to.Total = total(s.values)
	to.Values = append(to.Values[:0], s.values...)
}

func (s *stack) ImportState(from *stackData) error {
	if from.Total == -1 {
		panic("a total of -1")
	}
	if from.Total != total(from.Values) {
		return errors.New("the total is wrong")
	}
	s.values = append(s.values[:0], from.Values...)
	s.mean = 0
	return nil
}

// depot has self-saving values of both kinds and a table in its plain data.
type depot struct {
	_    kernel.SavedAs[depotData]
	data depotData
}

type depotData struct {
	Top    stack
	Stacks kernel.Table[stack]
	Route  route
}

func (d *depot) ExportState(to *depotData)         { kernel.Copy(to, &d.data) }
func (d *depot) ImportState(from *depotData) error { kernel.Copy(&d.data, from); return nil }

// branch is saved as data that holds more branches.
type branch struct {
	_    kernel.SavedAs[[]branch]
	kids []branch
}

func (b *branch) ExportState(to *[]branch)         { kernel.Copy(to, &b.kids) }
func (b *branch) ImportState(from *[]branch) error { kernel.Copy(&b.kids, from); return nil }

// dial is saved as data of a fixed size, which is also the size of its memory.
type dial struct {
	_        kernel.SavedAs[uint64]
	inverted uint64
}

func (d *dial) ExportState(to *uint64) { *to = ^d.inverted }

func (d *dial) ImportState(from *uint64) error {
	if *from == 13 {
		return errors.New("thirteen")
	}
	d.inverted = ^*from
	return nil
}

// yard has a stack in every place where the library reuses memory.
type yard struct {
	Value   stack
	Array   [40]stack
	Slice   []stack
	Pointer *stack
	Table   kernel.Table[stack]
	Depot   depot
	Dials   map[int8]dial
}

func yardGame[I any]() kernel.Game[yard, I] {
	g := game(func(y *yard, f *kernel.Frame[I]) {
		v := int(f.Tick) + 1
		y.Value.push(v)
		y.Array[39].push(v)
		y.Slice[1].push(v)
		y.Slice[0], y.Slice[1] = y.Slice[1], y.Slice[0]
		y.Pointer.push(v)
		y.Table.Items[0].push(v)
		y.Depot.data.Top.push(v)
		y.Depot.data.Stacks.Items[0].push(v)
		y.Depot.data.Route.stops[0]++
		y.Dials[3] = dial{inverted: y.Dials[3].inverted + 1}
	})
	g.Init = func(y *yard, _ kernel.Match) error {
		y.Slice = make([]stack, 2)
		y.Pointer = new(stack)
		y.Table.Add(stack{})
		y.Depot.data.Stacks.Add(stack{})
		y.Depot.data.Route.stops = []byte{0}
		y.Dials = map[int8]dial{}
		return nil
	}
	return g
}

func TestSavedAsTakesEveryRoute(t *testing.T) {
	everyRoute(t, yardGame[int]())
	everyRoute(t, game(func(s *stack, _ *kernel.Frame[int]) { s.push(len(s.values)) }))
	everyRoute(t, game(func(d *[2]dial, _ *kernel.Frame[int]) { d[1].inverted += 5 }))
	everyRoute(t, game(func(b *branch, _ *kernel.Frame[int]) { b.kids = []branch{{kids: b.kids}, {}} }))

	type maps struct {
		Values   map[string]stack
		Pointers map[int]*depot
	}
	g := game(func(m *maps, _ *kernel.Frame[int]) {
		s := m.Values["a"]
		s.push(len(s.values))
		m.Values["a"] = s
		m.Pointers[1].data.Top.push(len(s.values))
	})
	g.Init = func(m *maps, _ kernel.Match) error {
		*m = maps{map[string]stack{"b": {values: []int{9}}}, map[int]*depot{1: {}, 2: nil}}
		return nil
	}
	everyRoute(t, g)
}

func TestSavedAsHasTheSnapshotAndHashOfItsData(t *testing.T) {
	m := kernel.Match{Seats: 1}
	world := start(t, game(func(s *[]stack, _ *kernel.Frame[int]) { *s = []stack{{values: []int{-2, 300}}, {}} }), m)
	plain := start(t, game(func(s *[]stackData, _ *kernel.Frame[int]) { *s = []stackData{{298, []int{-2, 300}}, {}} }), m)
	world.Step(nil)
	plain.Step(nil)
	if world.Hash() != plain.Hash() {
		t.Errorf("the hashes are %x and %x", world.Hash(), plain.Hash())
	}
	if a, b := testkit.Must(world.MarshalBinary()), testkit.Must(plain.MarshalBinary()); !bytes.Equal(a, b) {
		t.Errorf("the snapshots are\n%x and\n%x", a, b)
	}
}

func TestSavedAsDiffersByFieldWithoutItsType(t *testing.T) {
	typ := testkit.Must(schema.For[yard]())
	var a, b yard
	a.Depot.data.Stacks.Add(stack{values: []int{1, 2}})
	b.Depot.data.Stacks.Add(stack{values: []int{2, 1}})
	description := testkit.Must(schema.ParseDescription(typ.Description().Append(nil)))
	got := schema.Summary(testkit.Must(schema.Diff(description, typ.Append(nil, &a), typ.Append(nil, &b), 1)))
	if want := "Depot.Stacks.Items[0].Values[0] from 1 to 2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSavedAsAllocatesNothingInSteadyState(t *testing.T) {
	s := start(t, yardGame[bool](), kernel.Match{Seats: 1})
	typ := testkit.Must(schema.For[yard]())
	ring := kernel.NewRing(s, 4)
	var encoded []byte
	decoded := new(yard)
	tick := func() {
		ring.Save()
		s.Step(nil)
		testkit.OK(t, ring.Restore(s.Tick()-1))
		s.Step(nil)
		s.Hash()
		encoded = typ.Append(encoded[:0], s.State())
		testkit.OK(t, typ.DecodeInto(encoded, decoded))
	}
	for range 30 {
		tick()
	}
	testkit.NoAllocs(t, tick)
}

func TestSavedAsOnSeveralGoroutines(t *testing.T) {
	play := func(s *kernel.Sim[yard, int], first int) (hashes []uint64) {
		s.State().Pointer.push(first)
		s.State().Array[0].push(first)
		ring := kernel.NewRing(s, 2)
		for range 20 {
			ring.Save()
			s.Step(nil)
			if err := errors.Join(ring.Restore(s.Tick()-1), s.UnmarshalBinary(testkit.Must(s.MarshalBinary()))); err != nil {
				t.Error(err)
			}
			s.Step(nil)
			hashes = append(hashes, s.Hash())
		}
		return hashes
	}
	origin := start(t, yardGame[int](), kernel.Match{Seats: 1})
	var group sync.WaitGroup
	var got [4][]uint64
	for i := range got {
		group.Go(func() { got[i] = play(origin.Clone(), i) })
	}
	group.Wait()
	for i := range got {
		if !slices.Equal(got[i], play(origin.Clone(), i)) {
			t.Errorf("match %d differs when it is played alone", i)
		}
	}
}

func TestImportStateMayRefuseOrPanic(t *testing.T) {
	type state struct{ Stacks []stack }
	type forgery struct{ Stacks []stackData }
	m := kernel.Match{Seats: 1}
	s := start(t, game(func(*state, *kernel.Frame[int]) {}), m)
	s.State().Stacks = []stack{{values: []int{7}}}
	before := s.Hash()
	for total, want := range map[int16]string{5: "ImportState: the total is wrong", -1: "ImportState panicked: a total of -1"} {
		forger := start(t, game(func(*forgery, *kernel.Frame[int]) {}), m)
		forger.State().Stacks = []stackData{{}, {Total: total}}
		testkit.WantError(t, s.UnmarshalBinary(testkit.Must(forger.MarshalBinary())), "state.Stacks[]", want)
		if s.Hash() != before {
			t.Error("a failed load changed the simulation")
		}
	}
}

func TestImportStateSeesOnlyWholeData(t *testing.T) {
	typ := testkit.Must(schema.For[yard]())
	s := start(t, yardGame[int](), kernel.Match{Seats: 1})
	s.Step(nil)
	whole := typ.Append(nil, s.State())
	used := new(yard)
	for cut := range whole {
		if typ.DecodeInto(whole[:cut], used) == nil {
			t.Fatalf("%d of %d bytes were accepted", cut, len(whole))
		}
	}
	testkit.OK(t, typ.DecodeExactly(whole, used))
	if !bytes.Equal(typ.Append(nil, used), whole) {
		t.Error("the failures left a trace")
	}
}

func TestSavedAsOfFixedSizeIsStillChecked(t *testing.T) {
	typ := testkit.Must(schema.For[dial]())
	if size, fixed := typ.FixedSize(); size != 8 || !fixed || typ.Free() {
		t.Errorf("the size is %d, fixed %v, free %v", size, fixed, typ.Free())
	}
	d := dial{inverted: 1}
	testkit.WantError(t, typ.Decode([]byte{13, 7: 0}, &d), "thirteen")
	testkit.WantError(t, typ.Decode([]byte{12, 8: 0}, &d))
	if d.inverted != 1 {
		t.Errorf("a failed Decode left %x", d.inverted)
	}
	testkit.OK(t, typ.Decode([]byte{12, 7: 0}, &d))
	if ^d.inverted != 12 {
		t.Errorf("Decode left %x", d.inverted)
	}
}

func TestRefusingItsOwnExportIsNamed(t *testing.T) {
	s := start(t, game(func(*struct{ Dial dial }, *kernel.Frame[int]) {}), kernel.Match{Seats: 1})
	s.State().Dial.inverted = ^uint64(13)
	defer func() {
		err, _ := recover().(error)
		testkit.WantError(t, err, ".Dial: ImportState refused what ExportState wrote: thirteen")
	}()
	s.Clone()
}

// queue can be given memory of its own, though its plain data is a graph of pointers.
type queue struct {
	_     kernel.SavedAs[[]*byte]
	items []byte
}

func (q *queue) ExportState(to *[]*byte) {
	*to = (*to)[:0]
	for _, item := range q.items {
		*to = append(*to, &item)
	}
}

func (q *queue) ImportState(from *[]*byte) error {
	q.items = q.items[:0]
	for _, item := range *from {
		q.items = append(q.items, *item)
	}
	return nil
}

func TestImportStateWritesToNoSharedMemory(t *testing.T) {
	g := game(func(s *[2]queue, _ *kernel.Frame[int]) { s[0] = s[1] })
	g.Init = func(s *[2]queue, _ kernel.Match) error {
		s[0].items, s[1].items = []byte{1}, []byte{2}
		return nil
	}
	s := start(t, g, kernel.Match{Seats: 1})
	ring := kernel.NewRing(s, 1)
	ring.Save()
	s.Step(nil)
	testkit.OK(t, ring.Restore(0))
	if got := s.State(); got[0].items[0] != 1 || got[1].items[0] != 2 {
		t.Errorf("after Restore the state is %v", *got)
	}
}

func TestSavedAsInConstDataIsHashedByItsData(t *testing.T) {
	type state struct {
		Level *stack `isotick:"const"`
	}
	level := func(s stack) kernel.Game[state, int] {
		g := game(func(*state, *kernel.Frame[int]) {})
		g.Init = func(st *state, _ kernel.Match) error { st.Level = &s; return nil }
		return g
	}
	data := testkit.Must(start(t, level(stack{values: []int{1}}), kernel.Match{Seats: 1}).MarshalBinary())
	_, err := kernel.Load(level(stack{values: []int{1}, mean: 1}), data)
	testkit.OK(t, err)
	_, err = kernel.Load(level(stack{values: []int{2}}), data)
	testkit.WantError(t, err, "const data")
}

// bilingual has both pairs of methods.
type bilingual struct {
	_ kernel.SavedAs[uint8]
	n uint8
}

func (b *bilingual) ExportState(to *uint8)         { *to = b.n }
func (b *bilingual) ImportState(from *uint8) error { b.n = *from; return nil }
func (b *bilingual) AppendState([]byte) []byte     { panic("AppendState was called") }
func (b *bilingual) LoadState([]byte) error        { panic("LoadState was called") }

// unmarked has the methods but has not opted in.
type unmarked struct{ N uint8 }

func (*unmarked) ExportState(*uint8)       { panic("ExportState was called") }
func (*unmarked) ImportState(*uint8) error { panic("ImportState was called") }

func TestOnlyTheMarkerDecidesHowATypeIsSaved(t *testing.T) {
	everyRoute(t, game(func(b *bilingual, _ *kernel.Frame[int]) { b.n++ }))
	everyRoute(t, game(func(u *unmarked, _ *kernel.Frame[int]) { u.N++ }))

	// A struct that embeds a marked type inherits its methods, and keeps its own fields.
	type outer struct {
		dial
		Score uint8
	}
	got := testkit.Must(schema.For[outer]()).Append(nil, &outer{dial{inverted: ^uint64(1)}, 2})
	if want := []byte{1, 8: 2}; !bytes.Equal(got, want) {
		t.Errorf("the encoding is %v", got)
	}
}
