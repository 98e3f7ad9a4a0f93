package simtest_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"testing/synctest"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

type pad struct {
	Buttons uint16
	X, Y    int8
}

// forgetful saves one of its two fields.
type forgetful struct{ kept, lost uint8 }

func (f *forgetful) AppendState(b []byte) []byte { return append(b, f.kept) }
func (f *forgetful) LoadState(b []byte) error    { f.kept = b[0]; return nil }

type arena struct {
	Sum, Held int32
	A, B      []int32
}

type padFrame = kernel.Frame[pad]

func rules[S any](init func(*S), step func(*S, *padFrame)) kernel.Game[S, pad] {
	return kernel.Game[S, pad]{Name: "arena", TickRate: 60, Step: step, Init: func(s *S, _ kernel.Match) error {
		if init != nil {
			init(s)
		}
		return nil
	}}
}

// when ranges over a two-entry map on the ticks that meet a condition.
func when(condition func(*arena, *padFrame) bool) kernel.Game[arena, pad] {
	return rules(nil, func(s *arena, f *padFrame) {
		if condition(s, f) {
			s.Sum = first()
		}
	})
}

// suite has the defaults whatever the environment says, and leaves no replay behind.
func suite[S, I any](t *testing.T, g kernel.Game[S, I]) *simtest.Suite[S, I] {
	t.Setenv("ISOTICK_SOAK", "")
	t.Setenv("ISOTICK_SEED", "")
	s := simtest.New(g)
	s.Dir = t.TempDir()
	return s
}

// failure runs a suite that must fail. The clock stands still, so a slow machine cuts short neither search nor shrinking.
func failure[S, I any](t *testing.T, s *simtest.Suite[S, I]) *simtest.Failure {
	t.Helper()
	var err error
	synctest.Test(t, func(*testing.T) { err = s.Run() })
	f, ok := errors.AsType[*simtest.Failure](err)
	if !ok {
		t.Fatalf("got %v, want a failure", err)
	}
	t.Log(f)
	return f
}

// finds is a test that the defaults blame one of the properties, in the field.
func finds[S any](g kernel.Game[S, pad], field string, properties ...simtest.Property) func(*testing.T) {
	return func(t *testing.T) {
		s := suite(t, g)
		s.ShrinkTime = -1
		if f := failure(t, s); !slices.Contains(properties, f.Property) || f.Field != field {
			t.Errorf("want %q in %q", properties, field)
		}
	}
}

func TestRareBranchesAreReached(t *testing.T) {
	for name, condition := range map[string]func(*arena, *padFrame) bool{
		"tick 600":       func(_ *arena, f *padFrame) bool { return f.Tick == 600 },
		"tick 2000":      func(_ *arena, f *padFrame) bool { return f.Tick == 2000 },
		"an absent seat": func(_ *arena, f *padFrame) bool { return !f.Present(1) && f.Inputs[0].Buttons&4 != 0 },
		"one value":      func(_ *arena, f *padFrame) bool { return f.Inputs[1].X == -93 },
		"a chord":        func(_ *arena, f *padFrame) bool { return f.Inputs[0].Buttons == 0x29 },
		"a corner":       func(_ *arena, f *padFrame) bool { return f.Inputs[0].X == -128 && f.Inputs[0].Y == 127 },
		"a third seat":   func(_ *arena, f *padFrame) bool { return len(f.Inputs) > 2 && f.Inputs[2].X < 0 },
		"a held button": func(s *arena, f *padFrame) bool {
			s.Held = (s.Held + 1) * int32(f.Inputs[0].Buttons>>3&1)
			return s.Held == 180
		},
	} {
		t.Run(name, finds(when(condition), "Sum", simtest.Repeat))
	}
}

func TestFaultsOfEachKind(t *testing.T) {
	type saved struct {
		Part forgetful
		Sum  uint8
	}
	t.Run("a forgotten field", finds(rules(nil, func(s *saved, f *padFrame) {
		s.Part.lost += uint8(f.Inputs[0].X)
		if f.Tick%50 == 49 {
			s.Sum = s.Part.lost
		}
	}), "Sum", simtest.Restore))

	t.Run("a field that is forgotten for a tick", finds(rules(nil, func(s *saved, f *padFrame) {
		s.Sum += s.Part.lost
		s.Part.lost = 0
		if f.Inputs[0].X == -93 {
			s.Part.lost = 1
		}
	}), "Sum", simtest.Restore))

	t.Run("sharing for a tick", finds(rules(nil, func(s *arena, f *padFrame) {
		if len(s.A) > 0 {
			s.A[0]++
			s.Sum = s.B[0]
			s.A, s.B = nil, nil
		}
		if f.Inputs[0].X == -93 {
			s.A = []int32{0}
			s.B = s.A
		}
	}), "B", simtest.Sharing))

	idle := func(*arena, *padFrame) {}
	t.Run("a map in Init", finds(rules(func(s *arena) { s.Sum = first() }, idle), "Sum", simtest.SecondMatch))
	t.Run("a random Init", finds(rules(func(s *arena) { s.Sum = rand.Int32() }, idle), "Sum", simtest.SecondMatch))

	t.Run("spare capacity", finds(rules(func(s *arena) {
		all := make([]int32, 4)
		s.A, s.B = all[:2], all[2:]
	}, func(s *arena, f *padFrame) {
		if f.Inputs[0].X == 5 {
			s.A = append(s.A, 9)[:2]
		}
	}), "B[0]", simtest.Sharing))

	buffer := make([]int32, 0, 8)
	t.Run("a buffer that all matches share", finds(rules(nil, func(s *arena, f *padFrame) {
		if len(s.A) > 0 {
			s.Sum += s.A[0]
		}
		s.A = append(buffer, int32(f.Inputs[0].X)) //nolint:gocritic // the planted fault
	}), "Sum", simtest.Network, simtest.Rollback, simtest.Repeat, simtest.Restore))

	t.Run("capacity", finds(rules(nil, func(s *arena, _ *padFrame) {
		s.A = append(s.A, 1)[:(len(s.A)+1)%20]
		s.Sum = int32(cap(s.A))
	}), "Sum", simtest.Restore))

	t.Run("ties among 20", finds(rules(nil, func(s *arena, _ *padFrame) {
		units := map[int32]bool{}
		for id := range int32(20) {
			units[id] = true
		}
		ids := slices.Collect(maps.Keys(units))
		sort.Slice(ids, func(i, j int) bool { return ids[i]/2 < ids[j]/2 })
		s.Sum = ids[0]
	}), "Sum", simtest.Repeat))

	var cache map[int8]int32
	t.Run("a cache that Init empties", finds(rules(func(*arena) { cache = map[int8]int32{} }, func(s *arena, f *padFrame) {
		if _, ok := cache[f.Inputs[0].X]; !ok {
			cache[f.Inputs[0].X] = int32(f.Tick)
		}
		s.Sum = cache[f.Inputs[0].X]
	}), "Sum", simtest.Restore))

	var previous int8
	t.Run("the last input in a variable", finds(rules(func(*arena) { previous = 0 }, func(s *arena, f *padFrame) {
		if f.Inputs[0].X == 3 && previous == 3 {
			s.Sum++
		}
		previous = f.Inputs[0].X
	}), "Sum", simtest.Restore, simtest.Rollback, simtest.Repeat))

	var longest kernel.Tick
	t.Run("a record in a variable", finds(rules(nil, func(s *arena, f *padFrame) {
		longest = max(longest, f.Tick)
		if f.Tick == 0 && longest > 150 {
			s.Sum++
		}
	}), "Sum", simtest.SecondMatch))
}

func TestCorrectGamesPass(t *testing.T) {
	type unit struct {
		HP   int32
		Path []int8
	}
	type busy struct {
		Rand   kernel.Rand
		Units  kernel.Table[unit]
		Scores map[int8]*int32
		Queue  []pad
		Front  []int32
		Back   []int32
		Part   forgetful
		Order  []int8 `isotick:"-"`
	}
	squares := map[int8]int32{}
	for name, step := range map[string]func(*busy, *padFrame){
		"sorted keys in scratch": func(s *busy, f *padFrame) {
			s.Scores[f.Inputs[0].X%8] = new(int32)
			s.Order = slices.AppendSeq(s.Order[:0], maps.Keys(s.Scores))
			slices.Sort(s.Order)
			for _, k := range s.Order {
				*s.Scores[k] += int32(s.Rand.IntN(9))
				kernel.Emit(f, k)
			}
		},
		"a queue and two buffers": func(s *busy, f *padFrame) {
			s.Queue = append(s.Queue, f.Inputs...)
			if len(s.Queue) > 9 {
				s.Queue = s.Queue[3:]
			}
			s.Back = append(s.Back[:0], int32(s.Queue[0].X))
			s.Front, s.Back = s.Back, s.Front
		},
		"a pure cache": func(s *busy, f *padFrame) {
			x := f.Inputs[0].X
			if _, ok := squares[x]; !ok {
				squares[x] = int32(x) * int32(x)
			}
			s.Part.kept += uint8(squares[x])
		},
		"entities": func(s *busy, f *padFrame) {
			s.Units.Add(unit{HP: int32(f.Inputs[1].X % 8)})
			for id, u := range s.Units.All() {
				u.HP--
				u.Path = append(u.Path, f.Inputs[0].Y)
				if u.HP < 0 {
					s.Units.Remove(id)
					kernel.Emit(f, id)
				}
			}
		},
		"room for two seats": func(s *busy, f *padFrame) {
			var xs [2]int8
			for seat, in := range f.Inputs {
				xs[seat] = in.X
			}
			s.Part.kept += uint8(xs[1])
		},
		"an end at once": func(_ *busy, f *padFrame) { f.End() },
	} {
		t.Run(name, func(t *testing.T) {
			s := suite(t, rules(func(s *busy) { s.Scores = map[int8]*int32{} }, step))
			s.Runs, s.Ticks = 7, 60
			s.Check(t)
		})
	}
}

func TestAnEndIsBlamedOnTheSystemThatCalledIt(t *testing.T) {
	for name, ends := range map[string]func(*forgetful) bool{
		"map order":         func(*forgetful) bool { return first() == 2 },
		"a forgotten field": func(s *forgetful) bool { return s.lost == 0 },
	} {
		s := suite(t, rules(nil, func(s *forgetful, f *padFrame) {
			f.Mark("victory")
			if f.Tick == 5 && ends(s) {
				f.End()
			}
			f.Mark("cleanup")
			s.kept++
			s.lost = 1
		}))
		if f := failure(t, s); f.System != "victory" {
			t.Errorf("%s is blamed on %q", name, f.System)
		}
	}
}
