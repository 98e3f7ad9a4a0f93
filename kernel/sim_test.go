package kernel_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type unit struct {
	HP   int32
	Path []int16
}

type world struct {
	Rand   kernel.Rand
	Units  kernel.Table[unit]
	Scores map[uint8]int
	Last   *uint8
	Stage  []byte `isotick:"const"`
	Visits int    `isotick:"-"`
}

var worldGame = kernel.Game[world, uint8]{
	Name: "world", Version: "1", TickRate: 60,
	Init: func(w *world, m kernel.Match) error {
		w.Rand = kernel.NewRand(m.Seed)
		w.Scores = map[uint8]int{}
		w.Stage = m.Options
		return nil
	},
	Step: func(w *world, f *kernel.Frame[uint8]) {
		w.Visits++
		for _, in := range f.Inputs {
			w.Scores[in%5] += len(w.Stage)
			delete(w.Scores, in%7)
			w.Last = nil
			if in%2 == 1 {
				w.Last = &in
				w.Units.Add(unit{HP: int32(in)})
			}
		}
		for id, u := range w.Units.All() {
			u.Path = append(u.Path, int16(w.Rand.IntN(100)))
			if w.Rand.Chance(1, 4) {
				w.Units.Remove(id)
			}
		}
	},
}

func start[S, I any](t testing.TB, g kernel.Game[S, I], m kernel.Match) *kernel.Sim[S, I] {
	t.Helper()
	s, err := kernel.New(g, m)
	testkit.OK(t, err)
	return s
}

func simple[S, I any](t testing.TB, seats int, run func(*S, *kernel.Frame[I])) *kernel.Sim[S, I] {
	t.Helper()
	return start(t, game(run), kernel.Match{Seats: seats})
}

func game[S, I any](run func(*S, *kernel.Frame[I])) kernel.Game[S, I] {
	return kernel.Game[S, I]{Name: "test", TickRate: 60, Init: func(*S, kernel.Match) error { return nil }, Step: run}
}

func check(t *testing.T, condition any, gens ...gopter.Gen) {
	t.Helper()
	if r := prop.ForAll(condition, gens...).Check(gopter.DefaultTestParametersWithSeed(1)); !r.Passed() {
		t.Errorf("%v: %v %v", r.Status, r.Error, r.Args)
	}
}

func TestNewNamesTheBadField(t *testing.T) {
	type g = kernel.Game[world, uint8]
	for want, spoil := range map[string]func(*g, *kernel.Match){
		"Game.Name":             func(g *g, _ *kernel.Match) { g.Name = "" },
		"Game.Version":          func(g *g, _ *kernel.Match) { g.Version = strings.Repeat("v", 256) },
		"Game.TickRate is 0":    func(g *g, _ *kernel.Match) { g.TickRate = 0 },
		"Game.TickRate is 1001": func(g *g, _ *kernel.Match) { g.TickRate = 1001 },
		"Game.Init":             func(g *g, _ *kernel.Match) { g.Init = nil },
		"Game.Step":             func(g *g, _ *kernel.Match) { g.Step = nil },
		"Match.Seats is 0":      func(_ *g, m *kernel.Match) { m.Seats = 0 },
		"Match.Seats is 65":     func(_ *g, m *kernel.Match) { m.Seats = 65 },
		"Match.Options":         func(_ *g, m *kernel.Match) { m.Options = make([]byte, kernel.MaxOptionsSize+1) },
		"no such stage": func(g *g, _ *kernel.Match) {
			g.Init = func(*world, kernel.Match) error { return errors.New("no such stage") }
		},
	} {
		g, m := worldGame, kernel.Match{Seats: 2}
		spoil(&g, &m)
		_, err := kernel.New(g, m)
		testkit.WantError(t, err, want)
	}
	type floaty struct{ Fighters []struct{ Speed float64 } }
	_, err := kernel.New(game(func(*floaty, *kernel.Frame[int]) {}), kernel.Match{Seats: 1})
	testkit.WantError(t, err, "kernel: floaty.Fighters[].Speed", "fixed.Q32")

	type ring struct{ Next *ring }
	cyclic := game(func(*ring, *kernel.Frame[int]) {})
	cyclic.Init = func(r *ring, _ kernel.Match) error { r.Next = r; return nil }
	_, err = kernel.New(cyclic, kernel.Match{Seats: 1})
	testkit.WantError(t, err, "cannot be saved")
}

func TestStepGetsSanitizedCopiesOfThePresentInputs(t *testing.T) {
	var seen []int
	g := game(func(_ *bool, f *kernel.Frame[int]) {
		seen = slices.Clone(f.Inputs)
		for _, seat := range []kernel.Seat{-1, 0, 1, 3, 64} {
			if f.Present(seat) != (seat == 0) {
				t.Errorf("seat %d has the wrong presence", seat)
			}
		}
		f.Inputs[0] = -1
		f.Inputs = nil
		f.Tick = 99
	})
	g.Sanitize = func(in int) int { return in + 100 }
	s := start(t, g, kernel.Match{Seats: 3})
	s.SetPresent(1, false)
	for _, c := range [][2][]int{{{1, 2, 3}, {101, 0, 103}}, {{1}, {101, 0, 100}}, {{1, 2, 3, 4}, {101, 0, 103}}} {
		s.Step(c[0])
		if !slices.Equal(seen, c[1]) || c[0][0] != 1 {
			t.Errorf("inputs %v reached Step as %v, want %v", c[0], seen, c[1])
		}
	}
	if s.Tick() != 3 {
		t.Errorf("tick %d", s.Tick())
	}
}

func TestStateMayKeepInputs(t *testing.T) {
	s := simple(t, 1, func(kept *[][][]int, f *kernel.Frame[[]int]) { *kept = append(*kept, f.Inputs) })
	in := [][]int{{0}}
	for i := range 5 {
		in[0][0] = i
		s.Step(in)
	}
	for i, frame := range *s.State() {
		if frame[0][0] != i {
			t.Fatalf("kept %v", *s.State())
		}
	}
}

func TestStepMayRearrangeInputsAndAllocatesNothing(t *testing.T) {
	s := simple(t, 1, func(sum *int64, f *kernel.Frame[[][]int8]) {
		commands := f.Inputs[0]
		*sum = int64(commands[0][0])*10 + int64(commands[1][0])
		commands[1][0] = 9
		if f.Tick < 5 {
			commands[0] = commands[1]
		}
		kernel.Emit(f, *sum)
	})
	in := [][][]int8{{{1}, {2}}}
	run := func() {
		for range 10 {
			s.Step(in)
			if *s.State() != 12 || len(kernel.Events[int64](s)) != 1 {
				t.Fatalf("tick %d saw %d", s.Tick(), *s.State())
			}
		}
	}
	run()
	testkit.NoAllocs(t, run)
}

func TestLastStepReportsItsEventsAndLaterStepsDoNothing(t *testing.T) {
	s := simple(t, 1, func(n *int, f *kernel.Frame[int]) {
		*n++
		f.Mark("count")
		kernel.Emit(f, "boom")
		f.End()
	})
	var mark string
	control.Of(s).OnMark = func(system string) { mark = system }
	before := s.Clone()
	s.Step(nil)
	before.Clone().Step(nil)
	shown, final := kernel.Events[string](s), kernel.ConfirmedEvents[string](s)
	if len(shown) != 1 || len(final) != 1 {
		t.Fatalf("shown %v, confirmed %v", shown, final)
	}
	if shown[0].ID != final[0].ID || shown[0].Status != kernel.Shown || final[0].Status != kernel.Confirmed {
		t.Errorf("shown %v, confirmed %v", shown, final)
	}
	if len(kernel.CancelledEvents[string](s))+len(kernel.Events[int](s)) != 0 {
		t.Error("there are events that the game did not emit")
	}
	if mark != "count" {
		t.Errorf("the last mark is %q", mark)
	}
	s.Step(nil)
	unchanged := s.Ended() && s.Tick() == 1 && *s.State() == 1
	if !unchanged || len(kernel.Events[string](s)) != 0 {
		t.Error("a step after the end did something")
	}
	s.CopyFrom(before)
	if s.Ended() || s.Tick() != 0 {
		t.Error("the end was not undone")
	}
}

func TestHashCoversTickPresenceAndEnd(t *testing.T) {
	s := simple(t, kernel.MaxSeats, func(*int, *kernel.Frame[int]) {})
	seen := map[uint64]bool{s.Hash(): true}
	for i, change := range []func(){
		func() { s.Step(nil) }, func() { s.SetPresent(63, false) }, func() { control.Of(s).Ended = true }, func() { *s.State()++ },
	} {
		change()
		if seen[s.Hash()] {
			t.Errorf("change %d left the hash alone", i)
		}
		seen[s.Hash()] = true
	}
}

func TestRestoreThenRerunEqualsNeverHavingLeft(t *testing.T) {
	check(t, func(seed uint64, inputs, detours []uint8) bool {
		m := kernel.Match{Seats: 2, Seed: seed, Options: []byte("x")}
		forward, s := start(t, worldGame, m), start(t, worldGame, m)
		ring := kernel.NewRing(s, 8)
		for i, in := range inputs {
			ring.Save()
			for _, wrong := range detours[:min(len(detours), int(in%8))] {
				s.SetPresent(1, wrong%3 == 0)
				s.Step([]uint8{wrong, in})
				ring.Save()
			}
			if ring.Restore(kernel.Tick(i)) != nil {
				return false
			}
			s.Step([]uint8{in, in / 3})
			forward.Step([]uint8{in, in / 3})
			if s.Hash() != forward.Hash() {
				return false
			}
		}
		return true
	}, gen.UInt64(), gen.SliceOf(gen.UInt8()), gen.SliceOf(gen.UInt8()))
}

func TestRingHoldsExactlyItsCapacity(t *testing.T) {
	s := simple(t, 1, func(n *int, _ *kernel.Frame[int]) { *n++ })
	ring := kernel.NewRing(s, 3)
	testkit.WantError(t, ring.Restore(0), "empty")
	for range 10 {
		ring.Save()
		ring.Save()
		s.Step(nil)
	}
	testkit.WantError(t, ring.Restore(6), "tick 6", "7 to 9")
	if err := ring.Restore(7); err != nil || *s.State() != 7 {
		t.Fatal(err, *s.State())
	}
	ring.Save()
	testkit.WantError(t, ring.Restore(8), "7 to 7")
}

func BenchmarkStep(b *testing.B) {
	s := simple(b, 2, func(w *[256]uint32, f *kernel.Frame[uint16]) { w[uint8(f.Tick)] += uint32(f.Inputs[0]) })
	in := []uint16{1, 2}
	for b.Loop() {
		s.Step(in)
	}
}

func BenchmarkCopy1KiB(b *testing.B) {
	s := simple(b, 2, func(*[256]uint32, *kernel.Frame[uint16]) {})
	c := s.Clone()
	for b.Loop() {
		c.CopyFrom(s)
	}
}
