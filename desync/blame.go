package desync

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/report/digits"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/peer"
)

// blame fills in the report's systems. order lists the systems that wrote differing fields in a re-run here.
func (t *analysis) blame(order []string) {
	r := t.report
	traces, tracePeers := t.traces()
	found := divergence(traces, t.badInputs())
	r.Reproduced = found.certain()
	t.noteMarks(found, traces, tracePeers)
	lead := found.systems
	switch {
	case r.Reproduced:
		order = t.knockOns(lead[0], traces, order)
	case slices.Contains(lead, capture.Overflow):
		t.note("the tick has more than %d marks, and the later ones are not told apart", capture.MaxStages-1)
		order = slices.DeleteFunc(order, func(system string) bool { return system != capture.Overflow })
	case len(lead) > 0:
		order = nil
	case t.here.kind != Unknown:
		lead = t.here.diverged
	}
	r.Systems = addNew(r.Systems, slices.Concat(lead, order)...)
	if t.blamesConst {
		t.blameConstWriters()
	}
	if t.blamesStale {
		t.blameStaleWriter()
	}
}

// badInputs returns the inputs of the first bad tick, as far as the capture has them.
func (t *analysis) badInputs() capture.Inputs {
	known := slices.Clone(t.Inputs)
	for _, s := range t.sides {
		known = append(known, s.Inputs)
	}
	i := slices.IndexFunc(known, func(in capture.Inputs) bool { return in.Tick == t.Tick && len(in.Seats) > 0 })
	if i < 0 {
		return capture.Inputs{Tick: t.Tick}
	}
	return known[i]
}

// knockOns returns the writers that come after the system in which the runs parted, and wrote a differing field that it
// did not. Every earlier system gave all peers the same result.
func (t *analysis) knockOns(first string, traces [][]capture.Stage, writers []string) []string {
	var later []string
	for _, trace := range traces {
		at := slices.IndexFunc(trace, func(s capture.Stage) bool { return named(s.System) == first })
		if at < 0 {
			return nil // what the system writes may be unknown here
		}
		for _, s := range trace[at+1:] {
			later = append(later, named(s.System))
		}
	}
	isLater := func(system string) bool { return slices.Contains(later, system) }
	fields := t.report.Fields
	// The first system wrote some differing field. If later ones write them all here, there is no telling which.
	firstHasAField := slices.ContainsFunc(fields, func(d Diff) bool {
		return slices.Contains(d.Systems, first) || !slices.ContainsFunc(d.Systems, isLater)
	})
	return slices.DeleteFunc(writers, func(system string) bool {
		writesOwnField := slices.ContainsFunc(fields, func(d Diff) bool {
			return slices.Contains(d.Systems, system) && !slices.Contains(d.Systems, first)
		})
		return !isLater(system) || !writesOwnField || !firstHasAField
	})
}

// noteMarks says so if the peers did not pass the same marks where their runs parted.
func (t *analysis) noteMarks(found parting, traces [][]capture.Stage, tracePeers []peer.ID) {
	if found.reordered {
		t.note("the peers ran %s in different orders", strings.Join(quoted(found.systems), " and "))
	}
	if slices.ContainsFunc(traces, func(trace []capture.Stage) bool { return len(trace) == capture.MaxStages }) {
		return // the marks past the limit were not counted
	}
	for _, system := range found.systems {
		var counts, texts []string
		for i, trace := range traces {
			counts = addNew(counts, timesRun(trace, system))
			texts = append(texts, fmt.Sprintf("%s on peer %d", timesRun(trace, system), tracePeers[i]))
		}
		if len(counts) > 1 {
			t.note("%s ran %s; see what decides whether it runs", quoted([]string{system})[0], strings.Join(texts, " and "))
		}
	}
}

func timesRun(trace []capture.Stage, system string) string {
	count := 0
	for _, s := range trace {
		if named(s.System) == system {
			count++
		}
	}
	if count == 1 {
		return "once"
	}
	if count >= capture.MaxRepeats {
		return fmt.Sprintf("at least %d times", count)
	}
	return fmt.Sprintf("%d times", count)
}

// blameConstWriters names the systems that write const data. The runs part in one that reads it, which may be innocent.
func (t *analysis) blameConstWriters() {
	r := t.report
	var writers []string
	for _, w := range t.here.constWrites {
		if w.System != "" {
			writers = addNew(writers, w.System)
		}
	}
	if len(writers) > 0 {
		r.Reproduced = r.Reproduced && r.Systems[0] == writers[0]
		r.Systems = writers
		return
	}
	r.Reproduced = false
	t.note("the write may be on any earlier tick or outside Step, and a system that is named may only read the data; " +
		"Config.Audit stops the match at the write")
}

// traces returns one trace for each recorded result that a re-run gave again, and the first peer with each result. A
// peer's own re-runs come first, since another run may reach the same result by way of other marks.
func (t *analysis) traces() (traces [][]capture.Stage, ids []peer.ID) {
	runs := slices.Clone(t.here.runs)
	for _, s := range t.sides {
		runs = append(runs, runsOf(s)...)
	}
	seen := map[uint64]bool{}
	for _, s := range t.sides {
		hash, _ := t.result(s)
		candidates := slices.Concat(runsOf(s), runs)
		if i := slices.IndexFunc(candidates, func(r run) bool { return t.reproduces(r, s) }); i >= 0 && !seen[hash] {
			seen[hash] = true
			traces = append(traces, candidates[i].stages)
			ids = append(ids, s.Peer)
		}
	}
	return traces, ids
}

func runsOf(s *capture.Side) (runs []run) {
	for _, rerun := range s.Reruns {
		runs = append(runs, run{stages: rerun.Stages})
	}
	return runs
}

func named(system string) string {
	if system == "" {
		return Unmarked
	}
	return system
}

// addNew appends the items that are not in the list yet.
func addNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// writers adds to each field the marks under which a re-run changes it, and returns them all in the order of the step.
func (l *rerunner[S, I]) writers(fields []Diff) (order []string) {
	// Three indexes lead from a path to positions in fields.
	exact := map[string][]int{}  // the fields at that path
	whole := map[string][]int{}  // the same, without those that differ only in a slice's length
	within := map[string][]int{} // the fields beneath that path
	var ending []int             // the end of the match is no part of the state
	for i, d := range fields {
		if d.Path == endedPath {
			ending = append(ending, i)
			continue
		}
		exact[d.Path] = append(exact[d.Path], i)
		if !slices.ContainsFunc(d.Values, func(v Value) bool { return isLength(v.Text) }) {
			whole[d.Path] = exact[d.Path]
		}
		for outer := range above(d.Path) {
			within[outer] = append(within[outer], i)
		}
	}
	sim, err := l.load(l.before)
	if err != nil || len(fields) == 0 {
		return nil
	}
	inputs, _ := l.feed(sim, l.inputs) // probe has decoded them
	defer l.keepConst(sim).Restore()
	partial := false
	guard(func() {
		var next []byte
		last := l.stateType.Append(nil, sim.State())
		capture.Trace(sim, inputs, func(system string) {
			next = l.stateType.Append(next[:0], sim.State())
			changes, _ := schema.Diff(l.stateSchema, last, next, 0) // both were just encoded
			last, next = next, last
			partial = partial || len(changes) == schema.MaxDifferences
			wrote := func(indexes []int) {
				for _, i := range indexes {
					fields[i].Systems = addNew(fields[i].Systems, named(system))
					order = addNew(order, named(system))
				}
			}
			if sim.Ended() {
				wrote(ending)
				ending = nil
			}
			for _, c := range changes {
				wrote(exact[c.Path])
				if !isLength(c.A) {
					wrote(within[c.Path])
				}
				for outer := range above(c.Path) {
					wrote(whole[outer])
				}
			}
		})
	})
	if partial {
		l.note("a system changed more than %s values, so it may have written fields that do not name it", digits.Group(schema.MaxDifferences))
	}
	return order
}
