package simtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/proptest/inspect"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// shownDifferences is how many fields a failure lists.
const shownDifferences = 4

// difference names the first field that differs between two encoded states.
func (t *testCase[S, I]) difference(want, got []byte) (field, detail string) {
	diffs, err := schema.Diff(t.stateType.Description(), want, got, shownDifferences)
	if err != nil || len(diffs) == 0 {
		return "", "the states differ"
	}
	return describeDifferences(diffs)
}

func describeDifferences(diffs []schema.Difference) (field, detail string) {
	lines := make([]string, len(diffs))
	for i, d := range diffs {
		lines[i] = strings.TrimSpace(fmt.Sprintf("%s was %s, then %s", d.Path, d.A, d.B))
	}
	return diffs[0].Path, strings.Join(lines, "\n")
}

// diagnose explains why t.got differs from the forward run. The pass that notices a fault does not always name its
// cause: a range over a map, for example, can fail any pass.
func (t *testCase[S, I]) diagnose() *Failure {
	got := t.got.clone()
	want := t.rival(&got)
	lastSystem := t.system
	f := t.failure(t.property, "", "")
	if want == nil {
		f.System = ""
		f.Detail = lostState
		return f
	}
	f.System = divergence(want.stages, got.stages)
	event, odd := got.differingEvent(want)
	switch {
	case !slices.Equal(got.state, want.state):
		f.Field, f.Detail = t.difference(want.state, got.state)
	case odd:
		f.Detail = fmt.Sprintf("the events of type %v differ, in value, number or order", event.Type)
	default:
		f.Detail = "only one of the runs ends the match"
		f.System = cmp.Or(f.System, got.endedBy, want.endedBy)
	}
	if f.System == "" {
		f.System = t.writers(f.Field)
	}
	if f.System == "" && lastSystem == inStep {
		f.System = inStep // the game has no marks
	}
	attempt(func() { t.findCause(f) })
	return f
}

// attempt runs code that only adds detail to a report, and ignores its panic, since the game is known to be faulty.
func attempt(f func()) {
	defer func() { _ = recover() }()
	f()
}

// divergence returns the first system after which two traces differ.
func divergence(a, b []capture.Stage) string {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return a[i].System
		}
	}
	return ""
}

// load returns a new simulation with the forward run's state before a tick.
func (t *testCase[S, I]) load(tick int) *kernel.Sim[S, I] {
	if t.loaded.sim != nil && t.loaded.tick == tick {
		return t.loaded.clone()
	}
	sim := t.loadAfresh(tick)
	if !t.hasManyPages(sim.State()) {
		return sim
	}
	t.loaded = loadedTick[S, I]{tick, sim}
	return t.loaded.clone()
}

func (t *testCase[S, I]) loadAfresh(tick int) *kernel.Sim[S, I] {
	sim, err := kernel.New(t.game, t.match)
	if err != nil {
		panic(stop{err})
	}
	before := t.recall(tick)
	if before == nil {
		panic(stop{errors.New(lostState)})
	}
	// Only a step moves the tick, and only a snapshot sets it.
	data, err := sim.MarshalBinary()
	if err == nil {
		data, err = withState(data, t.first+tick, before.state)
	}
	if err == nil {
		sim, err = kernel.Load(t.game, data)
	}
	if err != nil {
		panic(stop{err})
	}
	return sim
}

// findCause corrects the property of f, by trying the bad tick in ways that tell the causes apart.
func (t *testCase[S, I]) findCause(f *Failure) {
	// Only the bad tick is traced, and the way to it is not.
	t.recall(int(f.Tick))
	traced := t.traced
	defer func() { t.traced = traced }()
	t.traced = true
	fresh, varies := t.rerun(f)
	if varies || f.Property == SecondMatch || f.Property == Scratch {
		return
	}
	t.traced = false
	if t.scratchMatters(int(f.Tick), &fresh) {
		f.Property = Scratch
		return
	}
	if t.findSharing(f) || t.findSharedWrite(f) {
		return
	}
	if f.Property == Repeat && t.stateType.SelfSaving() {
		f.Property = Restore
	}
}

const diagnosisTime = 200 * time.Millisecond

// rerun runs the bad tick on many fresh loads, and returns the first outcome and whether another differed.
func (t *testCase[S, I]) rerun(f *Failure) (first outcome, varies bool) {
	tick := int(f.Tick)
	recurs := false
	// Goroutines keep their order far more often than maps do, so the first diagnosis tries harder.
	deadline := time.Now().Add(diagnosisTime)
	more := func(i int) bool {
		if i < t.suspectRepeats {
			return true
		}
		tryHarder := !t.shrinking && !varies
		return tryHarder && i < 32*manyRepeats && time.Now().Before(deadline)
	}
	for i := 0; more(i) && (!varies || !recurs); i++ {
		sim := t.load(tick)
		t.step(sim, t.ticks[tick])
		recurs = recurs || t.sameOutcome(sim)
		t.encode(sim.State())
		if i == 0 {
			first = t.got.clone()
		} else if !varies && !t.got.equal(&first) {
			varies = true
			f.System = cmp.Or(divergence(first.stages, t.got.stages), f.System)
		}
	}
	// A result that keeps changing and never recurs, as with a counter, remains a failure of SecondMatch.
	if varies && (recurs || f.Property != SecondMatch) {
		f.Property = Repeat
	}
	return first, varies
}

// scratchMatters reports whether a used copy runs a tick differently from fresh ones, which all agree.
func (t *testCase[S, I]) scratchMatters(tick int, fresh *outcome) bool {
	if !t.stateType.HasScratch() || t.stateType.SelfSaving() {
		return false
	}
	used := t.load(tick)
	for range 4 {
		t.step(used, t.ticks[tick])
		t.encode(used.State())
		if !t.got.equal(fresh) {
			return true
		}
		used.CopyFrom(t.load(tick))
	}
	return false
}

// reach returns an undisturbed match just before a tick.
func (t *testCase[S, I]) reach(tick int) *kernel.Sim[S, I] {
	sim := t.start()
	t.followTo(sim, tick)
	return sim
}

// findSharing makes f a failure of Sharing, if an undisturbed match shares memory before the bad tick.
func (t *testCase[S, I]) findSharing(f *Failure) bool {
	sim := t.reach(int(f.Tick))
	for _, o := range inspect.Survey(sim.State(), true).Overlaps(true) {
		if inspect.Within(f.Field, o.A) || inspect.Within(f.Field, o.B) {
			f.Property = Sharing
			f.Detail = shares(o) + "\n" + f.Detail
			return true
		}
	}
	// The repeat pass copies the state on every tick, so it can hit sharing too brief for the periodic check to see.
	var twin *kernel.Sim[S, I]
	err := t.guard(func() { t.checkSharing(sim, &twin) })
	brief, ok := errors.AsType[*Failure](err)
	if !ok || brief.Property != Sharing {
		return false
	}
	*f = *brief
	return true
}

// writers returns the systems that change any of the fields on the current tick, or with no field named, any at all.
func (t *testCase[S, I]) writers(fields ...string) string {
	var systems []string
	attempt(func() {
		sim := t.load(t.tick)
		k := t.ticks[t.tick]
		before := t.want.at(t.tick).state
		k.seat(control.Of(sim))
		capture.Trace(sim, k.inputs, func(system string) {
			after := t.stateType.Append(nil, sim.State())
			diffs, _ := schema.Diff(t.stateType.Description(), before, after, 0)
			before = after
			if system == "" {
				system = inStep
			}
			for _, d := range diffs {
				named := func(field string) bool {
					return fields[0] == "" || inspect.Within(d.Path, field) || inspect.Within(field, d.Path)
				}
				if slices.ContainsFunc(fields, named) && !slices.Contains(systems, system) {
					systems = append(systems, system)
				}
			}
		})
	})
	return strings.Join(systems, ", ")
}

func withState(data []byte, tick int, state []byte) ([]byte, error) {
	h, _, err := snapshot.Parse(data)
	h.Tick = int64(tick)
	return snapshot.Seal(append(h.Append(nil), state...), 0), err
}
