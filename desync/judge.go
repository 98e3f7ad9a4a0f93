package desync

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/peer"
)

// judge settles the kind and the suspects.
func (t *trial) judge() error {
	wrongInputs, err := t.compareInputs()
	if err != nil {
		return err
	}
	r, results, chains := t.report, t.split(t.Tick+1, byState), t.split(t.Tick+1, byInputs)
	verdict := func(k Kind, suspects []peer.ID, format string, args ...any) {
		r.Kind, r.Suspects, r.Finding = k, append(r.Suspects, suspects...), fmt.Sprintf(format, args...)
	}
	if len(r.Inputs) > 0 || len(chains) > 1 {
		if len(wrongInputs) > 0 {
			verdict(InputsDiffered, wrongInputs, "the inputs differed: %s did not run what the seat's owner ran", peers(wrongInputs))
		} else {
			verdict(InputsDiffered, nil, "the inputs differed, and the capture does not show what the seat's owner ran")
		}
		return nil
	}
	same := ""
	if len(slices.Concat(chains...)) > 1 {
		same = "; the inputs were the same"
	}
	var agree, disagree []peer.ID
	for _, s := range t.sides {
		if _, known := t.result(s); known && t.here.clean != nil && t.gives(*t.here.clean, s) {
			agree = append(agree, s.Peer)
		} else if known {
			disagree = append(disagree, s.Peer)
		}
	}
	if len(agree) == 0 {
		disagree = nil
	}
	scratchy, unrepeated := t.readReruns()
	strays := t.strays(unrepeated)
	switch {
	case t.here.kind == NotRepeatable:
		verdict(NotRepeatable, nil, "%s%s", t.here.finding, same)
	case t.here.kind == OutsideSnapshot:
		verdict(OutsideSnapshot, disagree, "%s%s", t.here.finding, same)
	case len(scratchy) > 0:
		verdict(OutsideSnapshot, scratchy, "%s: on %s, re-runs give the recorded result only with the scratch fields that play left%s",
			outside, peers(scratchy), same)
	case len(strays) > 0:
		t.outsideStep = true
		verdict(OutsideSnapshot, strays, "on %s, re-runs give the clean result and not the recorded one, which came from outside Step "+
			"or from something that a re-run does not restore%s", peers(strays), same)
		t.note("look for a write between ticks, which Config.Audit names; for fields that share memory, which simtest names; " +
			"or for a cache, a clock or a rare race between goroutines")
	case len(disagree) > 0:
		verdict(PeerDiffers, disagree, "%s %s with a re-run here%s", peers(disagree), plural(disagree, "disagrees", "disagree"), same)
	case len(minority(results)) > 0:
		few := minority(results)
		verdict(Unknown, few, "the cause is unknown; %s %s from the majority%s", peers(few), plural(few, "differs", "differ"), same)
	default:
		verdict(Unknown, nil, "the cause is unknown%s", same)
	}
	if len(unrepeated) > 0 && t.here.kind == Unknown && !t.outsideStep {
		t.note("on %s, re-runs did not give the recorded result again; if the view may write to the state between ticks, set Config.Audit", peers(unrepeated))
	}
	if clean := t.here.clean; clean != nil && clean.panicked == "" && len(agree) == 0 {
		t.note("a clean re-run here matches no peer")
	}
	return nil
}

// strays returns the peers that did not record the clean result, if the re-runs of each gave it. Their build and
// platform are then not the cause.
func (t *trial) strays(unrepeated []peer.ID) (ids []peer.ID) {
	clean := t.here.clean
	for _, s := range t.sides {
		if _, known := t.result(s); !known || clean == nil || t.gives(*clean, s) {
			continue
		}
		// A file may give two sides one ID, so the list does not vouch for this side's re-runs.
		if !slices.Contains(unrepeated, s.Peer) || len(s.Reruns) == 0 || !clean.same(run{stages: s.Reruns[0].Stages}) {
			return nil
		}
		ids = append(ids, s.Peer)
	}
	return ids
}

// readReruns notes what the peers' own re-runs show. It returns those whose result depended on scratch, and those whose
// re-runs all gave one result that is not the recorded one.
func (t *trial) readReruns() (scratchy, unrepeated []peer.ID) {
	var unsteady []peer.ID
	for _, s := range t.sides {
		recorded, known := t.result(s)
		var warm, cold []uint64
		for _, r := range s.Reruns {
			if hash := t.Cut(run{stages: r.Stages}.hash()); r.Warm {
				warm = append(warm, hash)
			} else {
				cold = append(cold, hash)
			}
		}
		switch warm, cold = slices.Compact(warm), slices.Compact(cold); {
		case len(cold) > 1:
			unsteady = append(unsteady, s.Peer)
		case !known || len(cold) == 0 || cold[0] == recorded:
		case slices.Equal(warm, []uint64{recorded}):
			scratchy = append(scratchy, s.Peer)
		case slices.Equal(warm, cold):
			unrepeated = append(unrepeated, s.Peer)
		}
	}
	if len(unsteady) > 0 {
		t.note("on %s, re-runs from the same snapshot differed among themselves", peers(unsteady))
	}
	return scratchy, unrepeated
}

// blame settles the systems. order lists the marks that wrote differing fields here.
func (t *trial) blame(order []string) {
	r := t.report
	runs := slices.Clone(t.here.runs)
	for _, s := range t.sides {
		for _, rerun := range s.Reruns {
			runs = append(runs, run{stages: rerun.Stages})
		}
	}
	// One trace for each recorded result.
	var traces [][]evidence.Stage
	seen := map[uint64]bool{}
	for _, s := range t.sides {
		hash, _ := t.result(s)
		if i := slices.IndexFunc(runs, func(r run) bool { return t.gives(r, s) }); i >= 0 && !seen[hash] {
			seen[hash], traces = true, append(traces, runs[i].stages)
		}
	}
	lead, last := parting(traces)
	// Only the last stage's hash shows the end of the match, whichever system called for it.
	ended := len(r.Fields) > 0 && r.Fields[0].Path == endedPath
	r.Reproduced = len(lead) == 1 && lead[0] != evidence.Overflow && (!last || !ended || len(traces[0]) == 1)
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

// parting returns the system of the first stage whose hashes differ, and whether that is the last. It returns several
// if the traces had passed different marks by then.
func parting(traces [][]evidence.Stage) (systems []string, last bool) {
	for i := 0; len(traces) > 1; i++ {
		differ := false
		systems, last = nil, false
		for _, trace := range traces {
			if i >= len(trace) {
				return nil, false
			}
			differ, last = differ || trace[i].Hash != traces[0][i].Hash, last || i == len(trace)-1
			systems = addNew(systems, named(trace[i].System))
		}
		if differ {
			return systems, last
		}
	}
	return nil, false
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
