package simtest_test

import (
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

// realm has its few busy fields between two large ones.
type realm struct {
	Land    []byte
	Sum     int32
	Flash   int32
	Part    forgetful
	Scratch int32 `isotick:"-"`
	Sea     []byte
}

func realmOf(size int, step func(*realm, *padFrame)) kernel.Game[realm, pad] {
	return rules(func(s *realm) { s.Land, s.Sea = make([]byte, size/2), make([]byte, size/2) }, func(s *realm, f *padFrame) {
		f.Mark("grow")
		s.Land[int(f.Tick)%len(s.Land)] += uint8(f.Inputs[0].X)
		s.Flash = 0
		f.Mark("late")
		step(s, f)
	})
}

func TestLateFaultsInALargeStateAreNamed(t *testing.T) {
	var counter int32
	for name, c := range map[string]struct {
		step     func(*realm, *padFrame)
		property simtest.Property
		field    string
		tick     kernel.Tick
	}{
		"scratch that matters from tick 100": {func(s *realm, f *padFrame) {
			if f.Tick >= 100 {
				s.Sum += s.Scratch
			}
			s.Scratch = 1
		}, simtest.Scratch, "Sum", 100},
		"scratch that shows for one tick": {func(s *realm, f *padFrame) {
			if f.Tick == 2001 {
				s.Sea[9000] = uint8(s.Scratch)
			} else {
				s.Sea[9000] = 0
			}
			s.Scratch = 1
		}, simtest.Scratch, "Sea[9000]", 2001},
		"a map's order that shows for one tick": {func(s *realm, f *padFrame) {
			if f.Tick == 1777 {
				s.Flash = first()
			}
		}, simtest.Repeat, "Flash", 1777},
		"a map's order deep in a slice": {func(s *realm, f *padFrame) {
			for key := range map[uint8]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true} {
				if f.Tick == 1301 {
					s.Sea[9000] = 7*s.Sea[9000] + key
				}
			}
		}, simtest.Repeat, "Sea[9000]", 1301},
		"a field that is forgotten for one tick": {func(s *realm, f *padFrame) {
			s.Sum += int32(s.Part.lost)
			s.Part.lost = 0
			if f.Tick == 1500 {
				s.Part.lost = 1
			}
		}, simtest.Restore, "Sum", 1501},
		"a counter": {func(s *realm, f *padFrame) {
			if f.Tick == 1900 {
				counter++
				s.Sum = counter
			}
		}, simtest.SecondMatch, "Sum", 1900},
	} {
		t.Run(name, func(t *testing.T) {
			s := suite(t, realmOf(32<<10, c.step))
			s.Runs, s.ShrinkTime = 2, -1
			f := failure(t, s)
			if f.Property != c.property || f.Field != c.field || f.Tick != c.tick || f.System != "late" {
				t.Errorf("want %q in %s on tick %d", c.property, c.field, c.tick)
			}
		})
	}
}

func TestDefaultsReachTheLateGameOfALargeState(t *testing.T) {
	s := suite(t, realmOf(1<<20, func(s *realm, f *padFrame) { s.Sum /= int32(f.Tick - 2400) }))
	s.ShrinkTime = -1
	if f := failure(t, s); f.Property != simtest.NoPanic || f.Tick != 2400 {
		t.Error("want a panic on tick 2400")
	}
}

func TestLateFaultOfASampledMatchShrinks(t *testing.T) {
	s := suite(t, realmOf(32<<10, func(s *realm, f *padFrame) {
		if f.Tick >= 120 && f.Inputs[0].X != 0 {
			s.Sum += s.Scratch
		}
		s.Scratch = 1
	}))
	s.Runs = 2
	f := failure(t, s)
	if f.Tick != 120 || len(f.Inputs) != 2 {
		t.Error("want 120 idle ticks, and one press")
	}
}

func TestMemoryAndStepsDoNotGrowWithTicksTimesSize(t *testing.T) {
	const size, ticks = 256 << 10, 1600
	var steps int
	var peak int64
	s := suite(t, realmOf(size, func(_ *realm, f *padFrame) {
		steps++
		if f.Tick == ticks-1 && peak == 0 {
			peak = testkit.LiveHeap()
		}
	}))
	s.Runs, s.Ticks, s.SkipFreshProcess = 1, ticks, true
	before := testkit.LiveHeap()
	s.Check(t)
	if grown := peak - before; peak == 0 || grown > 16<<20 {
		t.Errorf("the heap grew by %d MiB", grown>>20)
	}
	if steps > 20*ticks {
		t.Errorf("%d steps for each tick", steps/ticks)
	}
}

func TestFaultThatHappensOnceIsReportedWithoutItsField(t *testing.T) {
	done := false
	s := suite(t, realmOf(32<<10, func(s *realm, f *padFrame) {
		if f.Tick == 1900 && !done {
			done = true
			s.Sum++
		}
	}))
	s.Runs, s.ShrinkTime = 2, -1
	if f := failure(t, s); f.Tick != 1900 || !strings.Contains(f.Detail, "once in a process") {
		t.Error("want tick 1900, and the reason why no field is named")
	}
}

func TestCoverageSaysWhatWasNotTested(t *testing.T) {
	s := suite(t, rules(nil, func(_ *arena, f *padFrame) {
		if f.Tick == 29 {
			f.End()
		}
	}))
	s.Runs, s.AllowSharing, s.SkipFreshProcess = 2, true, true
	c := testkit.Must(s.Cover())
	if c.Matches != 2 || c.Ticks != 60 || c.Furthest != 29 || c.Ended != 2 || c.Of(simtest.Network).Furthest != 29 {
		t.Errorf("got %v", c)
	}
	for _, want := range []string{
		"the furthest tick was 29", "nothing to test: the state has no scratch field", "SKIPPED: Suite.AllowSharing",
		"SKIPPED: Suite.SkipFreshProcess", "the game ended every match",
	} {
		if !strings.Contains(c.String(), want) {
			t.Errorf("%q is not in %v", want, c)
		}
	}
}
