package simtest_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/proptest/retest"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

// needsProcess skips a test where simtest cannot start a process, after checking that it says so.
func needsProcess(t *testing.T) {
	s := simtest.New(thrice)
	s.Runs, s.Ticks = 1, 1
	c, _ := s.Cover()
	reason := c.Of(simtest.FreshProcess).Skipped
	if runtime.GOARCH == "wasm" && !strings.Contains(reason, "wasm") {
		t.Fatalf("want to be told that wasm has no processes, got %v", c)
	}
	if strings.Contains(reason, "wasm") || strings.Contains(reason, "no process can be started") {
		t.Skip(reason)
	}
}

// memoized keeps the first value that it is given for each key, on the ticks that have one.
func memoized(key func(*padFrame) (int, bool)) kernel.Game[arena, pad] {
	memo := map[int]int32{}
	return rules(nil, func(s *arena, f *padFrame) {
		s.Held++
		f.Mark("paths")
		if k, ok := key(f); ok {
			if _, known := memo[k]; !known {
				memo[k] = s.Held
			}
			s.Sum = memo[k]
		}
	})
}

func TestCacheThatIsFilledOnceIsCaught(t *testing.T) {
	needsProcess(t)
	var seed uint64
	bySeed := rules(nil, func(*arena, *padFrame) {})
	bySeed.Init = func(s *arena, m kernel.Match) error {
		if seed == 0 {
			seed = m.Seed | 1
		}
		s.Sum = int32(seed)
		return nil
	}
	for name, c := range map[string]struct {
		game   kernel.Game[arena, pad]
		system string
	}{
		"on every tick":        {memoized(func(f *padFrame) (int, bool) { return int(f.Inputs[0].X), true }), "paths"},
		"in one match, late":   {memoized(func(f *padFrame) (int, bool) { return 0, f.Tick == 2100 || f.Tick == 2300 }), "paths"},
		"by Init (with a [+])": {bySeed, "Init"},
	} {
		t.Run(name, func(t *testing.T) {
			s := suite(t, c.game)
			s.Runs, s.ShrinkTime = 2, -1
			if f := failure(t, s); f.Property != simtest.FreshProcess || f.Field != "Sum" || f.System != c.system {
				t.Errorf("want a fresh process to differ in Sum, in %s", c.system)
			}
		})
	}
}

func TestFreshProcessFailureShrinks(t *testing.T) {
	needsProcess(t)
	s := suite(t, memoized(func(*padFrame) (int, bool) { return 0, true }))
	s.Runs, s.Ticks = 1, 40
	if f := failure(t, s); f.Property != simtest.FreshProcess || f.Tick != 1 {
		t.Error("want two ticks")
	}
}

// Both processes visit the rows in an order of their own.
func TestFreshProcessTellsTheRowsOfATableApart(t *testing.T) {
	needsProcess(t)
	for speed := range map[int32]bool{1: true, 2: true, 3: true} {
		t.Run(fmt.Sprint("speed/", speed), func(t *testing.T) {
			t.Parallel()
			s := simtest.New(rules(nil, func(s *arena, _ *padFrame) { s.Sum += speed }))
			s.Runs, s.Ticks = 1, 10
			if c, err := s.Cover(); err != nil || c.Of(simtest.FreshProcess).Ticks < 10 {
				t.Errorf("%v\n%v", err, c)
			}
		})
	}
}

func TestFreshProcessStartsWhereTheTestDid(t *testing.T) {
	needsProcess(t)
	if _, err := os.Stat("fresh_test.go"); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	s := suite(t, thrice)
	s.Runs, s.Ticks = 1, 2
	if c, err := s.Cover(); err != nil || c.Of(simtest.FreshProcess).Ticks != 2 {
		t.Errorf("%v\n%v", err, c)
	}
}

func TestFreshProcessThatNeverReachesTheSuiteIsReported(t *testing.T) {
	needsProcess(t)
	if retest.IsChild() {
		t.Fatal("the port is taken")
	}
	s := suite(t, thrice)
	s.Runs, s.Ticks = 1, 2
	if c, err := s.Cover(); err != nil || !strings.Contains(c.Of(simtest.FreshProcess).Skipped, "the port is taken") {
		t.Errorf("%v\n%v", err, c)
	}
}

func TestPanicInAFreshProcessIsAFailure(t *testing.T) {
	needsProcess(t)
	var table []int32
	s := suite(t, rules(nil, func(s *arena, f *padFrame) {
		if f.Tick == 0 {
			table = []int32{1}
		}
		s.Sum += table[0]
	}))
	s.Runs, s.Ticks, s.ShrinkTime = 1, 10, -1
	f, failed := errors.AsType[*simtest.Failure](s.Run())
	if !failed || f.Property != simtest.FreshProcess || !strings.Contains(f.Detail, "index out of range") {
		t.Errorf("got %v", f)
	}
}
