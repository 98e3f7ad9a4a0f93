package kernel_test

import (
	"errors"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// engine stands for a third-party world: only its constructor can make one that works.
type engine struct {
	system func(byte) byte
	data   *[1]byte
}

func newEngine() *engine {
	return &engine{system: func(b byte) byte { return b + 3 }, data: new([1]byte)}
}

func (e *engine) run()                        { e.data[0] = e.system(e.data[0]) }
func (e *engine) AppendState(b []byte) []byte { return append(b, e.data[0]) }
func (e *engine) LoadState(b []byte) error    { e.data[0] = b[0]; return nil }

// everyRoute takes a state through each way of copying it, and checks that all the copies play on alike.
func everyRoute[S any](t *testing.T, g kernel.Game[S, int]) {
	t.Helper()
	m := kernel.Match{Seats: 1}
	forward, restored := start(t, g, m), start(t, g, m)
	other := start(t, g, kernel.Match{Seats: 2})
	forward.Step(nil)
	data, err := forward.MarshalBinary()
	testkit.OK(t, err)
	loaded, err := kernel.Load(g, data)
	testkit.OK(t, err)
	testkit.OK(t, other.UnmarshalBinary(data))
	ring := kernel.NewRing(restored, 2)
	for range 3 {
		restored.Step(nil)
		if restored.Tick() < 3 {
			ring.Save()
		}
	}
	testkit.OK(t, ring.Restore(1))
	routes := map[string]*kernel.Sim[S, int]{"Load": loaded, "UnmarshalBinary": other, "Restore": restored, "Clone": forward.Clone()}
	forward.Step(nil)
	for route, s := range routes {
		s.Step(nil)
		if s.Hash() != forward.Hash() {
			t.Errorf("the state differs after %s", route)
		}
	}
}

func TestLoadStateGetsWhatInitBuilt(t *testing.T) {
	type state struct {
		Value engine
		Inner struct{ Pointer *engine }
		Many  [40]*engine
	}
	g := game(func(s *state, _ *kernel.Frame[int]) {
		s.Value.run()
		s.Inner.Pointer.run()
		s.Many[39].run()
		s.Many[39], s.Inner.Pointer = s.Inner.Pointer, s.Many[39]
	})
	g.Init = func(s *state, _ kernel.Match) error {
		s.Value = *newEngine()
		s.Inner.Pointer = newEngine()
		s.Many[39] = newEngine()
		return nil
	}
	everyRoute(t, g)
}

type counter struct {
	stride *byte `isotick:"const"`
	n      byte
}

func (c *counter) AppendState(b []byte) []byte { return append(b, c.n) }
func (c *counter) LoadState(b []byte) error    { c.n = b[0]; return nil }

func TestConstDataInASelfSavingType(t *testing.T) {
	counting := func(stride byte) kernel.Game[counter, int] {
		g := game(func(c *counter, _ *kernel.Frame[int]) { c.n += *c.stride })
		g.Init = func(c *counter, _ kernel.Match) error { c.stride = &stride; return nil }
		return g
	}
	data, err := start(t, counting(1), kernel.Match{Seats: 1}).MarshalBinary()
	testkit.OK(t, err)
	_, err = kernel.Load(counting(2), data)
	testkit.WantError(t, err, "const data")

	_, err = kernel.New(game(func(*[]counter, *kernel.Frame[int]) {}), kernel.Match{Seats: 1})
	testkit.WantError(t, err, "[].stride", "store an index")

	everyRoute(t, counting(1))
}

func TestInputMayNotHoldConstData(t *testing.T) {
	type pad struct {
		Layout []byte `isotick:"const"`
	}
	type input struct{ Pads [2]pad }
	_, err := kernel.New(game(func(*int, *kernel.Frame[input]) {}), kernel.Match{Seats: 1})
	testkit.WantError(t, err, "input.Pads[].Layout", "state")
}

// brittle refuses to load the value 3.
type brittle struct{ n byte }

func (b *brittle) AppendState(data []byte) []byte { return append(data, b.n) }

func (b *brittle) LoadState(data []byte) error {
	b.n = data[0]
	if b.n == 3 {
		return errors.New("three")
	}
	return nil
}

func TestRingKeepsNoSnapshotWhoseCopyPanicked(t *testing.T) {
	s := simple(t, 1, func(b *brittle, _ *kernel.Frame[bool]) { b.n++ })
	ring := kernel.NewRing(s, 2)
	for range 3 {
		ring.Save()
		s.Step(nil)
	}
	func() {
		defer func() { _ = recover() }()
		ring.Save()
		t.Error("LoadState's refusal went unnoticed")
	}()
	testkit.WantError(t, ring.Restore(3), "cannot restore tick 3")
	testkit.OK(t, ring.Restore(2))
}

// route reuses its memory in LoadState.
type route struct{ stops []byte }

func (r *route) AppendState(b []byte) []byte { return append(b, r.stops...) }
func (r *route) LoadState(b []byte) error    { r.stops = append(r.stops[:0], b...); return nil }

func TestRestoreAndCloneWriteToNoSharedMemory(t *testing.T) {
	type state struct {
		Routes  []route `isotick:"const"`
		Current route
		Queue   [3]route
	}
	routes := []route{{[]byte{1}}, {[]byte{2}}}
	g := game(func(s *state, _ *kernel.Frame[int]) { s.Current, s.Queue[0] = s.Routes[1], s.Queue[2] })
	g.Init = func(s *state, _ kernel.Match) error {
		*s = state{routes, routes[0], [3]route{{[]byte{3}}, {[]byte{4}}, {[]byte{5}}}}
		return nil
	}
	s := start(t, g, kernel.Match{Seats: 1})
	ring, want := kernel.NewRing(s, 1), s.Hash()
	ring.Save()
	s.Step(nil)
	s.Clone()
	if routes[0].stops[0] != 1 {
		t.Errorf("after Clone the const data is %v", routes)
	}
	testkit.OK(t, ring.Restore(0))
	if s.Hash() != want || routes[1].stops[0] != 2 {
		t.Errorf("after Restore the state is %v", *s.State())
	}
}
