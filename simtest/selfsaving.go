package simtest

import (
	"bytes"
	"fmt"

	"github.com/isotick/isotick/internal/proptest/inspect"
	"github.com/isotick/isotick/kernel"
)

// initLoads is how many of a match's states are loaded over the one that Init made.
const initLoads = 8

// loadOver loads the previous tick's state over each state, to see whether LoadState writes to memory that it does not
// own. This pass runs before any other load, which could change a package-level table permanently. It stops without a
// failure at any other fault, because the later passes describe those better.
func (t *testCase[S, I]) loadOver() {
	if !t.stateType.SelfSaving() {
		return
	}
	if finished := t.loadOverEach(t.start(), t.start()); !finished {
		t.tally.skip(OwnMemory, "a state that was loaded in place did not play on as before")
	}
}

func (t *testCase[S, I]) loadOverEach(sim, twin *kernel.Sim[S, I]) (finished bool) {
	last := len(t.want.early) - 1
	for i := range initLoads {
		if ok := t.overwrite(sim, twin, t.want.at(last-last*i/initLoads).state); !ok {
			return false
		}
	}
	var previous []byte
	for i := range t.ticks {
		due := !t.sampled || t.singledOut(i) || !t.shrinking && t.draws(t.samples()/8)
		if due {
			previous = t.stateType.Append(previous[:0], sim.State())
		}
		if !t.agrees(sim, due) || !t.agrees(twin, due) {
			return false
		}
		if due && !t.overwrite(sim, twin, previous) {
			return false
		}
	}
	return true
}

// agrees runs the script's next tick as follow does, but returns false on a difference instead of failing.
func (t *testCase[S, I]) agrees(sim *kernel.Sim[S, I], compareState bool) bool {
	t.step(sim, t.ticks[t.next(sim)])
	if compareState {
		return t.sameOutcome(sim)
	}
	return t.sameEffects()
}

// overwrite loads another state into sim, and then its own again, which also mends what the first
// load damaged. twin is at the same tick as sim. It returns false if a LoadState is at fault in some other way.
func (t *testCase[S, I]) overwrite(sim, twin *kernel.Sim[S, I], other []byte) (ok bool) {
	tick := t.next(sim)
	own := t.stateType.Append(nil, sim.State())
	var f *Failure
	load := func(state []byte) bool {
		err := t.stateType.DecodeExactly(bytes.Clone(state), sim.State())
		if f == nil {
			t.failOnBreach(err)
		}
		return err == nil
	}
	look := func(victim string, state *S, want []byte) {
		if f == nil && !bytes.Equal(t.encode(state), want) {
			field, detail := t.difference(want, t.got.state)
			f = t.failure(OwnMemory, field, "LoadState or ImportState wrote to memory that is shared with "+victim+"\n"+detail)
		}
	}
	t.charge(2)
	loadedOther := load(other)
	if loadedOther {
		look("another value", sim.State(), other)
		look("another match", twin.State(), own)
		constDue := t.constants.Size > 0 && (t.shrinking || tick%t.constInterval() == 0)
		if f == nil && constDue {
			if field, detail := t.constChange(sim.State()); detail != "" {
				f = t.failure(OwnMemory, field, "LoadState or ImportState wrote to memory that is shared with const data\n"+detail)
			}
		}
	}
	loadedOwn := load(own)
	if f == nil {
		t.checked(OwnMemory)
		return loadedOther && loadedOwn
	}
	if tick > 0 {
		f.System = t.writers(f.Field)
	}
	panic(stop{f})
}

// findSharedWrite makes f a failure of OwnMemory, if the bad tick of an undisturbed match writes to memory that the
// differing field shares with another. Shared memory that nothing writes is a harmless read-only table.
func (t *testCase[S, I]) findSharedWrite(f *Failure) bool {
	if !t.stateType.SelfSaving() {
		return false
	}
	sim := t.reach(int(f.Tick))
	shares := inspect.SharedBy(sim.State(), f.Field)
	t.follow(sim)
	for _, s := range shares {
		if s.Written() {
			f.Property = OwnMemory
			f.Detail = fmt.Sprintf("%s shares memory with %s, and Step wrote to it\n%s", f.Field, s.With, f.Detail)
			return true
		}
	}
	return false
}
