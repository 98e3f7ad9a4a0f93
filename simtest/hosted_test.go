package simtest

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/isotick/isotick/internal/proptest/recording"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

type order struct {
	Stick int8
	Shot  uint8 `isotick:"once"`
	Lag   kernel.Lag
}

type field struct{ Sum, Owners, Weather int32 }

type (
	fieldGame   = kernel.Game[field, order]
	fieldConfig = session.Config[field, order]
)

func newFieldGame() fieldGame {
	return fieldGame{
		Name: "field", TickRate: 20,
		Init: func(*field, kernel.Match) error { return nil },
		Step: func(s *field, f *kernel.Frame[order]) {
			f.Mark("orders")
			for seat, in := range f.Inputs {
				s.Sum = s.Sum*31 + int32(in.Stick) + int32(in.Shot)
				if f.Fresh(kernel.Seat(seat)) {
					s.Owners++
				}
			}
			f.Mark("weather")
			s.Weather++
		},
	}
}

// hostedCase returns a match of three seats that has been played forward, and has a hosted match planned.
func hostedCase(t *testing.T, g fieldGame) *testCase[field, order] {
	s := New(g)
	s.Match.Seats = 3
	s.Dir = t.TempDir()
	c := testkit.Must(newChecker(s, 1))
	tc := c.newTestCase(script[order]{match: c.Match, seed: 1}, c.planFor(1))
	tc.source = tc.players()
	testkit.OK(t, tc.run())
	tc.hosting = tc.planHosting()
	return tc
}

func wantFailure(t *testing.T, err error) *Failure {
	t.Helper()
	f, ok := errors.AsType[*Failure](err)
	if !ok {
		t.Fatalf("got %v, want a failure", err)
	}
	return f
}

// tampered plays a hosted match in which the peers of one role have another game or config.
func tampered(t *testing.T, victim role, tamper func(*fieldGame, *fieldConfig)) *Failure {
	t.Helper()
	tc := hostedCase(t, newFieldGame())
	open := func(r role, g fieldGame, c fieldConfig) (*session.Session[field, order], error) {
		if r == victim {
			tamper(&g, &c)
		}
		return tc.openHosted(r, g, c)
	}
	return wantFailure(t, tc.runPass(pass{Network, func() { tc.playHosted(open) }}))
}

func TestHostedPeerThatDiffersIsNamedWithItsFieldAndSystem(t *testing.T) {
	for victim, want := range map[role]string{
		asServer:    "on the server of a hosted match, where the state is not that of a forward run",
		asPredictor: "on a predicting client of a hosted match",
		inLockstep:  "on a lockstep client",
	} {
		f := tampered(t, victim, func(g *fieldGame, _ *fieldConfig) {
			step := g.Step
			g.Step = func(s *field, f *kernel.Frame[order]) {
				step(s, f)
				if f.Tick == 30 {
					s.Weather++
				}
			}
		})
		named := f.Property == Network && f.Tick == 30 && f.Field == "Weather" && f.System == "weather"
		if !named || !strings.Contains(f.Detail, want) {
			t.Errorf("%v: %v", victim, f)
		}
	}
}

func TestHostedCommandThatIsLostRepeatedOrSwappedFails(t *testing.T) {
	for want, change := range map[string]func(in, previous order) order{
		"neither played nor handed back": func(in, _ order) order { return order{Stick: in.Stick} },
		"played twice":                   func(_, previous order) order { return previous },
	} {
		f := tampered(t, asPredictor, func(_ *fieldGame, c *fieldConfig) {
			give := c.Input
			var previous order
			c.Input = func(seat kernel.Seat, tick kernel.Tick) order {
				in := give(seat, tick)
				if tick > 20 {
					return change(in, previous)
				}
				if in.Shot != 0 {
					previous = in
				}
				return in
			}
		})
		if f.Property != Network || !strings.Contains(f.Detail, want) {
			t.Errorf("want a command that was %s, got %v", want, f)
		}
	}
}

func TestCommandsMustBePlayedInOrderOrHandedBackOnce(t *testing.T) {
	a, b := command{1, "a"}, command{2, "b"}
	for name, c := range map[string]struct {
		played, handedBack []command
		sound              bool
	}{
		"late":                   {[]command{{5, "a"}, {6, "b"}}, nil, true},
		"one expires":            {[]command{b}, []command{a}, true},
		"swapped":                {[]command{{5, "b"}, {6, "a"}}, nil, false},
		"early":                  {[]command{{0, "a"}, b}, nil, false},
		"played and handed back": {[]command{a, b}, []command{b}, false},
		"handed back twice":      {[]command{a}, []command{b, b}, false},
	} {
		book := seatCommands{given: []command{a, b}, played: c.played, handedBack: c.handedBack}
		if problem, _ := book.audit(); (problem == "") != c.sound {
			t.Errorf("%s: the problem is %q", name, problem)
		}
	}
}

func TestHostedMatchRequiresProgress(t *testing.T) {
	f := tampered(t, inLockstep, func(_ *fieldGame, c *fieldConfig) { c.OnConfirm = nil })
	if f.Property != Network || !strings.Contains(f.Detail, "only 0 of the server's") {
		t.Error(f)
	}
}

// shrunk returns the report of a game that fails a hosted match. The clock stands still, so shrinking goes to its end.
func shrunk(t *testing.T, g fieldGame) (f *Failure) {
	t.Helper()
	tc := hostedCase(t, g)
	synctest.Test(t, func(t *testing.T) { f = wantFailure(t, tc.explain(tc.runPass(pass{Network, tc.hosted}))) })
	t.Log(f)
	return f
}

// No other pass guesses an input that is as old as an outage makes it.
func TestPredictThatWritesDuringAnOutageIsNamedAndShrunk(t *testing.T) {
	g := newFieldGame()
	g.Predict = func(s *field, _ kernel.Seat, last order, age int) order {
		if age > maxDepth {
			s.Weather++
		}
		return last
	}
	f := shrunk(t, g)
	if f.Property != ReadOnly || f.System != inPredict || f.Field != "Weather" || len(f.Inputs) > 4 {
		t.Error("want a write by Predict, with idle players")
	}
}

func TestPanicInPredictOfAHostedMatchIsNamed(t *testing.T) {
	g := newFieldGame()
	g.Predict = func(_ *field, _ kernel.Seat, _ order, age int) order { return [maxDepth + 1]order{}[age] }
	if f := shrunk(t, g); f.Property != NoPanic || f.System != inPredict || !strings.Contains(f.Stack, "hosted_test.go") {
		t.Error("want a panic in Predict, with its stack")
	}
}

func TestPanicThatOnlyAJoinerCausesIsShrunkAndSaved(t *testing.T) {
	g := newFieldGame()
	step := g.Step
	g.Step = func(s *field, f *kernel.Frame[order]) {
		step(s, f)
		if f.Tick > 0 && f.Fresh(2) {
			panic("no room")
		}
	}
	f := shrunk(t, g)
	if f.Property != NoPanic || f.System != "weather" || f.Tick != 1 {
		t.Error("want a panic on the first tick on which the seat can change hands")
	}
	err := replays.Verify(g, testkit.Must(recording.Open(f.Replay)).Replay)
	if p, ok := errors.AsType[*replays.PanicError](err); !ok || p.Tick != f.Tick {
		t.Errorf("the replay gives %v", err)
	}
}

func TestCoverageShowsTheHostedMatches(t *testing.T) {
	g := newFieldGame()
	g.Predict = func(s *field, _ kernel.Seat, _ order, _ int) order { return order{Stick: int8(s.Sum), Shot: 1} }
	s := New(g)
	s.Match.Seats = 4
	s.Runs, s.Ticks = 3, 100
	s.SkipFreshProcess = true
	c, err := s.Cover()
	testkit.OK(t, err)
	h := c.Hosted
	counted := h.Matches == 3 && h.LateJoins == 2 && h.Replaced > 0 && h.Commands > 0 && h.HandedBack > 0
	if !counted || c.Of(Network).Ticks <= h.Ticks || c.Of(Network).CutShort != "" || !strings.Contains(c.String(), "3 hosted matches") {
		t.Error(c)
	}
}
