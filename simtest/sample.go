package simtest

import (
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/kernel"
)

// A match is sampled when checking every tick in every way would take more work than its plan allows. The forward run
// still hashes each tick, and every pass runs each tick and compares its events. What is rationed is whatever costs as
// much as the state is large: comparing it, copying it and loading it.
const (
	lookInterval = 64      // the most ticks between two comparisons of the state
	lookAfter    = 4       // ticks that are compared after a load or a rollback
	closeSize    = 8 << 20 // up to this size of state, the second match and the zeroing of scratch compare every tick
	leastSamples = 128     // of repeated ticks, however large the state
	mostSuspects = 16

	// A sampled match is played again from its start as often as rerunTime allows, up to a number of times.
	mostReruns     = 4
	mostLateReruns = 32 // for a long or recorded match, which may be the only one that gets so far
	rerunTime      = time.Second
)

// sampling says which ticks of a match get the costly checks.
type sampling struct {
	sampled  bool
	suspects map[int]bool // ticks that probably took a rare branch
	close    span         // ticks that are compared for the moment, besides those at lookInterval
	pinned   span         // ticks that are searched for a difference that was noticed late
}

// span is the ticks from first up to, but not including, end.
type span struct{ first, end int }

func (s span) has(tick int) bool { return s.first <= tick && tick < s.end }

// samples is about how many copies of the state a pass of a sampled match can afford.
func (t *testCase[S, I]) samples() int {
	if t.shortOfTime() {
		return leastSamples
	}
	return int(min(max(t.allowed/t.stepCost(), leastSamples), 1<<20))
}

// draws reports whether a tick is among about count that are chosen at random from the match.
func (t *testCase[S, I]) draws(count int) bool { return t.rand.IntN(len(t.ticks)) < count }

// nearFault reports whether a tick is among the last few of a script that is being shrunk, where the fault is expected.
func (t *testCase[S, I]) nearFault(tick int) bool {
	if t.sampled {
		return t.shrinking && tick >= len(t.ticks)-lookAfter
	}
	return t.shrinking && tick >= len(t.ticks)-16
}

// singledOut reports whether a tick gets every check, whatever chance decides.
func (t *testCase[S, I]) singledOut(tick int) bool {
	suspect := t.suspects[tick] || t.suspects[tick-1]
	return t.nearFault(tick) || suspect && (t.sampled || t.recorded)
}

// looksAt reports whether the state is compared after a tick.
func (t *testCase[S, I]) looksAt(tick int) bool {
	switch {
	case !t.sampled:
		return true
	case t.shrinking:
		return t.nearFault(tick)
	}
	due := tick%lookInterval == lookInterval-1 || tick == len(t.ticks)-1
	return due || t.close.has(tick) || t.pinned.has(tick) || t.singledOut(tick)
}

// lookClosely has the rest of the pass compare every tick, unless the state is too large even for that.
func (t *testCase[S, I]) lookClosely() {
	if t.copySize() <= closeSize {
		t.close = span{0, len(t.ticks)}
	}
}

// disturbed has the next few ticks compared.
func (t *testCase[S, I]) disturbed(tick int) { t.close = span{tick, tick + lookAfter} }

// noticed is a difference that may have begun on an earlier tick, which was not compared.
type noticed struct {
	position
	got outcome
}

func (*noticed) Error() string { return "simtest: a difference began on a tick that was not compared" }

// differs ends the test case, because the step that sim has just taken did not turn out as in the forward run.
func (t *testCase[S, I]) differs(sim *kernel.Sim[S, I]) {
	t.encode(sim.State())
	comparesEveryTick := t.close == span{0, len(t.ticks)} && !t.shrinking
	previousAgreed := t.tick == 0 || comparesEveryTick || t.nearFault(t.tick-1)
	if !t.sampled || previousAgreed || t.pinned.has(t.tick) {
		panic(stop{t.diagnose()})
	}
	panic(stop{&noticed{t.position, t.got.clone()}})
}

// runPass runs a pass, and traces a difference that it notices late to its first tick.
func (t *testCase[S, I]) runPass(p pass) error {
	chance := *t.chance
	var play func(run func()) error
	play = func(run func()) error {
		t.property = p.property
		t.close = span{}
		*t.chance = chance
		return t.guardPages(run, func() error { return play(run) })
	}
	err := play(p.run)
	late, isLate := errors.AsType[*noticed](err)
	if !isLate || t.shrinking {
		return err
	}
	t.pinned = span{max(late.tick-lookInterval, 0), late.tick + 1}
	defer func() { t.pinned = span{} }()
	// The same disturbances bring most faults back. One that depends on chance needs many tries.
	for _, search := range []func(){p.run, t.repeatPinned} {
		if f, found := errors.AsType[*Failure](play(search)); found {
			return f
		}
	}
	return play(func() {
		t.position, t.got = late.position, late.got
		f := t.diagnose()
		f.Detail += fmt.Sprintf("\nit may have begun as early as tick %d, and did not happen again", t.first+t.pinned.first)
		panic(stop{f})
	})
}

func (t *testCase[S, I]) repeatPinned() {
	live := t.start()
	work := t.start()
	t.skipTo(live, t.pinned.first)
	if !t.sameState(live.State(), t.pinned.first) {
		return
	}
	for range 2 * manyRepeats {
		work.CopyFrom(live)
		t.followTo(work, t.pinned.end)
	}
}

// playOften plays a sampled match many more times. It copies nothing, so with a cheap Step it repeats every tick of even
// the largest state, and finds a difference that lasts. How often depends on the clock, so its work is not counted.
func (t *testCase[S, I]) playOften() {
	repeatedEnough := !t.sampled && !t.long || len(t.ticks) <= 2*minTicks
	if repeatedEnough || t.shrinking {
		return
	}
	defer func(work int64) { t.work = work }(t.work)
	deadline := time.Now().Add(rerunTime)
	reruns := mostReruns
	if t.long || t.recorded {
		reruns = mostLateReruns
	}
	for range reruns {
		sim := t.start()
		for t.next(sim) < len(t.ticks) {
			if time.Now().After(deadline) {
				return
			}
			t.followTo(sim, min(t.next(sim)+lookInterval, len(t.ticks)))
		}
	}
}
