package simtest

import (
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/proptest/inspect"
	"github.com/isotick/isotick/kernel"
)

// otherPasses is about how many steps the passes take for each tick, besides the repeats.
const otherPasses = 8

// forward plays the match once. Nothing else steps meanwhile and the state is never copied, so caches are as cold, and
// memory as shared, as the game left them.
func (t *testCase[S, I]) forward() {
	sim := t.begin()
	state := sim.State()
	// Against the clock, a slow Step can afford no more than a large state.
	t.sampled = (t.long || len(t.ticks) > lateTicks) && !t.stopAt.IsZero()
	t.remember(state, true)
	t.checkInitPages(state)
	t.watchPages(sim)
	var scouted scout
	t.scoutState(&scouted, state, -1)
	t.checkInvariant(state, inInit)
	t.recordConst(state)

	broke := "" // the system since which the invariant has not held
	t.watch = func() {
		t.scoutSystem(&scouted)
		if t.watchesConst() {
			t.checkConst(state)
		}
		if t.traced && t.Invariant != nil {
			if t.holds(state) {
				broke = ""
			} else if broke == "" {
				broke = t.system
			}
		}
	}
	defer func() { t.watch = nil }()

	var work int64 // that checking every tick in every way would take
	n := 0
	for ; !sim.Ended() && t.hasTick(n, state, work); n++ {
		t.timeStep(sim, n)
		t.remember(state, t.nearFault(n+1))
		t.scoutState(&scouted, state, n)
		t.checkInvariant(state, broke)
		t.sweepPagesIfDue()
		if !t.watchesConst() && t.constants.Size > 0 && n%t.constInterval() == 0 {
			t.system = ""
			t.checkConst(state)
		}
		work += t.stepCost() * int64(t.repeats+otherPasses)
		t.sampled = t.sampled || work/2 > t.allowed
	}
	t.ticks = t.ticks[:n]
	t.ended = sim.Ended()
	t.lastHash = sim.Hash()
	t.system = ""
	t.checkConst(state)
	t.chooseSuspects(&scouted)
	t.tally.checked(NoPanic, t.first+n-1, n)
	if t.constants.Size > 0 {
		t.tally.checked(Const, t.first+n-1, n)
	}
	if t.hasPaged() {
		t.tally.checked(PageWrites, t.first+n-1, n)
	}
}

func (t *testCase[S, I]) begin() *kernel.Sim[S, I] {
	t.system = inInit
	if sim := t.cold; sim != nil && t.match.Seed == t.Match.Seed {
		t.cold = nil
		return sim
	}
	sim, err := t.open(&t.script)
	reseeded := t.from == "" && t.match.Seed != t.Match.Seed
	if err != nil && reseeded { // a game may refuse a seed
		t.match.Seed = t.Match.Seed
		return t.begin()
	}
	if err != nil {
		t.fail(SecondMatch, "", fmt.Sprintf("it accepted this match before: %v", err))
	}
	return sim
}

// remember adds the present outcome to the history, whole if there is room or it is needed.
func (t *testCase[S, I]) remember(state *S, needed bool) {
	entry := len(t.want.digests)
	if !t.sampled && t.hasManyPages(state) {
		t.sampled, t.sampledForPages = true, true
	}
	kept := needed || t.want.hasRoom()
	if kept || !t.sampled {
		t.encode(state)
		if t.stateType.HasExports() { // the encoding has checked them
			t.checked(PlainData)
		}
	}
	if kept {
		t.want.keep(entry, &t.got)
	}
	d := digest{Effects: t.got.effects()}
	if kept || t.hashesEachTick() {
		t.chargeLook()
		d.State = t.stateType.Hash(state)
	}
	t.want.digests = append(t.want.digests, d)
}

// hashesEachTick is false while a sampled match is shrunk, since only its last ticks are compared then. Many pages do not
// make a hash dear, and a fresh process needs every one.
func (t *testCase[S, I]) hashesEachTick() bool {
	return !t.sampled || !t.shrinking || t.sampledForPages
}

// hasTick reports whether the match goes on to tick n, and adds that tick to the script if need be.
func (t *testCase[S, I]) hasTick(n int, state *S, work int64) bool {
	if n%lookInterval == 0 && (n == 0 || t.hashesEachTick()) {
		t.measure(state)
	}
	outOfWork := n >= t.least && work > t.allowed
	scripted := n < len(t.ticks)
	if !scripted && (t.source == nil || n >= t.length || outOfWork) {
		return false
	}
	if t.outOfTime(n) {
		t.cut = true
		return false
	}
	return scripted || t.extend(state)
}

// timeStep runs tick n, and in a match against the clock adds up the time that it takes.
func (t *testCase[S, I]) timeStep(sim *kernel.Sim[S, I], n int) {
	if t.stopAt.IsZero() {
		t.step(sim, t.ticks[n])
		return
	}
	began := time.Now()
	t.step(sim, t.ticks[n])
	t.stepTime += time.Since(began)
}

// outOfTime reports whether the clock ends the match before tick n. The time that hashing takes, however busy the machine
// is, does not keep a cheap Step from the late game, unless the state is huge.
func (t *testCase[S, I]) outOfTime(n int) bool {
	cheap := t.stepTime < overtime/forwardShare && t.copySize() <= 2*closeSize
	if t.stopAt.IsZero() || n < minTicks || cheap && t.long && n < lateTicks {
		return false
	}
	return time.Now().After(t.stopAt)
}

// measure brings the size of the state up to date, and with it the encoding that made-up inputs take their hints from.
func (t *testCase[S, I]) measure(state *S) {
	switch {
	case t.hasManyPages(state):
		t.encodeExcerpt(state)
	case t.sampled:
		t.encode(state)
	}
	layout := inspect.Survey(state, false)
	t.overhead = stepWork + blockWork*int64(len(layout.Blocks)-1) + entryWork*int64(layout.Entries)
}

// extend adds a tick to the script, if the source has one.
func (t *testCase[S, I]) extend(state *S) bool {
	n := len(t.ticks)
	t.tick = n
	t.system = inBot
	t.charge(1 + min(t.match.Seats, kernel.MaxSeats)/2)
	t.work += t.crowdWork(drawWork)
	if n == 0 {
		t.tenure = tenureAt(t.origin)
	}
	k, ok := t.source(state, t.got.state)
	if ok {
		k.fresh = t.tenure.next(k.present, k.fresh)
		t.ticks = append(t.ticks, k)
	}
	if t.Bot != nil && t.bots {
		t.checkFocus(state)
		t.unchanged(state, n)
	}
	return ok
}

func (t *testCase[S, I]) checkInvariant(state *S, system string) {
	if t.Invariant == nil {
		return
	}
	t.system = inInvariant
	if err := t.Invariant(state); err != nil {
		f := t.failure(Invariant, "", err.Error())
		f.System = system
		f.Err = err
		panic(stop{f})
	}
	t.checkFocus(state)
	entry := len(t.want.digests) - 1
	if t.hashesEachTick() || t.want.at(entry) != nil {
		t.unchanged(state, entry)
	}
	if entry > 0 {
		t.checked(Invariant)
	}
}

// unchanged fails if code that may only read the state has written to it since an entry of the history.
func (t *testCase[S, I]) unchanged(state *S, entry int) {
	if !t.sameState(state, entry) {
		t.watch = nil
		field, detail := t.differenceFrom(entry, t.encode(state))
		t.fail(ReadOnly, field, detail)
	}
	t.checked(ReadOnly)
}

// holds checks the invariant between two systems. The state may be inconsistent there, so a panic only counts as false.
func (t *testCase[S, I]) holds(state *S) (ok bool) {
	defer func() { _ = recover() }()
	return t.Invariant(state) == nil
}
