package simtest

import (
	"errors"
	"testing"

	"github.com/isotick/isotick/internal/proptest/recording"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

func shortSuite(t *testing.T, g fieldGame) *Suite[field, order] {
	s := New(g)
	s.Runs, s.Ticks = 3, 100
	s.SkipFreshProcess = true
	s.Dir = t.TempDir()
	return s
}

// laggedGame returns a game whose state depends on every lag.
func laggedGame(then func(s *field, f *kernel.Frame[order], lag kernel.Lag)) fieldGame {
	g := newFieldGame()
	g.Decide = func(s *field, f *kernel.Frame[order]) {
		f.Mark("hits")
		for _, in := range f.Inputs {
			s.Sum += int32(in.Lag)
			then(s, f, in.Lag)
		}
	}
	return g
}

func TestGameWithLagsPassesAndGetsThemUpToTheLimit(t *testing.T) {
	seen := map[kernel.Lag]bool{}
	var highest kernel.Lag
	c, err := shortSuite(t, laggedGame(func(_ *field, _ *kernel.Frame[order], lag kernel.Lag) {
		seen[lag] = true
		highest = max(highest, lag)
	})).Cover()
	testkit.OK(t, err)
	if highest != kernel.MaxLag || len(seen) < 20 {
		t.Errorf("the game saw %d lags, up to %d", len(seen), highest)
	}
	if c.Hosted.Commands == 0 || c.Of(Network).Ticks <= c.Hosted.Ticks || c.Of(Network).CutShort != "" {
		t.Errorf("the network was not covered: %v", c)
	}
}

func TestGameThatEndsSoonerWithoutLagsPasses(t *testing.T) {
	g := newFieldGame()
	g.Decide = func(s *field, f *kernel.Frame[order]) {
		for _, in := range f.Inputs {
			s.Owners += int32(in.Lag)
		}
		if f.Tick == 40 && s.Owners < 10 {
			f.End()
		}
	}
	c, err := shortSuite(t, g).Cover()
	testkit.OK(t, err)
	if network := c.Of(Network); network.Skipped != "" || network.CutShort != "" {
		t.Error(c)
	}
}

func TestPanicInDecideThatNeedsALagIsNamedAndSaved(t *testing.T) {
	g := laggedGame(func(_ *field, _ *kernel.Frame[order], lag kernel.Lag) {
		if lag == kernel.MaxLag {
			panic("too old")
		}
	})
	f := wantFailure(t, shortSuite(t, g).Run())
	if f.Property != NoPanic || f.System != "hits" || f.Tick != 0 {
		t.Error(f)
	}
	err := replays.Verify(g, testkit.Must(recording.Open(f.Replay)).Replay)
	if _, ok := errors.AsType[*replays.PanicError](err); !ok {
		t.Errorf("the replay gives %v", err)
	}
}

func TestMeshFaultIsFoundAndKeepsTheInputsThatWerePlayed(t *testing.T) {
	inMesh := false
	tc := hostedCase(t, laggedGame(func(s *field, f *kernel.Frame[order], _ kernel.Lag) {
		if inMesh && f.Tick == 30 {
			s.Weather++
		}
	}))
	stretch := span{0, 40}
	config := tc.networkConfig(stretch)
	give := config.Input
	config.Input = func(seat kernel.Seat, tick kernel.Tick) order {
		inMesh = true
		return give(seat, tick)
	}
	if !tc.hasLags(stretch) {
		t.Fatal("the script has no lags")
	}
	f := wantFailure(t, tc.runPass(pass{Network, func() { tc.playMeshWithoutLags(stretch, config) }}))
	if f.Tick != 30 || f.Field != "Weather" || tc.hasLags(stretch) {
		t.Errorf("got %v; the script has lags: %t", f, tc.hasLags(stretch))
	}
}

func TestGamesThatDifferOnlyInDecideAreToldApartInAFreshProcess(t *testing.T) {
	with := newFieldGame()
	without := with
	with.Decide = func(*field, *kernel.Frame[order]) {}
	if New(with).subject() == New(without).subject() {
		t.Error("both games have one subject")
	}
}
