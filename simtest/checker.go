package simtest

import (
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/proptest/inspect"
	"github.com/isotick/isotick/internal/proptest/novelty"
	"github.com/isotick/isotick/internal/proptest/retest"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
)

// checker is what the matches of one run of a suite share.
type checker[S, I any] struct {
	Suite[S, I]
	stateType *schema.Type[S]
	inputType *schema.Type[I]
	lags      schema.Lags[I]
	call      retest.Call // where a fresh process finds this suite

	snapshot   origin            // where matches start, if they do not branch off a replay
	recordings []*recorded[I]    // of Suite.Replay
	cold       *kernel.Sim[S, I] // the process's first Init may differ from later ones, so the first match uses it
	extraSeats int               // seats in some of the matches; 0 for no more than usual
	triesFull  bool              // some matches have as many seats as the game takes
	fullSeats  int               // that number; 0 until it is needed

	work      int64
	deadline  time.Time     // zero for none
	timed     time.Time     // when a run that timeLimit applies to began; zero for any other
	soak      time.Duration // set if only the soak reached the failure
	bytes     novelty.Bytes
	constants *inspect.Constants
	constHash uint64 // of constants
	tally     tally
}

// bareChecker returns a checker that has run none of the game's code.
func bareChecker[S, I any](s *Suite[S, I]) (c *checker[S, I], err error) {
	c = &checker[S, I]{Suite: *s, tally: newTally()}
	c.stateType, err = schema.For[S]()
	if err != nil {
		return nil, fmt.Errorf("simtest: no match can start: %w", err)
	}
	c.inputType, err = schema.For[I]()
	if err != nil {
		return nil, fmt.Errorf("simtest: no match can start: %w", err)
	}
	c.lags, err = c.inputType.Lags()
	if err != nil {
		return nil, fmt.Errorf("simtest: no match can start: %w", err)
	}
	return c, nil
}

func newChecker[S, I any](s *Suite[S, I], seed uint64) (*checker[S, I], error) {
	if s.Runs < 0 || s.Ticks < 0 {
		return nil, fmt.Errorf("simtest: Suite.Runs is %d and Suite.Ticks is %d; use a positive count, or 0 for the default", s.Runs, s.Ticks)
	}
	c, err := bareChecker(s)
	if err != nil {
		return nil, err
	}
	c.Seed = seed
	switch {
	case s.Snapshot != nil && s.Replay != "":
		return nil, errors.New("simtest: Suite.Snapshot and Suite.Replay are both set; use one in each suite")
	case s.Snapshot != nil:
		return c, c.openSnapshot()
	case s.Replay != "":
		return c, c.openReplays()
	}
	return c, c.findSeats()
}

// newMatch returns a test case that has its start, and no ticks yet. reseed lets a match that starts from Init have the
// test case's seed, if the suite sets none.
func (c *checker[S, I]) newMatch(seed uint64, p plan, reseed bool) (*testCase[S, I], error) {
	t := c.newTestCase(script[I]{origin: c.snapshot, match: c.Match, seed: seed}, p)
	switch {
	case c.recordings != nil:
		return t, t.branchOff(c.recordings[t.rand.IntN(len(c.recordings))])
	case c.Snapshot == nil && c.Match.Seed == 0 && reseed:
		t.match.Seed = seed
	}
	return t, nil
}

func (c *checker[S, I]) playMatch(p plan) (*testCase[S, I], error) {
	t, err := c.newMatch(hashchain.Link(c.Seed, uint64(p.index)), p, p.index > 0)
	larger := c.extraSeats > 0 && p.larger && !p.full
	switch {
	case p.full:
		t.match.Seats = c.mostSeats()
	case larger:
		t.match.Seats = c.extraSeats
	}
	if err == nil {
		t.property = NoPanic
		t.system = inBot
		err = t.guard(func() { t.source = t.players() })
	}
	if err == nil {
		err = t.run(t.passes()...)
	}
	// Many games assume two seats without saying so. A desync with more is still a fault, but a refusal is not.
	f, failed := errors.AsType[*Failure](err)
	if larger && failed && t.refusesSeats(f) {
		c.tally.note(fmt.Sprintf("no match had %d seats, because the game does not run with them", c.extraSeats))
		c.extraSeats = 0
		return c.playMatch(p)
	}
	return t, err
}
