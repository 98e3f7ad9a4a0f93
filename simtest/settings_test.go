package simtest_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/leanovate/gopter/gen"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/simtest"
)

// thrice panics on the third press of a button.
var thrice = rules(nil, func(s *arena, f *padFrame) {
	s.Held += int32(f.Inputs[1].Buttons >> 9 & 1)
	if s.Held == 3 {
		panic("third press")
	}
})

func TestFailureIsShortAndItsReplayShowsIt(t *testing.T) {
	f := failure(t, suite(t, thrice))
	if f.Tick != 2 || !strings.Contains(f.Stack, "settings_test.go") {
		t.Error("want three ticks, and a stack that names the game")
	}
	err := replays.Verify(thrice, openReplay(t, f.Replay))
	if p, ok := errors.AsType[*replays.PanicError](err); !ok || p.Tick != f.Tick {
		t.Errorf("the replay gives %v", err)
	}
}

func TestPrintedSeedRepeatsAFailure(t *testing.T) {
	s := suite(t, thrice)
	s.ShrinkTime = -1
	usual := failure(t, s)
	t.Setenv("ISOTICK_SOAK", "1")
	soaked := failure(t, s)
	t.Setenv("ISOTICK_SOAK", "")
	t.Setenv("ISOTICK_SEED", strconv.FormatUint(soaked.Seed, 10))
	if again := failure(t, s); soaked.Seed == usual.Seed || !slices.Equal(again.Inputs, soaked.Inputs) {
		t.Error("want a new seed for the soak, and the same match from it")
	}
}

func TestFailureThatOnlyASoakReachesSaysSo(t *testing.T) {
	s := suite(t, rules(nil, func(s *arena, f *padFrame) { s.Sum /= int32(f.Tick - 150) }))
	s.Runs = 1
	s.ShrinkTime = -1
	s.Check(t)
	t.Setenv("ISOTICK_SOAK", "1")
	if f := failure(t, s); !strings.Contains(f.Error(), "ISOTICK_SOAK=2m") {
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
		testkit.WantError(t, s.Run(), name)
	}
}

func TestBotAndInputsReachASecret(t *testing.T) {
	secret := pad{0x9d37, 71, -45}
	g := when(func(_ *arena, f *padFrame) bool { return f.Inputs[0] == secret })
	byBot, byInputs := suite(t, g), suite(t, g)
	byBot.Bot = func(kernel.Seat, uint64) func(*arena) pad { return func(*arena) pad { return secret } }
	byInputs.Inputs = gen.OneConstOf(pad{}, secret)
	for _, s := range []*simtest.Suite[arena, pad]{byBot, byInputs} {
		if f := failure(t, s); f.Property != simtest.Repeat || f.Tick != 0 {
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
	if f := failure(t, s); f.Match.Seats != 5 {
		t.Error("want five seats")
	}
	s.Match.Seats = 3
	testkit.WantError(t, s.Run(), "too few")
}

func TestPanicInMakingABotIsNamed(t *testing.T) {
	s := suite(t, rules(nil, func(*arena, *padFrame) {}))
	s.Bot = func(kernel.Seat, uint64) func(*arena) pad { panic("no such bot") }
	if f := failure(t, s); f.Property != simtest.NoPanic || f.System != "Bot" {
		t.Error("want a panic in the bot")
	}
}

func TestInputsAreShownByValue(t *testing.T) {
	type order struct {
		Target *int8
		Chat   string
	}
	s := suite(t, kernel.Game[int8, order]{
		Name: "orders", TickRate: 60, Init: func(*int8, kernel.Match) error { return nil },
		Step: func(s *int8, f *kernel.Frame[order]) {
			if in := f.Inputs[0]; in.Target != nil {
				*s /= *in.Target - 7
			}
		},
	})
	s.Inputs = gen.Const(order{new(int8(7)), "\x00\n"})
	want := []string{`tick 0: {Target:7 Chat:"\x00\n"} | {Target:nil Chat:""}`}
	if f := failure(t, s); !slices.Equal(f.Inputs, want) {
		t.Errorf("want %s", want)
	}
}
