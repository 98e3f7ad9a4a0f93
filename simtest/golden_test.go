package simtest_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/simtest"
)

// goldenGame adds up its inputs, and adds one too many on the tick that is given.
func goldenGame(slip kernel.Tick) kernel.Game[int64, int8] {
	return kernel.Game[int64, int8]{
		Name: "sum/total", Version: "1", TickRate: 10,
		Init: func(*int64, kernel.Match) error { return nil },
		Step: func(s *int64, f *kernel.Frame[int8]) {
			*s += int64(f.Inputs[0])
			if f.Tick == slip {
				*s++
			}
		},
	}
}

// goldenT collects failures in place of a test.
type goldenT struct {
	testing.TB
	failures string
}

func (g *goldenT) Errorf(format string, args ...any) { g.failures += fmt.Sprintf(format+"\n", args...) }
func (g *goldenT) Fatalf(format string, args ...any) { g.Errorf(format, args...); runtime.Goexit() }

// wantGolden expects failures that hold all the parts, or none if there are no parts.
func wantGolden(t *testing.T, g kernel.Game[int64, int8], path string, parts ...string) {
	t.Helper()
	spy := &goldenT{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		simtest.Golden(spy, g, path)
	}()
	<-done
	if len(parts) == 0 && spy.failures != "" {
		t.Errorf("unexpected failure: %s", spy.failures)
	}
	for _, part := range parts {
		if !strings.Contains(spy.failures, part) {
			t.Errorf("%q is not in %q", part, spy.failures)
		}
	}
}

func openReplay(t *testing.T, path string) *replays.Replay {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.OK(t, err)
	r, err := replays.Open(bytes.NewReader(data), int64(len(data)))
	testkit.OK(t, err)
	return r
}

func TestGoldenRecordsOnlyWhenAskedAndNamesEachDifference(t *testing.T) {
	sound := goldenGame(-1)
	changed := goldenGame(417)
	dir := t.TempDir()
	first := filepath.Join(dir, "sum-total.replay")
	second := filepath.Join(dir, "more", "second.replay")

	t.Setenv("ISOTICK_RECORD", "")
	wantGolden(t, sound, dir, "no golden replay", "ISOTICK_RECORD=1")
	wantGolden(t, sound, second, "no golden replay", second)
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Fatalf("%v was recorded unasked", left)
	}

	t.Setenv("ISOTICK_RECORD", "1")
	panics := sound
	panics.Step = func(*int64, *kernel.Frame[int8]) { panic("boom") }
	wantGolden(t, panics, dir, "boom")
	wantGolden(t, sound, dir)
	wantGolden(t, sound, second)
	recorded, err := os.ReadFile(first)
	testkit.OK(t, err)

	wantGolden(t, changed, dir, first, second, "tick 417")
	wantGolden(t, panics, first, "boom", "golden_test.go")
	if now, _ := os.ReadFile(first); !bytes.Equal(now, recorded) {
		t.Error("a replay that differs was overwritten")
	}

	deaf := sound
	deaf.Step = func(*int64, *kernel.Frame[int8]) {}
	wantGolden(t, deaf, first, "first differs")

	testkit.OK(t, os.WriteFile(first, recorded[:len(recorded)/2], 0o644))
	wantGolden(t, sound, dir, first, "cut short")
	testkit.OK(t, os.WriteFile(first, []byte("something else entirely"), 0o644))
	wantGolden(t, sound, first, "not a replay")
}

func TestGoldenRecordsTheBot(t *testing.T) {
	t.Setenv("ISOTICK_RECORD", "1")
	g := goldenGame(-1)
	path := filepath.Join(t.TempDir(), "bot.replay")
	suite := simtest.New(g)
	suite.Ticks = 50
	suite.Bot = func(kernel.Seat, uint64) func(*int64) int8 { return func(*int64) int8 { return 7 } }
	suite.Golden(t, path)

	r := openReplay(t, path)
	p := testkit.Must(replays.NewPlayer(g, r))
	if err := p.Seek(r.End()); err != nil || *p.State() != 350 {
		t.Errorf("the sum is %d after %d ticks, want 350 after 50; error %v", *p.State(), r.End(), err)
	}
}

func TestGoldenInAFolderFromAnotherMachine(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("ISOTICK_RECORD", "1")
	wantGolden(t, goldenGame(-1), filepath.Join(dir, "A.REPLAY"))
	t.Setenv("ISOTICK_RECORD", "")
	openReplay(t, filepath.Join(dir, "A.REPLAY"))
	testkit.Must(0, os.WriteFile(filepath.Join(dir, "._A.replay"), []byte("\x00\x05\x16\x07"), 0o600))
	wantGolden(t, goldenGame(-1), dir)
	wantGolden(t, goldenGame(5), dir, "A.REPLAY")
}
