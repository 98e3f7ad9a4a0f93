package simtest

import (
	"bytes"
	"fmt"

	"github.com/isotick/isotick/internal/inspect"
	"github.com/isotick/isotick/kernel"
)

// initLoads is how many of a match's states are loaded over the one that Init made.
const initLoads = 8

// loadOver loads the state of the tick before over each state, to see whether LoadState writes to memory that is not
// its own. It comes before any other load, which would change a package's table for good. It stops in silence at any
// other fault, since the later passes describe those better.
func (t *trial[S, I]) loadOver() {
	if !t.stateType.SelfSaving() {
		return
	}
	sim, twin, n := t.start(), t.start(), len(t.ticks)
	for i := range initLoads {
		if !t.overwrite(sim, twin, n-n*i/initLoads) {
			return
		}
	}
	for i := range n {
		if !t.agrees(sim) || !t.agrees(twin) || !t.overwrite(sim, twin, i) {
			return
		}
	}
}

// agrees is follow without a failure.
func (t *trial[S, I]) agrees(sim *kernel.Sim[S, I]) bool {
	t.step(sim, t.ticks[sim.Tick()])
	return t.got.equal(&t.want[t.tick+1])
}

// overwrite loads the state from before another tick into sim, and then its own again, which also mends what the first
// load damaged. twin is at the same tick as sim. It returns false if a LoadState is at fault in some other way.
func (t *trial[S, I]) overwrite(sim, twin *kernel.Sim[S, I], from int) (ok bool) {
	tick := int(sim.Tick())
	own, other := t.want[tick].state, t.want[from].state
	var f *Failure
	load := func(state []byte) bool { return t.stateType.DecodeExactly(bytes.Clone(state), sim.State()) == nil }
	look := func(victim string, state *S, want []byte) {
		if f == nil && !bytes.Equal(t.encode(state), want) {
			field, detail := t.difference(want, t.got.state)
			f = t.failure(OwnMemory, field, "LoadState wrote to memory that is shared with "+victim+"\n"+detail)
		}
	}
	t.charge(2)
	if ok = load(other); ok {
		look("another value", sim.State(), other)
		look("another match", twin.State(), own)
		if f == nil && t.constants.Size > 0 && (t.shrinking || tick%t.constInterval() == 0) {
			if field, detail := t.constChange(sim.State()); detail != "" {
				f = t.failure(OwnMemory, field, "LoadState wrote to memory that is shared with const data\n"+detail)
			}
		}
	}
	ok = load(own) && ok
	if f == nil {
		return ok
	}
	if tick > 0 {
		f.System = t.writers(f.Field)
	}
	panic(stop{f})
}

// findSharedWrite makes f a failure of OwnMemory, if the bad tick of an undisturbed match writes to memory that the
// differing field shares with another. Memory that is shared and not written is a table.
func (t *trial[S, I]) findSharedWrite(f *Failure) bool {
	if !t.stateType.SelfSaving() {
		return false
	}
	sim := t.reach(f.Tick)
	shares := inspect.SharedBy(sim.State(), f.Field)
	t.follow(sim)
	for _, s := range shares {
		if s.Written() {
			f.Property, f.Detail = OwnMemory, fmt.Sprintf("%s shares memory with %s, and Step wrote to it\n%s", f.Field, s.With, f.Detail)
			return true
		}
	}
	return false
}
