package desync

import (
	"slices"

	"github.com/isotick/isotick/internal/digits"
	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/schema"
)

// blame settles the systems. order lists the marks that wrote differing fields here.
func (t *trial) blame(order []string) {
	r := t.report
	traces := t.traces()
	lead := parting(traces)
	r.Reproduced = len(lead) == 1 && lead[0] != evidence.Overflow
	if len(lead) == 0 && t.here.kind != Unknown {
		lead = t.here.parted
	}
	if r.Reproduced {
		// What comes before the parting was the same for all, and what the first system wrote needs no other.
		var later []string
		for _, trace := range traces {
			at := slices.IndexFunc(trace, func(s evidence.Stage) bool { return named(s.System) == lead[0] })
			for _, s := range trace[at+1:] {
				later = append(later, named(s.System))
			}
		}
		order = slices.DeleteFunc(order, func(system string) bool {
			return !slices.Contains(later, system) || !slices.ContainsFunc(r.Fields, func(d Diff) bool {
				return slices.Contains(d.Systems, system) && !slices.Contains(d.Systems, lead[0])
			})
		})
	}
	for _, system := range slices.Concat(lead, order) {
		r.Systems = addNew(r.Systems, system)
	}
}

// traces returns one trace for each recorded result that a re-run, here or on a peer, gave again.
func (t *trial) traces() (traces [][]evidence.Stage) {
	runs := slices.Clone(t.here.runs)
	for _, s := range t.sides {
		for _, rerun := range s.Reruns {
			runs = append(runs, run{stages: rerun.Stages})
		}
	}
	seen := map[uint64]bool{}
	for _, s := range t.sides {
		hash, _ := t.result(s)
		if i := slices.IndexFunc(runs, func(r run) bool { return t.gives(r, s) }); i >= 0 && !seen[hash] {
			seen[hash], traces = true, append(traces, runs[i].stages)
		}
	}
	return traces
}

// parting returns the system of the first stage whose hashes differ. It returns several if the traces had passed
// different marks by then.
func parting(traces [][]evidence.Stage) []string {
	for i := 0; len(traces) > 1; i++ {
		differ := false
		var systems []string
		for _, trace := range traces {
			if i >= len(trace) {
				return nil
			}
			differ = differ || trace[i].Hash != traces[0][i].Hash
			systems = addNew(systems, named(trace[i].System))
		}
		if differ {
			return systems
		}
	}
	return nil
}

func named(system string) string {
	if system == "" {
		return Unmarked
	}
	return system
}

func addNew(list []string, s string) []string {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

// writers adds to each field the marks under which a re-run changes it, and returns them all in the order of the step.
func (l *lab[S, I]) writers(fields []Diff) (order []string) {
	exact, whole, within := map[string][]int{}, map[string][]int{}, map[string][]int{}
	var ending []int // the end of the match is no part of the state
	for i, d := range fields {
		if d.Path == endedPath {
			ending = append(ending, i)
			continue
		}
		if exact[d.Path] = append(exact[d.Path], i); !slices.ContainsFunc(d.Values, func(v Value) bool { return isLength(v.Text) }) {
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
	partial := false
	guard(func() {
		var next []byte
		last := l.stateType.Append(nil, sim.State())
		evidence.Trace(sim, inputs, func(system string) {
			next = l.stateType.Append(next[:0], sim.State())
			changes, _ := schema.Diff(l.stateSchema, last, next, 0) // both were just encoded
			last, next, partial = next, last, partial || len(changes) == schema.MaxDifferences
			wrote := func(indexes []int) {
				for _, i := range indexes {
					fields[i].Systems, order = addNew(fields[i].Systems, named(system)), addNew(order, named(system))
				}
			}
			if sim.Ended() {
				wrote(ending)
				ending = nil
			}
			for _, c := range changes {
				if wrote(exact[c.Path]); !isLength(c.A) {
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
