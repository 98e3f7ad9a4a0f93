package desync

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/peer"
)

// classify fills in the kind of fault and the suspects.
func (t *analysis) classify() error {
	if err := t.compareInputs(); err != nil {
		return err
	}
	r := t.report
	r.ConstWrites = t.constWrites()
	chains := t.split(t.Tick+1, byInputs)
	if len(r.Inputs) > 0 || len(chains) > 1 {
		t.classifyInputs(chains)
		return nil
	}
	agree, disagree := t.againstClean()
	own := t.readReruns()
	t.classifyStep(disagree, own)
	if t.blamesConst || t.blamesStale {
		return nil
	}
	if len(slices.Concat(chains...)) > 1 {
		r.Finding += "; the inputs were the same"
	}
	if len(r.ConstWrites) > 0 {
		t.note("%s", describeConstWrites(r.ConstWrites, t.constWriters()))
	}
	if len(own.astray) > 0 && r.Kind == Unknown {
		t.note("on %s, re-runs did not give the recorded result again, as with %s, a step that is not repeatable, "+
			"or a write between ticks, which Config.Audit names", peers(own.astray), t.leftover)
	}
	if clean := t.here.clean; clean != nil && clean.panicked == "" && len(agree) == 0 {
		t.note("a clean re-run here matches no peer")
	}
	return nil
}

func (t *analysis) verdict(k Kind, suspects []peer.ID, format string, args ...any) {
	r := t.report
	r.Kind = k
	r.Suspects = append(r.Suspects, suspects...)
	r.Finding = fmt.Sprintf(format, args...)
}

// classifyInputs blames no peer. Inputs are not signed, so a peer that was sent another input looks the same as one that lies.
func (t *analysis) classifyInputs(chains [][]peer.ID) {
	if disputed := t.DisputedInputs(); disputed != "" {
		t.verdict(InputsDiffered, nil, "the inputs differed: %s", disputed)
	} else {
		t.verdict(InputsDiffered, nil, "the inputs or orders differed between %s and %s, and the capture does not show whose",
			peers(chains[0]), peers(slices.Concat(chains[1:]...)))
	}
	t.note("any of these peers may be the victim: a seat's owner can send different inputs to different peers, " +
		"a peer that passes inputs on can change them, and a receiver can misreport them")
}

// classifyStep explains a tick that all peers ran on the same inputs. The strongest evidence comes first.
func (t *analysis) classifyStep(disagree []peer.ID, own ownReruns) {
	differOutsideStep := t.differOutsideStep(own.unrepeated)
	// A peer that cannot repeat its own result is not simply another build.
	onlyDisagree := len(disagree) > 0 && len(own.astray) == 0
	repeatable := t.here.clean != nil || t.elsewhere.clean != nil
	few := minority(t.split(t.Tick+1, byState))
	unhashed := t.findUnhashed()
	switch {
	case t.here.stale != nil:
		t.classifyStale()
	case t.here.kind == NotRepeatable:
		t.verdict(NotRepeatable, nil, "%s", t.here.finding)
	case t.here.kind == OutsideSnapshot:
		t.verdict(OutsideSnapshot, disagree, "%s", t.here.finding)
	case unhashed.explains(t.report.Fields):
		t.classifyUnhashed(unhashed)
	case len(own.warmOnly) > 0:
		t.verdict(OutsideSnapshot, own.warmOnly, "%s: on %s, re-runs give the recorded result only on the state that play left, as with %s",
			outside, peers(own.warmOnly), t.leftover)
	case len(t.report.ConstWrites) > 0 && !t.constIsCleared():
		t.classifyConst()
	case len(differOutsideStep) > 0:
		t.classifyOutsideStep(differOutsideStep)
	case !onlyDisagree && t.elsewhere.kind != Unknown:
		t.here.kind, t.here.diverged = t.elsewhere.kind, t.elsewhere.diverged
		t.verdict(t.elsewhere.kind, nil, "%s", t.elsewhere.finding)
	case onlyDisagree:
		t.verdict(PeerDiffers, disagree, "%s %s with a re-run here", peers(disagree), plural(disagree, "disagrees", "disagree"))
	case len(own.astray) > 0 && repeatable:
		t.verdict(OutsideSnapshot, own.astray, "%s: on %s, re-runs from a snapshot do not give what play gave, as with %s or a write between ticks",
			outside, peers(own.astray), t.leftover)
	case len(few) > 0:
		t.verdict(Unknown, few, "the cause is unknown; %s %s from the majority", peers(few), plural(few, "differs", "differ"))
	default:
		t.verdict(Unknown, nil, "the cause is unknown")
	}
}

func (t *analysis) classifyConst() {
	t.blamesConst = true
	writes := t.report.ConstWrites
	suspects := t.constWriters()
	if writes[0].Peer == peer.None || len(suspects) == len(t.sides) {
		suspects = nil // the rules are at fault, on every peer
	}
	t.verdict(OutsideSnapshot, suspects, "%s", describeConstWrites(writes, t.constWriters()))
}

func (t *analysis) classifyOutsideStep(suspects []peer.ID) {
	t.outsideStep = true
	example := ""
	if t.selfSaving {
		example = ", such as " + forgottenField
	}
	t.verdict(OutsideSnapshot, suspects, "on %s, re-runs give the clean result and not the recorded one, which came from outside Step "+
		"or from something that a re-run does not restore%s", peers(suspects), example)
	t.note("look for a write between ticks, which Config.Audit names; for fields that share memory, which simtest names; " +
		"or for a cache, a clock or a rare race between goroutines")
}

// againstClean divides the peers by whether they recorded what a clean re-run gives. If none did, it blames none.
func (t *analysis) againstClean() (agree, disagree []peer.ID) {
	for _, s := range t.sides {
		_, known := t.result(s)
		if !known {
			continue
		}
		if t.here.clean != nil && t.reproduces(*t.here.clean, s) {
			agree = append(agree, s.Peer)
		} else {
			disagree = append(disagree, s.Peer)
		}
	}
	if len(agree) == 0 {
		disagree = nil
	}
	return agree, disagree
}

// differOutsideStep returns the peers that did not record the clean result, provided that each one's own re-runs gave it. Their
// build and platform are then not the cause.
func (t *analysis) differOutsideStep(unrepeated []peer.ID) (ids []peer.ID) {
	clean := t.here.clean
	for _, s := range t.sides {
		if _, known := t.result(s); !known || clean == nil || t.reproduces(*clean, s) {
			continue
		}
		// A file may give two sides the same ID, so being in unrepeated does not prove that this side has re-runs.
		rerunIsClean := len(s.Reruns) > 0 && clean.same(run{stages: s.Reruns[0].Stages})
		if !slices.Contains(unrepeated, s.Peer) || !rerunIsClean {
			return nil
		}
		ids = append(ids, s.Peer)
	}
	return ids
}

// ownReruns sorts the peers by what their own re-runs gave.
type ownReruns struct {
	warmOnly   []peer.ID // gave the recorded result only on a state left by play
	unrepeated []peer.ID // all gave one result, which is not the recorded one
	astray     []peer.ID // never gave the recorded result from a snapshot, and did not vary by chance; these include the others
}

// readReruns notes what the peers' own re-runs show.
func (t *analysis) readReruns() (own ownReruns) {
	var varying []peer.ID
	for _, s := range t.sides {
		recorded, known := t.result(s)
		var warm, cold []uint64
		for _, r := range s.Reruns {
			hash := t.Cut(run{stages: r.Stages}.hash())
			if r.Warm {
				warm = append(warm, hash)
			} else {
				cold = append(cold, hash)
			}
		}
		warm = slices.Compact(warm)
		cold = slices.Compact(cold)
		switch {
		case len(cold) > 1 && len(t.ConstWritesOf(s.Peer)) > 0: // each re-run changed the data for the next
		case len(cold) > 1:
			varying = append(varying, s.Peer)
		case !known || slices.Contains(cold, recorded):
		case len(cold) > 0 || t.lostItsState(s):
			own.astray = append(own.astray, s.Peer)
			if slices.Equal(warm, []uint64{recorded}) {
				own.warmOnly = append(own.warmOnly, s.Peer)
			} else if len(cold) > 0 && slices.Equal(warm, cold) {
				own.unrepeated = append(own.unrepeated, s.Peer)
			}
		}
	}
	if len(varying) > 0 {
		t.note("on %s, re-runs from the same snapshot differed among themselves", peers(varying))
	}
	return own
}

// lostItsState reports whether a peer had no snapshot of the bad tick, and failed to rebuild one from an earlier snapshot.
// Such a peer sends a later state.
func (t *analysis) lostItsState(s *capture.Side) bool {
	return !t.Short && capture.SnapshotTick(s.State) > t.Tick+1
}
