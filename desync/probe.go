package desync

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/isotick/isotick/internal/evidence"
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

	outside = "the step depends on something outside the snapshot"
)

// leftover names the ways in which a used state of some type can differ from a fresh load of its snapshot.
func leftover(scratch, selfSaving bool) string {
	const forgotten = "a field that AppendState leaves out"
	switch {
	case scratch && selfSaving:
		return "a scratch field or " + forgotten
	case scratch:
		return "a scratch field"
	case selfSaving:
		return forgotten
	}
	return "a variable outside the state, or a test of capacity or of nil against empty"
}

// findings is what re-runs here showed.
type findings struct {
	runs    []run // one for each distinct result
	clean   *run  // what fresh loads give, if they agree
	kind    Kind  // NotRepeatable, OutsideSnapshot, or Unknown if all runs agreed
	finding string
	parted  []string // where the runs that show that kind parted
}

func (f *findings) found(k Kind, a, b run, format string, args ...any) {
	f.kind, f.finding = k, fmt.Sprintf(format, args...)
	f.parted = parting([][]evidence.Stage{a.stages, b.stages})
}

// try runs the tick on sim, or on a fresh load if that is nil, and keeps a result that is new.
func (l *lab[S, I]) try(f *findings, sim *kernel.Sim[S, I], in evidence.Inputs) (r run, err error) {
	if sim == nil {
		if sim, err = l.load(l.before); err != nil {
			return r, err
		}
	}
	inputs, err := l.feed(sim, in)
	if err != nil {
		return r, err
	}
	r.panicked = guard(func() { r.stages = evidence.Stages(sim, inputs) })
	if !slices.ContainsFunc(f.runs, r.same) {
		kept := r
		if len(f.runs) < 2*maxVariants && slices.ContainsFunc(l.sides, func(s *evidence.Side) bool { return l.gives(r, s) }) {
			guard(func() { kept.state, _ = sim.MarshalBinary() }) // without it, the fields come from elsewhere
		}
		f.runs = append(f.runs, kept)
	}
	return r, nil
}

// probe runs the tick in every way that might make it come out differently.
func (l *lab[S, I]) probe() (f findings, err error) {
	if err := l.probeFresh(&f); err != nil {
		return f, err
	}
	if err := l.probeWarm(&f); err != nil {
		return f, err
	}
	if err := l.probeUnbroken(&f); err != nil {
		return f, err
	}
	tried := []evidence.Inputs{l.inputs}
	for _, s := range l.sides {
		// Presence is in every stage's hash, so a run with another would seem to part at once.
		in := s.Inputs
		if in.Tick != l.Tick || in.Present != l.inputs.Present || len(in.Seats) == 0 || len(tried) == maxVariants ||
			slices.ContainsFunc(tried, func(o evidence.Inputs) bool { return sameInputs(in, o) }) {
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

func sameInputs(a, b evidence.Inputs) bool {
	return a.Present == b.Present && slices.EqualFunc(a.Seats, b.Seats, slices.Equal)
}

func (l *lab[S, I]) probeFresh(f *findings) error {
	var runs []run
	for planned := maxRuns; len(runs) < planned; {
		r, err := l.try(f, nil, l.inputs)
		if err != nil {
			return err
		}
		runs = append(runs, r)
		planned = int(min(max(workLimit/(int64(len(l.before))*int64(loadCost+len(r.stages))), minRuns), maxRuns))
		if len(f.runs) == 2 && !r.same(runs[0]) {
			planned = maxRuns // it takes them all to tell a cache from chance
		}
	}
	odd := slices.IndexFunc(runs[1:], func(r run) bool { return !r.same(runs[1]) })
	switch {
	case odd >= 0:
		f.found(NotRepeatable, runs[1], runs[1+odd], "the step is not repeatable: %d runs here from the same snapshot gave %d results", len(runs), len(f.runs))
		return nil
	case len(f.runs) > 1:
		f.found(OutsideSnapshot, runs[0], runs[1], "%s: only the first of %d runs here differed, as with a cache", outside, len(runs))
	case len(runs) < maxRuns:
		l.note("the state is large, so there were only %d fresh re-runs, which may miss a step that is seldom different", len(runs))
	}
	f.clean = &runs[1]
	return nil
}

// probeWarm fills what a snapshot lacks as play does: with the ticks before, with the tick itself, and with those after
// it, as a rollback leaves them.
func (l *lab[S, I]) probeWarm(f *findings) error {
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
		if p := guard(func() { sim.CopyFrom(start) }); p != "" {
			return fmt.Errorf("desync: restoring the state ended in a %s", p)
		}
		r, err := l.try(f, sim, l.inputs)
		if err != nil {
			return err
		}
		if !r.same(*f.clean) && f.kind == Unknown {
			f.found(OutsideSnapshot, *f.clean, r, "%s: fresh loads agree here, and a run after other ticks differs, as with %s", outside, l.leftover)
		}
	}
	return nil
}

// probeUnbroken runs into the tick with no restore on the way, since a restore separates fields that share memory.
func (l *lab[S, I]) probeUnbroken(f *findings) error {
	if f.clean == nil || f.kind != Unknown || len(l.Earliest) == 0 {
		return nil
	}
	sim, err := l.load(l.Earliest)
	if err != nil {
		return err
	}
	l.advance(sim, l.Inputs, l.Tick)
	var reached []byte
	if guard(func() { reached, _ = sim.MarshalBinary() }); !bytes.Equal(reached, l.before) {
		return nil // the peers took another way here
	}
	r, err := l.try(f, sim, l.inputs)
	if err == nil && !r.same(*f.clean) {
		f.found(OutsideSnapshot, *f.clean, r, "%s: a run here straight from earlier ticks differs from one after a restore, "+
			"as when two fields share memory", outside)
	}
	return err
}
