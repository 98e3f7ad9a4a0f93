package simtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/inspect"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/snapshot"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// difference names the first field that differs between two encoded states.
func (t *trial[S, I]) difference(want, got []byte) (field, detail string) {
	diffs, err := schema.Diff(t.stateType.Description(), want, got, 4)
	if err != nil || len(diffs) == 0 {
		return "", "the states differ"
	}
	lines := make([]string, len(diffs))
	for i, d := range diffs {
		lines[i] = strings.TrimSpace(fmt.Sprintf("%s was %s, then %s", d.Path, d.A, d.B))
	}
	return diffs[0].Path, strings.Join(lines, "\n")
}

// diagnose explains why t.got is not what the forward run had. The pass that notices a fault is not always the one that
// describes it: any of them may trip over a map's order.
func (t *trial[S, I]) diagnose() *Failure {
	got, want := t.got.clone(), &t.want[t.tick+1]
	f, last := t.failure(t.property, "", ""), t.system
	f.System = parting(want.stages, got.stages)
	event, odd := got.oddEvent(want)
	switch {
	case !slices.Equal(got.state, want.state):
		f.Field, f.Detail = t.difference(want.state, got.state)
	case odd:
		f.Detail = fmt.Sprintf("the events of type %v differ, in value, number or order", event.Type)
	default:
		f.Detail, f.System = "only one of the runs ends the match", cmp.Or(f.System, got.ender, want.ender)
	}
	if f.System == "" {
		f.System = t.writers(f.Field)
	}
	if f.System == "" && last == inStep {
		f.System = inStep // the game has no marks
	}
	attempt(func() { t.findCause(f) })
	return f
}

// attempt runs code that adds to a report, on a game that is known to be faulty.
func attempt(f func()) {
	defer func() { _ = recover() }()
	f()
}

// parting returns the first system after which two traces differ.
func parting(a, b []evidence.Stage) string {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return a[i].System
		}
	}
	return ""
}

// load returns a new simulation with the forward run's state before a tick.
func (t *trial[S, I]) load(tick int) *kernel.Sim[S, I] {
	sim, err := kernel.New(t.game, t.match)
	if err != nil {
		panic(stop{err})
	}
	// Only a step moves the tick, and only a snapshot sets it.
	data, err := sim.MarshalBinary()
	if err == nil {
		data, err = withState(data, tick, t.want[tick].state)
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
func (t *trial[S, I]) findCause(f *Failure) {
	defer func(traced bool) { t.traced = traced }(t.traced)
	t.traced = true
	fresh, varies := t.rerun(f)
	if varies || f.Property == SecondMatch || f.Property == Scratch {
		return
	}
	t.traced = false
	if t.scratchMatters(int(f.Tick), &fresh) {
		f.Property = Scratch
	} else if !t.findSharing(f) && !t.findSharedWrite(f) && f.Property == Repeat && t.stateType.SelfSaving() {
		f.Property = Restore
	}
}

const diagnosisTime = 200 * time.Millisecond

// rerun runs the bad tick on many fresh loads, and returns the first outcome and whether another differed.
func (t *trial[S, I]) rerun(f *Failure) (first outcome, varies bool) {
	tick, recurs := int(f.Tick), false
	// Goroutines keep their order far more often than maps do, so the first diagnosis tries harder.
	patience := time.Now().Add(diagnosisTime)
	more := func(i int) bool {
		return i < t.insist || !t.shrinking && !varies && i < 32*manyRepeats && time.Now().Before(patience)
	}
	for i := 0; more(i) && (!varies || !recurs); i++ {
		t.step(t.load(tick), t.ticks[tick])
		if i == 0 {
			first = t.got.clone()
		} else if !varies && !t.got.equal(&first) {
			varies, f.System = true, cmp.Or(parting(first.stages, t.got.stages), f.System)
		}
		recurs = recurs || t.got.equal(&t.want[tick+1])
	}
	// A result that keeps changing and never comes back, as a counter's does, is left to the second match.
	if varies && (recurs || f.Property != SecondMatch) {
		f.Property = Repeat
	}
	return first, varies
}

// scratchMatters reports whether a used copy runs a tick differently from fresh ones, which all agree.
func (t *trial[S, I]) scratchMatters(tick int, fresh *outcome) bool {
	if !t.hasScratch || t.stateType.SelfSaving() {
		return false
	}
	used := t.load(tick)
	for range 4 {
		if t.step(used, t.ticks[tick]); !t.got.equal(fresh) {
			return true
		}
		used.CopyFrom(t.load(tick))
	}
	return false
}

// reach returns an undisturbed match just before a tick.
func (t *trial[S, I]) reach(tick kernel.Tick) *kernel.Sim[S, I] {
	sim := t.start()
	for range tick {
		t.follow(sim)
	}
	return sim
}

// findSharing makes f a failure of Sharing, if an undisturbed match shares memory before the bad tick.
func (t *trial[S, I]) findSharing(f *Failure) bool {
	sim := t.reach(f.Tick)
	for _, o := range inspect.Survey(sim.State(), true).Overlaps(true) {
		if within(f.Field, o.A) || within(f.Field, o.B) {
			f.Property, f.Detail = Sharing, shares(o)+"\n"+f.Detail
			return true
		}
	}
	// Repeats copy the state on every tick, so they also trip over faults too brief for the passes that look for them.
	var twin *kernel.Sim[S, I]
	brief, ok := errors.AsType[*Failure](t.guard(func() { t.checkSharing(sim, &twin) }))
	if !ok || brief.Property != Sharing {
		return false
	}
	*f = *brief
	return true
}

// within reports whether a path is outer or a part of it.
func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && outer != "" && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// writers returns the systems that change any of the fields on the current tick, or with no field named, any at all.
func (t *trial[S, I]) writers(fields ...string) string {
	var systems []string
	attempt(func() {
		sim, k, before := t.load(t.tick), t.ticks[t.tick], t.want[t.tick].state
		step.Of(sim).Present = k.present
		evidence.Trace(sim, k.inputs, func(system string) {
			after := t.stateType.Append(nil, sim.State())
			diffs, _ := schema.Diff(t.stateType.Description(), before, after, 0)
			before = after
			if system == "" {
				system = inStep
			}
			for _, d := range diffs {
				named := func(field string) bool { return fields[0] == "" || within(d.Path, field) || within(field, d.Path) }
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
