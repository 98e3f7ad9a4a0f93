package simtest

import (
	"cmp"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/isotick/isotick/internal/testkit"
	"github.com/isotick/isotick/kernel"
)

func checkerOf(init func(*int), step func(*int, *kernel.Frame[bool])) *checker[int, bool] {
	return testkit.Must(newChecker(New(kernel.Game[int, bool]{
		Name: "count", TickRate: 60, Step: step,
		Init: func(s *int, _ kernel.Match) error { init(s); return nil },
	}), 1))
}

func TestSlowGames(t *testing.T) {
	for _, c := range []struct {
		step, most time.Duration
		passes     bool
	}{
		{time.Millisecond, timeLimit + time.Second, true},
		{15 * time.Millisecond, timeLimit + overtime, true}, // as on a busy machine, with the race detector
		{time.Second, timeLimit + overtime + time.Minute, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			summary, err := checkerOf(func(*int) {}, func(*int, *kernel.Frame[bool]) { time.Sleep(c.step) }).explore(0)
			if !c.passes {
				testkit.WantError(t, err, "too slow")
			} else if err != nil {
				t.Errorf("with steps of %v: %v", c.step, err)
			}
			if took := time.Since(began); took > c.most {
				t.Errorf("with steps of %v it took %v: %s", c.step, took, summary)
			}
		})
	}
}

// overTheNetwork runs the first match forward, and then only between sessions.
func overTheNetwork(t *testing.T, c *checker[int, bool]) *Failure {
	trial := c.newTrial(script[bool]{match: c.Match}, c.planFor(0))
	trial.source = trial.players()
	err := trial.run(pass{Network, trial.network})
	f, ok := errors.AsType[*Failure](err)
	if !ok {
		t.Fatalf("got %v, want a failure", err)
	}
	return f
}

func TestNetworkPassComparesThePeers(t *testing.T) {
	var alone *int // the state of the forward run, which comes first
	f := overTheNetwork(t, checkerOf(func(*int) {}, func(s *int, f *kernel.Frame[bool]) {
		if alone = cmp.Or(alone, s); s != alone && f.Tick == 40 {
			*s++
		}
	}))
	if f.Property != Network || f.Tick != 40 {
		t.Error(f)
	}
}

func TestNetworkIsNotBlamedForAnInitThatVaries(t *testing.T) {
	for name, value := range map[string]func(call int) int{
		"the peers differ": func(call int) int { return call % 2 },
		"the peers agree":  func(call int) int { return min(call, 2) },
	} {
		calls := 0
		f := overTheNetwork(t, checkerOf(func(s *int) { calls++; *s = value(calls) }, func(*int, *kernel.Frame[bool]) {}))
		if f.Property != SecondMatch || f.System != inInit {
			t.Errorf("%s: %v", name, f)
		}
	}
}
