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

	crowdSeats = 4
	minTicks   = 64 // however heavy the game
	// timeLimit cuts a run short when steps cost far more than the size of the state suggests.
	timeLimit   = 20 * time.Second
	enoughTicks = 300 // for a run that was cut short to pass
	// overtime lets a run reach enoughTicks, so that a busy machine or the race detector does not fail a correct game.
	overtime = 100 * time.Second
)

// checker is one run of a suite.
type checker[S, I any] struct {
	Suite[S, I]
	stateType  *schema.Type[S]
	inputType  *schema.Type[I]
	hasScratch bool

	first     *kernel.Sim[S, I] // the process's first Init may differ from later ones, so the first match uses it
	crowd     int               // seats in some of the matches; 0 for no more than usual
	work      int64
	deadline  time.Time     // zero for none
	timed     time.Time     // when a run that timeLimit applies to began; zero for any other
	soak      time.Duration // set if only the soak reached the failure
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

// findSeats settles on the usual number of seats, and on whether to try more.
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
		if !given {
			c.crowd = crowdSeats
		}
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

func (c *checker[S, I]) playMatch(index int) (*trial[S, I], error) {
	t := c.newTrial(script[I]{match: c.Match, seed: verify.Link(c.Seed, uint64(index))}, c.planFor(index))
	if c.Match.Seed == 0 && index > 0 {
		t.match.Seed = t.seed
	}
	crowded := c.crowd > 0 && index > 1 && index%5 == 1
	if crowded {
		t.match.Seats = c.crowd
	}
	t.property, t.system = NoPanic, inBot
	err := t.guard(func() { t.source = t.players() })
	if err == nil {
		err = t.run(t.passes()...)
	}
	// Many games assume two seats without saying so. A desync with more is still a fault, but a refusal is not.
	if f, failed := errors.AsType[*Failure](err); crowded && failed &&
		(t.want == nil || f.Stack != "" || f.Property == Invariant || f.Property == Network) {
		c.crowd = 0
		return c.playMatch(index)
	}
	return t, err
}

// explore plays the usual matches, and more for as long as a soak lasts. Without Runs, the clock cuts a slow game short.
func (c *checker[S, I]) explore(soak time.Duration) (summary string, err error) {
	began, limit := time.Now(), max(timeLimit, soak)
	if c.Runs == 0 && soak == 0 {
		c.timed = began
	}
	var opening *trial[S, I]
	runs, ticks, note := 0, 0, ""
	for ; ; runs++ {
		usual := runs < c.Runs || c.Runs == 0 && c.work < totalWork
		if !usual && time.Since(began) >= soak {
			break
		}
		if c.Runs == 0 {
			if c.deadline = began.Add(limit); ticks < enoughTicks {
				c.deadline = c.deadline.Add(overtime)
			}
		}
		t, err := c.playMatch(runs)
		if errors.Is(err, errLate) {
			note = ", stopped by the clock"
			break
		} else if err != nil {
			if !usual {
				c.soak = soak
			}
			return "", t.explain(err)
		}
		opening, ticks = cmp.Or(opening, t), ticks+len(t.ticks)
	}
	if note != "" && ticks < enoughTicks {
		return "", fmt.Errorf("simtest: %s is too slow to judge: %d ticks were checked in %v, and a pass takes %d; "+
			"set Suite.Runs, which has no time limit, or a smaller Suite.Match", c.game.Name, ticks, limit+overtime, enoughTicks)
	}
	c.deadline = time.Time{}
	if err := opening.encore(); err != nil {
		return "", opening.explain(err)
	}
	return fmt.Sprintf("simtest: %s passed %d matches and %d ticks with seed %d%s", c.game.Name, runs, ticks, c.Seed, note), nil
}

// hurried reports whether steps are so slow that the time limit is past, or near with little done. The passes then make
// do with fewer repeats and a shorter network match, to reach more ticks.
func (c *checker[S, I]) hurried() bool {
	if c.timed.IsZero() {
		return false
	}
	spent := time.Since(c.timed)
	return spent > timeLimit || spent > timeLimit/8 && c.work < totalWork/64
}

// encore plays a match again after all the others, for what drifts slowly: a clock in seconds, a record kept in a
// package variable.
func (t *trial[S, I]) encore() error {
	return t.guard(func() {
		t.property = SecondMatch
		sim := t.start()
		for range t.ticks {
			t.follow(sim)
		}
	})
}

func (t *trial[S, I]) explain(err error) error {
	if f, ok := errors.AsType[*Failure](err); ok {
		return t.report(f)
	}
	return err
}
