package simtest

import (
	"bytes"

	"github.com/isotick/isotick/kernel"
)

// The forward run's outcomes are kept whole until they take keptBytes. Later ones leave only a digest.
const (
	keptBytes    = 8 << 20
	outcomeBytes = 128 // besides the state
)

// history is what the forward run gave: entry 0 is the start of the match, and entry n+1 follows tick n.
type history struct {
	digests []digest
	early   []outcome        // the first entries
	others  map[int]*outcome // those that a diagnosis needs
	size    int              // of early
}

// at returns an entry, or nil if only its digest is known.
func (h *history) at(entry int) *outcome {
	if entry < len(h.early) {
		return &h.early[entry]
	}
	return h.others[entry]
}

// hasRoom reports whether the next entry can be kept whole.
func (h *history) hasRoom() bool { return len(h.early) == len(h.digests) && h.size < keptBytes }

// keep stores a copy of an entry.
func (h *history) keep(entry int, o *outcome) {
	kept := o.clone()
	if entry == len(h.early) {
		h.early = append(h.early, kept)
		h.size += outcomeBytes + len(o.state)
		return
	}
	if h.others == nil {
		h.others = map[int]*outcome{}
	}
	h.others[entry] = &kept
}

// forget lets go of all but the digests and the first entry.
func (h *history) forget() { *h = history{digests: h.digests, early: []outcome{h.early[0]}} }

// sameState reports whether a state is that of an entry of the forward run.
func (t *testCase[S, I]) sameState(state *S, entry int) bool {
	t.chargeLook()
	if kept := t.want.at(entry); kept != nil && !t.hasManyPages(state) {
		return bytes.Equal(t.encode(state), kept.state)
	}
	return t.stateType.Hash(state) == t.want.digests[entry].State
}

// sameOutcome reports whether the step that sim has just taken turned out as in the forward run.
func (t *testCase[S, I]) sameOutcome(sim *kernel.Sim[S, I]) bool {
	return t.sameEffects() && t.sameState(sim.State(), t.tick+1)
}

func (t *testCase[S, I]) sameEffects() bool {
	return t.got.effects() == t.want.digests[t.tick+1].Effects
}

// recallTries allows for an earlier tick that does not always give the same result.
const recallTries = 3

// recall returns an entry of the forward run, by playing up to it again if need be. It returns nil if the game does not
// come to the same state any more.
func (t *testCase[S, I]) recall(entry int) *outcome {
	defer t.returnTo(t.position)
	for try := 0; t.want.at(entry) == nil && try < recallTries; try++ {
		sim := t.start()
		t.skipTo(sim, entry)
		t.keepIfSame(sim)
	}
	return t.want.at(entry)
}

// keepIfSame keeps the outcome of the last step if the forward run had it too.
func (t *testCase[S, I]) keepIfSame(sim *kernel.Sim[S, I]) {
	same := t.sameOutcome(sim)
	t.encode(sim.State())
	if same {
		t.want.keep(t.tick+1, &t.got)
	}
}

// rival returns an outcome of the current tick to set against got: the forward run's, or if the game never gives that
// again, as with a counter, any other. It returns nil if there is none.
func (t *testCase[S, I]) rival(got *outcome) (other *outcome) {
	defer t.returnTo(t.position)
	tick := t.tick
	attempt(func() {
		for try := 0; t.want.at(tick+1) == nil && try < manyRepeats; try++ {
			var sim *kernel.Sim[S, I]
			if try == 0 { // only an undisturbed match has the scratch and the caches of the forward run
				sim = t.start()
				t.skipTo(sim, tick)
			} else {
				sim = t.load(tick)
			}
			t.step(sim, t.ticks[tick])
			t.keepIfSame(sim)
			if other == nil && !t.got.equal(got) {
				other = new(t.got.clone())
			}
		}
	})
	if want := t.want.at(tick + 1); want != nil {
		return want
	}
	return other
}

// differenceFrom names the first field in which an encoded state differs from an entry of the forward run.
func (t *testCase[S, I]) differenceFrom(entry int, state []byte) (field, detail string) {
	state = bytes.Clone(state)
	var want *outcome
	attempt(func() { want = t.recall(entry) })
	if want == nil {
		return "", lostState
	}
	return t.difference(want.state, state)
}

const lostState = "the result differs from the first run's, which the game never gave again; " +
	"look for something that happens once in a process"
