package simtest_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/leanovate/gopter/gen"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

type world struct {
	Table   []int32 `isotick:"const"`
	Scratch int32   `isotick:"-"`
	Sum     int32
	A, B    []int32
}

type frame = kernel.Frame[uint8]

// game runs rare under the mark "rare" when seat 0 presses 77.
func game(rare func(*world, *frame)) kernel.Game[world, uint8] {
	return kernel.Game[world, uint8]{
		Name: "world", TickRate: 60,
		Init: func(s *world, _ kernel.Match) error { s.Table = []int32{1, 2}; return nil },
		Step: func(s *world, f *frame) {
			f.Mark("rare")
			if f.Inputs[0] == 77 {
				rare(s, f)
			}
			f.Mark("after")
		},
	}
}

func first() (key int32) {
	for key = range map[int32]bool{1: true, 2: true} {
		break
	}
	return key
}

func TestFaultsAreNamedShrunkAndSaved(t *testing.T) {
	var counter int32
	for name, c := range map[string]struct {
		rare     func(*world, *frame)
		property simtest.Property
		field    string
	}{
		"map":      {func(s *world, _ *frame) { s.Sum = first() }, simtest.Repeat, "Sum"},
		"event":    {func(_ *world, f *frame) { kernel.Emit(f, first()) }, simtest.Repeat, ""},
		"counter":  {func(s *world, _ *frame) { counter++; s.Sum = counter }, simtest.SecondMatch, "Sum"},
		"scratch":  {func(s *world, _ *frame) { s.Scratch++; s.Sum = s.Scratch }, simtest.Scratch, "Sum"},
		"const":    {func(s *world, _ *frame) { s.Table[1]++ }, simtest.Const, "Table[1]"},
		"sharing":  {func(s *world, _ *frame) { s.A = []int32{1}; s.B = s.A }, simtest.Sharing, "B"},
		"panic":    {func(s *world, _ *frame) { s.A[0]++ }, simtest.NoPanic, ""},
		"negative": {func(s *world, _ *frame) { s.Sum-- }, simtest.Invariant, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := suite(t, game(c.rare))
			s.Invariant = func(w *world) error {
				if w.Sum < 0 {
					return errors.New("negative")
				}
				return nil
			}
			f := failure(t, s)
			named := f.Property == c.property && f.Field == c.field && f.System == "rare"
			if !named || f.Tick > 1 {
				t.Errorf("want %q in %q by tick 1, got %v", c.property, c.field, f)
			}
			openReplay(t, f.Replay)
		})
	}
}

func TestHarmlessSharingPasses(t *testing.T) {
	table := []int32{4}
	for name, rare := range map[string]func(*world, *frame){
		"empty slices":  func(s *world, _ *frame) { a := make([]int32, 4); s.A, s.B = a[:0], a[:0] },
		"rows":          func(s *world, _ *frame) { a := make([]int32, 4); s.A, s.B = a[:2], a[2:] },
		"const data":    func(s *world, _ *frame) { s.A, s.B = s.Table, s.Table },
		"package table": func(s *world, _ *frame) { s.A, s.B = table, table },
		"an early end":  func(_ *world, f *frame) { f.End() },
	} {
		t.Run(name, func(t *testing.T) {
			s := suite(t, game(rare))
			s.Runs, s.Ticks = 4, 100
			s.Inputs = gen.UInt8Range(75, 78)
			s.Check(t)
		})
	}
}

func TestPredictMayNotWrite(t *testing.T) {
	g := game(func(*world, *frame) {})
	g.Predict = func(s *world, _ kernel.Seat, last uint8, _ int) uint8 { s.Sum++; return last }
	if f := failure(t, suite(t, g)); f.Property != simtest.ReadOnly || f.System != "Predict" {
		t.Error("want a write by Predict")
	}
}

func FuzzWorld(f *testing.F) { simtest.Fuzz(f, game(func(s *world, _ *frame) { s.Sum++ })) }

func ExampleSuite_Run() {
	s := simtest.New(game(func(s *world, _ *frame) { s.Sum = first() }))
	if f, ok := errors.AsType[*simtest.Failure](s.Run()); ok {
		fmt.Println(f.Property, f.Field, f.System, os.Remove(f.Replay))
	}
	// Output: repeated runs agree Sum rare <nil>
}
