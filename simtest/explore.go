package simtest

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/proptest/inputgen"
	"github.com/isotick/isotick/kernel"
)

const (
	// timeLimit cuts a run short when steps cost far more than the size of the state suggests.
	timeLimit   = 20 * time.Second
	enoughTicks = 300 // for a run that was cut short to pass
	// overtime lets a run reach enoughTicks and the late game, so that a busy machine or the race detector neither
	// fails a correct game nor passes a faulty one.
	overtime = 100 * time.Second
	// forwardShare is about how many times longer a sampled match takes than its forward run.
	forwardShare = 8

	leastMatches    = 3 // the third is the first in which seats come and go
	mostLongMatches = 14
)

// explorer decides which matches a run plays, and for how long.
type explorer[S, I any] struct {
	*checker[S, I]
	began     time.Time
	soakTime  time.Duration
	firstCase *testCase[S, I]
	played    archive[S, I]

	usualMatches, longMatches int
	usualWork, longWork       int64
	unhurried                 int  // matches with busy players that reached the late game, or were free to
	reachedLate               bool // a long match did
}

// explore plays the suite's matches, and more for as long as a soak lasts. Without Runs, the clock cuts a slow game short.
func (c *checker[S, I]) explore(soak time.Duration) (Coverage, error) {
	e := &explorer[S, I]{checker: c, soakTime: soak}
	for _, phase := range []func() error{e.followReplays, e.playUsual, e.playSoak, e.playFirstAgain, e.repeatAfresh} {
		if err := phase(); err != nil {
			return c.coverage(), err
		}
	}
	return c.coverage(), nil
}

// finish counts a match that passed, or explains why it did not. A match that the clock stopped is neither.
func (e *explorer[S, I]) finish(t *testCase[S, I], err error) error {
	if errors.Is(err, errLate) {
		e.tally.stopped = true
		return nil
	}
	if err != nil {
		return t.explain(err)
	}
	e.tally.addMatch(t.first, len(t.ticks), t.ended, t.sampled)
	e.tally.seats = max(e.tally.seats, t.match.Seats)
	for _, k := range t.ticks {
		e.tally.newOwners += k.fresh.Len()
	}
	if t.cut {
		e.tally.note(fmt.Sprintf("the clock ended a match on tick %d, after %d of its %d ticks", t.first+len(t.ticks), len(t.ticks), t.length))
	}
	if e.firstCase == nil {
		e.firstCase = t
	} else {
		t.release()
	}
	e.played.add(t)
	return nil
}

func (e *explorer[S, I]) play(p plan) error {
	before := e.work
	t, err := e.playMatch(p)
	if p.long {
		e.longMatches++
		e.longWork += e.work - before
		e.reachedLate = e.reachedLate || len(t.ticks) >= lateTicks
	} else {
		e.usualMatches++
		e.usualWork += e.work - before
	}
	hadRoom := len(t.ticks) >= lateTicks || t.ended && p.length >= lateTicks
	if err == nil && hadRoom && p.style != inputgen.Idle {
		e.unhurried++
	}
	return e.finish(t, err)
}

// limit sets the deadline of the next match, counted from the beginning of the run. A run with Runs has none.
func (e *explorer[S, I]) limit(d time.Duration) {
	if e.Runs == 0 {
		e.deadline = e.began.Add(d)
	}
}

// aimAt returns when a forward run must end for its match to be checked by a time, counted from the beginning of the run.
// The deadline is later, so that a match that runs over is not played in vain.
func (e *explorer[S, I]) aimAt(d time.Duration) time.Time {
	e.limit(2*d + timeLimit)
	return time.Now().Add((d - time.Since(e.began)) / forwardShare)
}

func (e *explorer[S, I]) followReplays() error {
	e.began = time.Now()
	for _, r := range e.recordings {
		var stopAt time.Time
		if e.Runs == 0 {
			stopAt = e.aimAt(max(timeLimit, e.soakTime) + overtime)
		}
		t, err := e.followReplay(r, stopAt)
		if errors.Is(err, errLate) {
			e.tally.note(fmt.Sprintf("there was no time to follow %s; set Suite.Runs, which has no time limit", r.path))
		}
		if err := e.finish(t, err); err != nil {
			return err
		}
	}
	e.work = 0
	return nil
}

func (e *explorer[S, I]) playUsual() error {
	e.began = time.Now()
	if e.Runs > 0 {
		return e.playCounted()
	}
	e.timed = e.began
	defer func() { e.timed = time.Time{} }()
	// A slow game would spend all its time on the short matches, so the long ones go before the rest of them.
	if err := e.playShort(e.shortOfTime); err != nil {
		return err
	}
	if err := e.playLong(); err != nil {
		return err
	}
	if err := e.playShort(func() bool { return false }); err != nil {
		return err
	}
	if e.tally.stopped && e.tally.ticks < enoughTicks {
		return fmt.Errorf("simtest: %s is too slow to judge: %d ticks were checked in %v, and a pass takes %d; "+
			"set Suite.Runs, which has no time limit, or a smaller Suite.Match", e.game.Name, e.tally.ticks, timeLimit+overtime, enoughTicks)
	}
	return nil
}

// playCounted plays Suite.Runs matches. The last of several is a long one, if none before it was.
func (e *explorer[S, I]) playCounted() error {
	for run := range e.Runs {
		p := e.planFor(run)
		if run > 0 && run == e.Runs-1 && e.needsLong() {
			p = longPlan(0, lateTicks)
		}
		if err := e.play(p); err != nil {
			return err
		}
	}
	return nil
}

// playShort plays the usual matches until their work is done, their time is up, or it is told to yield.
func (e *explorer[S, I]) playShort(yield func() bool) error {
	for e.usualWork < totalWork || e.usualMatches < leastMatches {
		limit := timeLimit
		if e.tally.ticks < enoughTicks {
			limit += overtime
		}
		if time.Since(e.began) >= limit {
			e.tally.stopped = true
			return nil
		}
		if e.usualMatches > 0 && yield() {
			return nil
		}
		e.limit(limit)
		if err := e.play(e.planFor(e.usualMatches)); err != nil {
			return err
		}
	}
	return nil
}

func (e *explorer[S, I]) needsLong() bool { return e.Ticks == 0 && e.unhurried < 2 }

// playLong plays sampled matches into the late game, if the usual ones could not afford it.
func (e *explorer[S, I]) playLong() error {
	if !e.needsLong() {
		return nil
	}
	for e.longMatches < mostLongMatches && e.tally.matches > 0 {
		if e.longMatches > 0 && time.Since(e.began) > timeLimit+overtime/2 {
			return nil
		}
		onlyBotsPlayed := e.Bot != nil && e.longMatches == 1
		owed := !e.reachedLate && e.longMatches < len(longCasts) || onlyBotsPlayed
		affordable := e.longWork < totalWork/2 && time.Since(e.began) < timeLimit/2
		if !owed && !affordable {
			return nil
		}
		p := longPlan(e.longMatches, lateTicks)
		p.stopAt = e.aimAt(timeLimit + overtime)
		e.deadline = time.Time{} // the length of the forward run bounds the rest
		if err := e.play(p); err != nil {
			return err
		}
	}
	return nil
}

// playSoak shares its work between more of the usual matches and ever longer ones, each twice the last.
func (e *explorer[S, I]) playSoak() error {
	if e.soakTime == 0 {
		return nil
	}
	e.soak = e.soakTime
	defer func() { e.tally.stopped = false }() // the clock is how every soak ends
	// The numbers must not depend on how many long matches the clock has allowed so far.
	e.longMatches = mostLongMatches
	e.usualWork, e.longWork = 0, 0
	length := 2 * lateTicks
	for time.Since(e.began) < e.soakTime {
		e.limit(e.soakTime)
		p := e.planFor(e.usualMatches)
		if e.Ticks == 0 && e.longWork <= 3*e.usualWork {
			length = min(2*length, e.longestMatch())
			p = longPlan(e.longMatches, length)
			p.stopAt = e.aimAt(e.soakTime + e.soakTime/2)
		}
		if err := e.play(p); err != nil {
			return err
		}
	}
	return nil
}

// longestMatch returns the most ticks of a soak's match, whose inputs must fit in memory.
func (e *explorer[S, I]) longestMatch() int {
	if seatCount := cmp.Or(e.Match.Seats, e.tally.seats); seatCount > kernel.MaxSeats {
		return longestTicks * 16 / seatCount
	}
	return longestTicks
}

// shortOfTime reports whether the time limit has passed, or steps are so slow that it will pass with little work done. The
// passes then use fewer repeats and a shorter network match, to reach more ticks.
func (c *checker[S, I]) shortOfTime() bool {
	if c.timed.IsZero() {
		return false
	}
	spent := time.Since(c.timed)
	farBehind := spent > timeLimit/8 && c.work < totalWork/64
	return spent > timeLimit || farBehind
}

// playFirstAgain plays a match again after all the others. That finds what drifts slowly, such as a clock in seconds or a
// high score kept in a package variable.
func (e *explorer[S, I]) playFirstAgain() error {
	e.deadline = time.Time{}
	if e.tally.ticks == 0 {
		return fmt.Errorf("simtest: no tick of %s was played, so nothing was tested", e.game.Name)
	}
	t := e.firstCase
	return t.explain(t.runPass(pass{SecondMatch, func() { t.followTo(t.start(), len(t.ticks)) }}))
}

func (e *explorer[S, I]) repeatAfresh() error {
	if e.SkipFreshProcess {
		return nil
	}
	t, err := e.inFreshProcess(e.played.newestFirst())
	if err != nil {
		return t.explain(err)
	}
	return nil
}

func (t *testCase[S, I]) explain(err error) error {
	if f, ok := errors.AsType[*Failure](err); ok {
		return t.report(f)
	}
	return err
}
