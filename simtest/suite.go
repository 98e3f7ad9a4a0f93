package simtest

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/leanovate/gopter"

	"github.com/isotick/isotick/internal/proptest/inputgen"
	"github.com/isotick/isotick/internal/proptest/retest"
	"github.com/isotick/isotick/kernel"
)

// Suite tests one game. Make it with [New]; every field is optional.
type Suite[S, I any] struct {
	// Match is the match to play. With Seats 0 it has two seats, or else the fewest that Init accepts; a few matches
	// have four, if the game can run them. With Seed 0 each match gets another seed.
	Match kernel.Match
	// Snapshot is a saved state, such as a late game, that every match starts from. It holds its own Match.
	Snapshot []byte
	// Replay is the path of a replay, or of a folder of them. Each is followed with every check, and the other matches
	// branch off them at random ticks. They hold their own Match.
	Replay string
	// Invariant is called after Init and after each tick, and returns what is wrong with the state.
	Invariant func(state *S) error

	// Inputs generates values of I, in place of [Inputs]. The suite still holds, repeats and releases them.
	Inputs gopter.Gen
	// Bot makes a player for one seat of one match. Bots play every other match, to reach what random inputs do not.
	Bot func(seat kernel.Seat, seed uint64) func(state *S) I

	// Runs is the number of matches. With 0 they go on until a fixed amount of work is done.
	Runs int
	// Ticks is the length of each match that does not end sooner. With 0 the lengths vary, and some match reaches
	// the late game whatever the size of the state.
	Ticks int
	// Seed chooses the matches. 0 means 1, and ISOTICK_SEED overrides it.
	Seed uint64
	// AllowSharing accepts parts of the state that share memory, until a write to it changes a result.
	AllowSharing bool
	// SkipFreshProcess leaves out [FreshProcess], for a test or a TestMain that must not run twice at once.
	SkipFreshProcess bool
	// ShrinkTime limits the search for a shorter failing match. 0 means one second, or five where each try is slow. A
	// negative time means no search.
	ShrinkTime time.Duration
	// Dir is where a failure's replay goes. Empty means the system's temporary directory.
	Dir string

	game kernel.Game[S, I]
}

// Check fails the test unless the game has every [Property]. It is New(g).Check(t).
func Check[S, I any](t testing.TB, g kernel.Game[S, I]) {
	t.Helper()
	New(g).Check(t)
}

// New returns a suite with the defaults.
func New[S, I any](g kernel.Game[S, I]) *Suite[S, I] { return &Suite[S, I]{game: g} }

// Inputs returns the default generator for an input type. It favours zero, small numbers, single bits and the limits of
// each type, keeps a [kernel.Lag] within [kernel.MaxLag], and leaves a type that saves itself at its zero value.
func Inputs[I any]() gopter.Gen {
	return func(p *gopter.GenParameters) *gopter.GenResult {
		return gopter.NewGenResult(inputgen.Draw[I](&inputgen.Values{Rand: p.Rng}), gopter.NoShrinker)
	}
}

// Check is Run for a test: it logs the [Coverage], or stops the test with the error.
//
// For [FreshProcess] it runs its own test again in a new process, where the call only repeats the matches that it is sent.
func (s *Suite[S, I]) Check(t testing.TB) {
	t.Helper()
	name := ""
	if test, isTest := t.(*testing.T); isTest {
		name = test.Name()
	}
	coverage, err := s.run(name)
	if err != nil {
		t.Fatalf("%v", err)
		return
	}
	t.Logf("%s", coverage)
}

// Run plays matches until one fails, and returns a [*Failure] for it. Any other error says that the game or the suite
// is set up wrongly, or that the game is too slow for the defaults. A property that it had to skip or cut short is
// reported through package log.
func (s *Suite[S, I]) Run() error {
	coverage, err := s.run("")
	for _, p := range coverage.Properties {
		chosen := p.Property == Sharing && s.AllowSharing || p.Property == FreshProcess && s.SkipFreshProcess
		incomplete := p.Skipped != "" || p.CutShort != ""
		if err == nil && incomplete && !chosen {
			log.Printf("simtest: %s: %q: %s", coverage.Game, p.Property, p.status())
		}
	}
	return err
}

// Cover is Run for a caller that wants to know what was tested, up to the failure if there is one. It logs nothing.
func (s *Suite[S, I]) Cover() (Coverage, error) { return s.run("") }

// run takes the name of the calling test, if that is known.
func (s *Suite[S, I]) run(test string) (Coverage, error) {
	call := retest.Here(test, s.subject())
	if retest.IsChild() {
		return Coverage{}, s.answerParent(call)
	}
	seed, soak, err := environment(s.Seed)
	if err != nil {
		return Coverage{}, err
	}
	c, err := newChecker(s, seed)
	if err != nil {
		return Coverage{}, err
	}
	c.call = call
	return c.explore(soak)
}

// subject tells apart the games that one line of a test checks.
func (s *Suite[S, I]) subject() string {
	step := runtime.FuncForPC(reflect.ValueOf(s.game.Step).Pointer())
	decide := runtime.FuncForPC(reflect.ValueOf(s.game.Decide).Pointer())
	return fmt.Sprintf("%T %q %q %s %s", s, s.game.Name, s.game.Version, step.Name(), decide.Name())
}

// defaultSoak is what ISOTICK_SOAK=1 means.
const defaultSoak = time.Minute

func environment(seed uint64) (_ uint64, soak time.Duration, err error) {
	switch text := os.Getenv("ISOTICK_SOAK"); text {
	case "", "0":
	case "1":
		soak = defaultSoak
	default:
		soak, err = time.ParseDuration(text)
		if err != nil || soak <= 0 {
			return 0, 0, fmt.Errorf("simtest: ISOTICK_SOAK is %q; use 1, or a time such as 10m", text)
		}
	}
	if text := os.Getenv("ISOTICK_SEED"); text != "" {
		seed, err = strconv.ParseUint(text, 10, 64)
		if err != nil {
			return 0, 0, fmt.Errorf("simtest: ISOTICK_SEED is %q; use the whole number that a failure printed", text)
		}
	} else if seed == 0 && soak > 0 {
		seed = uint64(time.Now().UnixNano()) // so that each night's soak plays other matches
	}
	return cmp.Or(seed, 1), soak, nil
}
