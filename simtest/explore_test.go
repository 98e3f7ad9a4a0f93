package simtest

import (
	"cmp"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/session"
)

func checkerOf(init func(*int), step func(*int, *kernel.Frame[bool])) *checker[int, bool] {
	return testkit.Must(newChecker(New(kernel.Game[int, bool]{
		Name: "count", TickRate: 60, Step: step,
		Init: func(s *int, _ kernel.Match) error { init(s); return nil },
	}), 1))
}

func TestSlowGamesEndInTimeAndOnlyTheSlowestFail(t *testing.T) {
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
	tc := c.newTestCase(script[bool]{match: c.Match}, c.planFor(0))
	tc.source = tc.players()
	err := tc.run(pass{Network, tc.network})
	f, ok := errors.AsType[*Failure](err)
	if !ok {
		t.Fatalf("got %v, want a failure", err)
	}
	return f
}

func TestNetworkPassComparesThePeers(t *testing.T) {
	var alone *int // the state of the forward run, which comes first
	f := overTheNetwork(t, checkerOf(func(*int) {}, func(s *int, f *kernel.Frame[bool]) {
		alone = cmp.Or(alone, s)
		if s != alone && f.Tick == 40 {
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
		varying := func(s *int) {
			calls++
			*s = value(calls)
		}
		f := overTheNetwork(t, checkerOf(varying, func(*int, *kernel.Frame[bool]) {}))
		if f.Property != SecondMatch || f.System != inInit {
			t.Errorf("%s: %v", name, f)
		}
	}
}

func TestNetworkPassConfirmsTicksWhenASeatIsAbsentFromTheStart(t *testing.T) {
	c := checkerOf(func(*int) {}, func(s *int, f *kernel.Frame[bool]) {
		if f.Present(1) {
			*s++
		}
	})
	s := script[bool]{match: kernel.Match{Seats: 3}}
	for range 30 {
		s.ticks = append(s.ticks, tick[bool]{inputs: make([]bool, 3), present: seats.Of(0, 2)})
	}
	tc := c.newTestCase(s, c.planFor(0))
	testkit.OK(t, tc.run(pass{Network, tc.network}))
	if got := c.coverage().Of(Network); got.Ticks != 30 {
		t.Errorf("got %+v", got)
	}
}

func TestNetworkPassRequiresProgress(t *testing.T) {
	c := checkerOf(func(*int) {}, func(*int, *kernel.Frame[bool]) {})
	tc := c.newTestCase(script[bool]{match: c.Match, ticks: []tick[bool]{{inputs: make([]bool, 2), present: seats.First(2)}}}, c.planFor(0))
	err := tc.run(pass{Network, func() {
		config := tc.networkConfig(span{0, 1})
		config.Ready = func(kernel.Seat, kernel.Tick) bool { return false }
		tc.play("lockstep", span{0, 1}, config, func(c session.Config[int, bool]) (*session.Session[int, bool], error) {
			return lockstep.New(tc.game, c, lockstep.Options{})
		})
	}})
	testkit.WantError(t, err, "confirmed no tick")
}

func TestSlowGameStillReachesTheLateGame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, err := checkerOf(func(*int) {}, func(*int, *kernel.Frame[bool]) { time.Sleep(3 * time.Millisecond) }).explore(0)
		if err != nil || c.Furthest < 2000 {
			t.Errorf("%v\n%v", err, c)
		}
	})
}

func TestSoakPlaysLongerMatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, err := checkerOf(func(*int) {}, func(*int, *kernel.Frame[bool]) { time.Sleep(time.Millisecond) }).explore(3 * time.Minute)
		if err != nil || c.Furthest < 2*lateTicks {
			t.Errorf("%v\n%v", err, c)
		}
	})
}

// slowToSave stands for a large state on a busy machine.
type slowToSave struct{}

func (*slowToSave) AppendState(b []byte) []byte { time.Sleep(8 * time.Millisecond); return b }
func (*slowToSave) LoadState([]byte) error      { return nil }

func TestBusyMachineDoesNotKeepACheapStepFromTheLateGame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, err := testkit.Must(newChecker(New(kernel.Game[slowToSave, bool]{
			Name: "heavy", TickRate: 60,
			Init: func(*slowToSave, kernel.Match) error { return nil },
			Step: func(*slowToSave, *kernel.Frame[bool]) {},
		}), 1)).explore(0)
		if err != nil || c.Furthest < 2000 {
			t.Errorf("%v\n%v", err, c)
		}
	})
}
