package simtest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/isotick/isotick/internal/inspect"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/kernel"
)

// Work is counted, not timed, so that a seed plays the same matches on every machine. A step costs more the larger the
// state is; the weights make a unit about a nanosecond.
const (
	totalWork = 1_500_000_000
	stepWork  = 250
	blockWork = 60   // each slice, map and pointer
	entryWork = 150  // each entry of a map
	constWork = 100  // hashing each value of the const data
	smallSize = 1024 // bytes past these count three times, since a large state has many entities to move
	initWork  = 20   // in steps

	minTicks = 64 // however heavy the game
	// timeLimit cuts a run short when steps cost far more than the size of the state suggests.
	timeLimit = 20 * time.Second
)

// checker is one run of a suite.
type checker[S, I any] struct {
	Suite[S, I]
	stateType  *schema.Type[S]
	inputType  *schema.Type[I]
	hasScratch bool

	first     *kernel.Sim[S, I] // the process's first Init may differ from later ones, so the first match uses it
	work      int64
	deadline  time.Time // zero for none
	changes   [4096]uint8
	constants *inspect.Constants
	constHash uint64 // of constants
}

func newChecker[S, I any](s *Suite[S, I], seed uint64) (*checker[S, I], error) {
	if s.Runs < 0 || s.Ticks < 0 {
		return nil, fmt.Errorf("simtest: Suite.Runs is %d and Suite.Ticks is %d; use a positive count, or 0 for the default", s.Runs, s.Ticks)
	}
	c := &checker[S, I]{Suite: *s, hasScratch: inspect.HasScratch(reflect.TypeFor[S]())}
	c.Seed = seed
	err := c.findSeats()
	if err != nil {
		return nil, err
	}
	if c.stateType, err = schema.For[S](); err == nil {
		c.inputType, err = schema.For[I]()
	}
	return c, err
}

// findSeats settles on one number of seats. A game that accepts two is not tried with others, since many assume two.
func (c *checker[S, I]) findSeats() error {
	given := c.Match.Seats != 0
	c.Match.Seats = cmp.Or(c.Match.Seats, 2)
	try := func(m kernel.Match) (err error) {
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("%s panics in Init: %v", c.game.Name, p)
			}
		}()
		c.first, err = kernel.New(c.game, m)
		return err
	}
	err := try(c.Match)
	if err == nil {
		return nil
	}
	for c.Match.Seats = 1; !given && c.Match.Seats <= kernel.MaxSeats; c.Match.Seats++ {
		if try(c.Match) == nil {
			return nil
		}
	}
	return fmt.Errorf("simtest: no match can start; if Init needs other seats or options, set Suite.Match: %w", err)
}

// plan is the shape of one match.
type plan struct {
	index   int
	length  int
	repeats int   // of each tick
	allowed int64 // the most work that it should take
}

// planFor puts short matches first, since their failures are the easiest to read, then the long ones that reach late
// ticks, then many of middling length.
func (c *checker[S, I]) planFor(index int) plan {
	p := plan{index, 100 << (index % 4), 2 << (index % 3), totalWork / 20}
	switch index % 1024 {
	case 0, 1, 2, 3:
		p.repeats = 32
	case 8:
		p.length, p.repeats, p.allowed = 4000, 40, totalWork/8
	case 9:
		p.length, p.repeats, p.allowed = 12_000, 24, totalWork/6
	case 10:
		p.length, p.repeats, p.allowed = 110_000, 2, totalWork/5
	}
	if c.Ticks > 0 {
		p.length, p.allowed = c.Ticks, math.MaxInt64
	}
	return p
}

func (c *checker[S, I]) explore(soak time.Duration) (summary string, err error) {
	if soak > 0 || c.Runs == 0 {
		c.deadline = time.Now().Add(cmp.Or(soak, timeLimit))
	}
	runs, ticks, note := 0, 0, ""
	for ; soak > 0 || runs < c.Runs || c.Runs == 0 && c.work < totalWork; runs++ {
		p := c.planFor(runs)
		t := c.newTrial(script[I]{match: c.Match, seed: verify.Link(c.Seed, uint64(runs))}, p)
		if c.Match.Seed == 0 && runs > 0 {
			t.match.Seed = t.seed
		}
		t.source = t.players()
		err := t.run(t.passes()...)
		ticks += len(t.ticks)
		if f := (*Failure)(nil); errors.As(err, &f) {
			return "", t.report(f)
		} else if errors.Is(err, errLate) {
			note = ", stopped by the clock"
			break
		} else if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("simtest: %s passed %d matches and %d ticks with seed %d%s", c.game.Name, runs, ticks, c.Seed, note), nil
}
