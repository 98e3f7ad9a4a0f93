package desync

import (
	"fmt"
	"slices"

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
	agree, disagree := t.againstClean()
	scratchy, unrepeated := t.readReruns()
	strays := t.strays(unrepeated)
	switch {
	case t.here.kind == NotRepeatable:
		verdict(NotRepeatable, nil, "%s%s", t.here.finding, same)
	case t.here.kind == OutsideSnapshot:
		verdict(OutsideSnapshot, disagree, "%s%s", t.here.finding, same)
	case len(scratchy) > 0:
		verdict(OutsideSnapshot, scratchy, "%s: on %s, re-runs give the recorded result only on the state that play left, as with %s%s",
			outside, peers(scratchy), t.leftover, same)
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

// againstClean divides the peers by whether they recorded what a clean re-run gives. If none did, it blames none.
func (t *trial) againstClean() (agree, disagree []peer.ID) {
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
	return agree, disagree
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

// readReruns notes what the peers' own re-runs show. It returns those whose result took a used state, and those whose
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
