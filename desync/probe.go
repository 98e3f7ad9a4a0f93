package desync

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/kernel"
)

const (
	// A range over a map of two keeps its order 7 times in 8, so it slips through maxRuns once in 26 million.
	maxRuns = 128
	minRuns = 16
	// workLimit is about how many bytes of state the fresh runs load and hash, unless minRuns take more.
	workLimit = 2 << 30
	loadCost  = 8 // in hashes
	warmRuns  = 4

	outside        = "the step depends on something outside the snapshot"
	forgottenField = "a field that AppendState leaves out (or ExportState)"
)

// leftover names the ways in which a used state of some type can differ from a fresh load of its snapshot.
func leftover(scratch, selfSaving bool) string {
	switch {
	case scratch && selfSaving:
		return "a scratch field or " + forgottenField
	case scratch:
		return "a scratch field"
	case selfSaving:
		return forgottenField
	}
	return "a variable outside the state, or a test of capacity or of nil against empty"
}

// probeResult is what re-runs here showed.
type probeResult struct {
	runs     []run // one for each distinct result
	clean    *run  // what fresh loads give, if they agree
	kind     Kind  // NotRepeatable, OutsideSnapshot, or Unknown if all runs agreed
	finding  string
	diverged []string // the systems in which the runs that show that kind first differ

	constWrites []ConstWrite
	stale       *staleWrite
}

func (f *probeResult) found(k Kind, in capture.Inputs, a, b run, format string, args ...any) {
	f.kind = k
	f.finding = fmt.Sprintf(format, args...)
	f.diverged = divergence([][]capture.Stage{a.stages, b.stages}, in).systems
}

// try runs the tick on sim, or on a fresh load if that is nil, and keeps a result that is new.
func (l *rerunner[S, I]) try(f *probeResult, sim *kernel.Sim[S, I], in capture.Inputs) (r run, err error) {
	if sim == nil {
		sim, err = l.load(l.before)
		if err != nil {
			return r, err
		}
	}
	r, err = l.step(sim, in)
	if err != nil {
		return r, err
	}
	if !slices.ContainsFunc(f.runs, r.same) {
		kept := r
		matchesPeer := slices.ContainsFunc(l.sides, func(s *capture.Side) bool { return l.reproduces(r, s) })
		if matchesPeer && len(f.runs) < 2*maxVariants {
			guard(func() { kept.state, _ = sim.MarshalBinary() }) // if this fails, the peer's own state is compared
		}
		f.runs = append(f.runs, kept)
	}
	return r, nil
}

// probe runs the tick in every way that might make it come out differently.
func (l *rerunner[S, I]) probe() (f probeResult, err error) {
	if err := l.probeFresh(&f); err != nil {
		return f, err
	}
	if err := l.probeWarm(&f); err != nil {
		return f, err
	}
	if err := l.probeWithoutRestore(&f); err != nil {
		return f, err
	}
	tried := []capture.Inputs{l.inputs}
	for _, s := range l.sides {
		in := s.Inputs
		// Presence is part of every stage's hash, so a run with other seats present would seem to diverge at once.
		usable := in.Tick == l.Tick && in.Present == l.inputs.Present && len(in.Seats) > 0
		alreadyTried := slices.ContainsFunc(tried, func(o capture.Inputs) bool { return sameInputs(in, o) })
		if !usable || alreadyTried || len(tried) == maxVariants {
			continue
		}
		tried = append(tried, in)
		if _, err := l.try(&f, nil, in); err != nil {
			return f, err
		}
	}
	if i := slices.IndexFunc(f.runs, func(r run) bool { return r.panicked != "" }); i >= 0 {
		l.note("a re-run here ended in a %s", f.runs[i].panicked)
	}
	return f, nil
}

func sameInputs(a, b capture.Inputs) bool {
	return a.Present == b.Present && a.Fresh == b.Fresh && slices.EqualFunc(a.Seats, b.Seats, slices.Equal)
}

// plannedRuns returns how many runs can be afforded for a snapshot of some size, and a tick of so many stages.
func plannedRuns(size, stages int) int {
	workPerRun := int64(size) * int64(loadCost+stages)
	return int(min(max(workLimit/workPerRun, minRuns), maxRuns))
}

func (l *rerunner[S, I]) probeFresh(f *probeResult) error {
	var runs []run
	for planned := maxRuns; len(runs) < planned; {
		r, err := l.try(f, nil, l.inputs)
		if err != nil {
			return err
		}
		runs = append(runs, r)
		planned = plannedRuns(len(l.before), len(r.stages))
		if len(f.runs) == 2 && !r.same(runs[0]) {
			planned = maxRuns // telling a cache from chance takes the full number of runs
		}
	}
	odd := slices.IndexFunc(runs[1:], func(r run) bool { return !r.same(runs[1]) })
	switch {
	case odd >= 0:
		f.found(NotRepeatable, l.inputs, runs[1], runs[1+odd],
			"the step is not repeatable: %d runs here from the same snapshot gave %d results", len(runs), len(f.runs))
		return nil
	case len(f.runs) > 1:
		f.found(OutsideSnapshot, l.inputs, runs[0], runs[1], "%s: only the first of %d runs here differed, as with a cache", outside, len(runs))
	case len(runs) < maxRuns:
		l.note("the state is large, so there were only %d fresh re-runs, which may miss a step that is seldom different", len(runs))
	}
	f.clean = &runs[1]
	return nil
}

// probeWarm runs the tick on a state that has been used, as it is in play. What the snapshot leaves out is filled by the
// earlier ticks, then by the tick itself, and last by the later ticks, as after a rollback.
func (l *rerunner[S, I]) probeWarm(f *probeResult) error {
	if f.clean == nil {
		return nil
	}
	start, err := l.load(l.before)
	if err != nil {
		return err
	}
	oldest := l.Earliest
	if len(oldest) == 0 {
		oldest = l.before
	}
	sim, err := l.load(oldest)
	if err != nil {
		return err
	}
	l.advance(sim, l.Inputs, l.Tick)
	for i := range warmRuns {
		if i == warmRuns-1 {
			l.advance(sim, l.Inputs, math.MaxInt64)
		}
		panicked := guard(func() { sim.CopyFrom(start) })
		if panicked != "" {
			return fmt.Errorf("desync: restoring the state ended in a %s", panicked)
		}
		r, err := l.try(f, sim, l.inputs)
		if err != nil {
			return err
		}
		if !r.same(*f.clean) && f.kind == Unknown {
			f.found(OutsideSnapshot, l.inputs, *f.clean, r, "%s: fresh loads agree here, and a run after other ticks differs, as with %s", outside, l.leftover)
		}
	}
	return nil
}

// probeWithoutRestore runs into the tick with no restore on the way, since a restore separates fields that share memory.
func (l *rerunner[S, I]) probeWithoutRestore(f *probeResult) error {
	if f.clean == nil || f.kind != Unknown || len(l.Earliest) == 0 {
		return nil
	}
	sim, err := l.load(l.Earliest)
	if err != nil {
		return err
	}
	l.advance(sim, l.Inputs, l.Tick)
	var reached []byte
	guard(func() { reached, _ = sim.MarshalBinary() })
	if !bytes.Equal(reached, l.before) {
		return nil // this run did not reach the state that the peers had
	}
	r, err := l.try(f, sim, l.inputs)
	if err == nil && !r.same(*f.clean) {
		example := "as when two fields share memory"
		if l.selfSaving {
			example = "as with " + forgottenField + ", or when two fields share memory"
		}
		f.found(OutsideSnapshot, l.inputs, *f.clean, r, "%s: a run here straight from earlier ticks differs from one after a restore, %s", outside, example)
	}
	return err
}
