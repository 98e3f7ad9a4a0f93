package simtest_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/leanovate/gopter/gen"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/simtest"
)

// thrice panics on the third press of a button.
var thrice = rules(nil, func(s *arena, f *padFrame) {
	if s.Held += int32(f.Inputs[1].Buttons >> 9 & 1); s.Held == 3 {
		panic("third press")
	}
})

func TestFailureIsShortAndItsReplayShowsIt(t *testing.T) {
	f := failure(t, suite(t, thrice).Run())
	if f.Tick != 2 || !strings.Contains(f.Stack, "settings_test.go") {
		t.Error("want three ticks, and a stack that names the game")
	}
	data, err := os.ReadFile(f.Replay)
	if err != nil {
		t.Fatal(err)
	}
	r, err := replays.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	var p *replays.PanicError
	if err := replays.Verify(thrice, r); !errors.As(err, &p) || p.Tick != f.Tick {
		t.Errorf("the replay gives %v", err)
	}
}

func TestPrintedSeedRepeatsAFailure(t *testing.T) {
	s := suite(t, thrice)
	s.ShrinkTime = -1
	usual := failure(t, s.Run())
	t.Setenv("ISOTICK_SOAK", "1")
	soaked := failure(t, s.Run())
	t.Setenv("ISOTICK_SOAK", "")
	t.Setenv("ISOTICK_SEED", strconv.FormatUint(soaked.Seed, 10))
	if again := failure(t, s.Run()); soaked.Seed == usual.Seed || !slices.Equal(again.Inputs, soaked.Inputs) {
		t.Error("want a new seed for the soak, and the same match from it")
	}
}

func TestFailureThatOnlyASoakReachesSaysSo(t *testing.T) {
	s := suite(t, rules(nil, func(s *arena, f *padFrame) { s.Sum /= int32(f.Tick - 150) }))
	s.Runs, s.ShrinkTime = 1, -1
	s.Check(t)
	t.Setenv("ISOTICK_SOAK", "1")
	if f := failure(t, s.Run()); !strings.Contains(f.Error(), "ISOTICK_SOAK=2m") {
		t.Error("the seed alone does not repeat this")
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, name := range []string{"ISOTICK_SOAK", "ISOTICK_SEED", "Suite.Inputs"} {
		s := suite(t, thrice)
		if name == "Suite.Inputs" {
			s.Inputs = gen.Int()
		} else {
			t.Setenv(name, "yes")
		}
		if err := s.Run(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBotAndInputsReachASecret(t *testing.T) {
	secret := pad{0x9d37, 71, -45}
	g := when(func(_ *arena, f *padFrame) bool { return f.Inputs[0] == secret })
	byBot, byInputs := suite(t, g), suite(t, g)
	byBot.Bot = func(kernel.Seat, uint64) func(*arena) pad { return func(*arena) pad { return secret } }
	byInputs.Inputs = gen.OneConstOf(pad{}, secret)
	for _, s := range []*simtest.Suite[arena, pad]{byBot, byInputs} {
		if f := failure(t, s.Run()); f.Property != simtest.Repeat || f.Tick != 0 {
			t.Error("want a map's order on tick 0")
		}
	}
}

func TestSeatsFallBackToWhatInitAccepts(t *testing.T) {
	g := thrice
	g.Init = func(_ *arena, m kernel.Match) error {
		if m.Seats < 5 {
			return errors.New("too few")
		}
		return nil
	}
	s := suite(t, g)
	if f := failure(t, s.Run()); f.Match.Seats != 5 {
		t.Error("want five seats")
	}
	s.Match.Seats = 3
	if err := s.Run(); err == nil || !strings.Contains(err.Error(), "too few") {
		t.Errorf("got %v", err)
	}
}
