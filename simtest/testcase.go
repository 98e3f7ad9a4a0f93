package simtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/proptest/inspect"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// testCase plays one match forward, undisturbed, and then again in each way that must give the same results.
type testCase[S, I any] struct {
	*checker[S, I]
	script[I]
	plan
	sampling
	position
	pageCost
	source         source[S, I] // nil when the script is given
	hosting        *hosting     // its hosted match, once that is planned
	tenure         tenure       // of the ticks that source has given
	shrinking      bool         // the fault is expected on the last tick
	suspectRepeats int          // how often a suspect tick is repeated
	traced         bool         // each step keeps a hash for each system
	rand           *rand.Rand
	chance         *rand.PCG // the source of rand, which is put back to run a pass again

	// What the forward run found.
	want      history
	wantConst uint64
	lastHash  uint64        // of the simulation
	ended     bool          // the game ended the match
	cut       bool          // the clock did
	stepTime  time.Duration // in Step, if the clock may cut the match

	size     int   // of the state's latest encoding
	overhead int64 // work in a step besides the bytes of the state
	steps    int

	resumed  savedTick        // where the last network match began, so that the next need not play up to it again
	loaded   loadedTick[S, I] // the last load of a state with many pages
	stepping *kernel.Sim[S, I]
	got      outcome
	onMark   func(system string) // t.mark, bound once so that a step does not allocate
	watch    func()              // optional: runs at the end of each system

	pages pageWatching[S, I]
	focus *schema.PageID // set while a write to this page is traced
}

// position is where a test case is, for a failure or a panic.
type position struct {
	property Property
	tick     int // counted from the start of the script
	system   string
}

func (t *testCase[S, I]) returnTo(p position) { t.position = p }

// stop is the panic that ends a test case. It is a panic because the case may be deep inside a session's callback.
type stop struct{ err error }

var errLate = errors.New("simtest: out of time")

// The names of code that has no mark.
const (
	inInit      = "Init"
	inStep      = "Step"
	inPredict   = "Predict"
	inBot       = "Bot"
	inInvariant = "Invariant"
)

func (c *checker[S, I]) newTestCase(s script[I], p plan) *testCase[S, I] {
	chance := rand.NewPCG(s.seed, 0)
	return &testCase[S, I]{
		checker:        c,
		script:         s,
		plan:           p,
		rand:           rand.New(chance),
		chance:         chance,
		overhead:       stepWork,
		suspectRepeats: manyRepeats,
	}
}

// pass is one more run of the script.
type pass struct {
	property Property
	run      func()
}

// run returns nil, a *Failure, errLate or a fault in the suite's settings. While shrinking it may return a *noticed.
func (t *testCase[S, I]) run(passes ...pass) error {
	t.property = NoPanic
	if err := t.guardPages(t.forward, t.forwardInFocus); err != nil {
		return err
	}
	for _, p := range passes {
		if err := t.runPass(p); err != nil {
			return err
		}
	}
	return nil
}

// release lets go of the states that a test case holds. It can still be played, and finds them again if it must.
func (t *testCase[S, I]) release() {
	t.want.forget()
	t.got = outcome{}
	t.stepping = nil
	t.resumed = savedTick{}
	t.loaded = loadedTick[S, I]{}
	t.source = nil
}

func (t *testCase[S, I]) guard(play func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case stop:
			err = p.err
		default:
			err = t.panicked(p, string(debug.Stack()))
		}
	}()
	play()
	return nil
}

// panicked blames the pass under way, since the forward run survived the same inputs.
func (t *testCase[S, I]) panicked(value any, stack string) *Failure {
	f := t.failure(t.property, "", fmt.Sprintf("panic: %v", value))
	f.Stack = gameStack(stack)
	return f
}

// gameStack returns the part of a stack from the panic down to this package.
func gameStack(stack string) string {
	_, below, ok := strings.Cut(stack, "\npanic(")
	if !ok {
		return stack
	}
	lines := strings.Split(below, "\n")[2:]
	if end := slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "isotick/simtest.(") }); end > 0 {
		lines = lines[:end]
	}
	return strings.Join(lines[:min(len(lines), 20)], "\n")
}

func (t *testCase[S, I]) failure(p Property, field, detail string) *Failure {
	return &Failure{Property: p, Tick: kernel.Tick(t.tick), Field: field, System: t.system, Detail: detail}
}

func (t *testCase[S, I]) fail(p Property, field, detail string) {
	panic(stop{t.failure(p, field, detail)})
}

// charge counts the work of some steps, and ends the test case if its deadline has passed.
func (t *testCase[S, I]) charge(steps int) {
	cost := t.stepCost()
	if t.sampled {
		cost = stepWork + cost/bareShare + t.crowdWork(seatWork)
	}
	t.work += int64(steps) * cost
	t.steps++
	checksClock := t.steps%32 == 0 && !t.deadline.IsZero()
	if checksClock && time.Now().After(t.deadline) {
		panic(stop{errLate})
	}
}

// chargeLook counts the work of hashing or comparing the state, which is part of a step unless the match is sampled.
func (t *testCase[S, I]) chargeLook() {
	if t.sampled {
		t.work += t.stepCost() / bareShare
	}
}

// stepCost is the work of a step whose state is copied and compared.
func (t *testCase[S, I]) stepCost() int64 {
	size := int64(t.copySize())
	return t.overhead + size + 2*max(size-smallSize, 0) + t.crowdWork(seatWork)
}

// crowdWork is the work for the seats past kernel.MaxSeats. That for the others is part of a step.
func (t *testCase[S, I]) crowdWork(each int64) int64 {
	if t.match.Seats <= kernel.MaxSeats {
		return 0
	}
	if !t.inputType.Plain() {
		each *= deepInput
	}
	return each * int64(t.match.Seats-kernel.MaxSeats)
}

// start begins the match again, and checks that it gives what it gave the forward run.
func (t *testCase[S, I]) start() *kernel.Sim[S, I] {
	t.tick = 0
	t.system = inInit
	t.charge(initWork)
	t.chargeRebuild()
	sim, err := t.open(&t.script)
	if err != nil {
		t.fail(SecondMatch, "", fmt.Sprintf("it accepted this match before: %v", err))
	}
	if !t.sameState(sim.State(), 0) {
		field, detail := t.differenceFrom(0, t.encode(sim.State()))
		t.fail(SecondMatch, field, detail)
	}
	return sim
}

func (t *testCase[S, I]) encode(state *S) []byte {
	if t.property == NoPanic || t.tick == 0 {
		t.checkExports(state)
	}
	t.got.state = t.stateType.Append(t.got.state[:0], state)
	t.size, t.pagedBytes = len(t.got.state), t.stateType.PageUse(state).Encoded
	return t.got.state
}

// next returns the tick of the script that a simulation runs next.
func (t *testCase[S, I]) next(sim *kernel.Sim[S, I]) int { return int(sim.Tick()) - t.first }

// step runs one tick and leaves its outcome in t.got, but for the state, which is encoded only when it is needed.
func (t *testCase[S, I]) step(sim *kernel.Sim[S, I], k tick[I]) {
	t.charge(1)
	if t.onMark == nil {
		t.onMark = t.mark
	}
	t.stepping = sim
	t.tick = t.next(sim)
	t.system = inStep
	t.got.stages = nil
	t.got.endedBy = ""

	c := control.Of(sim)
	k.seat(c)
	c.OnMark = t.onMark
	sim.Step(k.inputs)
	c.OnMark(t.system) // ends the last system
	t.followPages(sim)

	t.got.ended = c.Ended
	t.got.events = inspect.Events(t.got.events[:0], c.Journal)
}

// mark ends the current system of the running step, and begins the next.
func (t *testCase[S, I]) mark(next string) {
	control.Of(t.stepping).AtMark()
	t.checkFocus(t.stepping.State())
	if t.stepping.Ended() && t.got.endedBy == "" {
		t.got.endedBy = t.system
	}
	if t.traced && (t.hashesEachTick() || t.nearFault(t.tick)) {
		t.endStage(t.stepping)
	}
	if t.watch != nil {
		t.watch()
	}
	t.system = next
}

func (t *testCase[S, I]) endStage(sim *kernel.Sim[S, I]) {
	if len(t.got.stages) < capture.MaxStages {
		hash := sim.Hash()
		for _, e := range inspect.Events(nil, control.Of(sim).Journal) {
			hash += e.Sum
		}
		t.got.stages = append(t.got.stages, capture.Stage{System: t.system, Hash: hash})
	}
}

// follow runs the script's next tick, which must turn out as it did in the forward run. It reports whether it compared
// the state as well as the events.
func (t *testCase[S, I]) follow(sim *kernel.Sim[S, I]) (compared bool) {
	tick := t.next(sim)
	if t.looksAt(tick) {
		t.check(sim)
		return true
	}
	t.step(sim, t.ticks[tick])
	if !t.sameEffects() {
		t.differs(sim)
	}
	return false
}

// check is follow for a tick whose state is always compared.
func (t *testCase[S, I]) check(sim *kernel.Sim[S, I]) {
	t.step(sim, t.ticks[t.next(sim)])
	if !t.sameOutcome(sim) {
		t.differs(sim)
	}
}

// followTo follows the script until a tick is the next.
func (t *testCase[S, I]) followTo(sim *kernel.Sim[S, I], tick int) {
	for range tick - t.next(sim) {
		t.follow(sim)
	}
}

// skipTo is followTo with no comparisons.
func (t *testCase[S, I]) skipTo(sim *kernel.Sim[S, I], tick int) {
	for t.next(sim) < tick && !sim.Ended() {
		t.step(sim, t.ticks[t.next(sim)])
	}
}
