package timeline

import (
	"bytes"
	"fmt"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// maxTries is how often one tick is run again in the hope of the result that it gave in play.
const maxTries = 48

// Evidence digs up a simulation's confirmed past, for a capture or for another peer to load.
type Evidence[S, I any] struct {
	sim *Simulation[S, I]
	// result is what the last Rerun gave, if there is no snapshot from after its tick. It may fill that hole.
	result *kernel.Sim[S, I]
}

// Describe returns the schemas of the state and the input.
func (e *Evidence[S, I]) Describe() (state, input []byte) {
	return e.sim.stateType.Description().Append(nil), e.sim.inputType.Description().Append(nil)
}

// Inputs returns what went into a confirmed tick.
func (e *Evidence[S, I]) Inputs(tick int64) capture.Inputs {
	present, encoded := e.sim.loader.Source().Split(tick)
	in := capture.Inputs{Tick: tick, Present: present, Fresh: e.sim.loader.Source().Fresh(tick)}
	for _, input := range encoded {
		in.Seats = append(in.Seats, bytes.Clone(input))
	}
	return in
}

// Holds reports whether the moment before a confirmed tick, whose hash is known, is kept or could be rebuilt.
func (e *Evidence[S, I]) Holds(tick int64, hash uint64) (holds bool, err error) {
	defer catch(&err)
	return e.before(tick, hash) != nil, nil
}

// Freeze returns a snapshot of the moment before a confirmed tick, whose hash is known. If that moment cannot be
// rebuilt, Freeze returns the newest snapshot before it, and exact is false.
func (e *Evidence[S, I]) Freeze(tick int64, hash uint64) (frozen *snapshot.Frozen, exact bool, err error) {
	defer catch(&err)
	state := e.before(tick, hash)
	exact = state != nil
	if !exact {
		state = e.sim.snapshots.Before(e.sim.snapshots.Nearest(tick))
	}
	frozen = new(snapshot.Frozen)
	if err := control.Of(state).Storage.Freeze(frozen); err != nil {
		return nil, false, err
	}
	return frozen, exact, nil
}

// before returns the moment before a confirmed tick, or nil if that moment is lost.
func (e *Evidence[S, I]) before(tick int64, hash uint64) *kernel.Sim[S, I] {
	if kept := e.sim.snapshots.Before(tick); kept != nil {
		return kept
	}
	if tick == e.sim.confirmed {
		return e.sim.Final()
	}
	if result := e.result; result != nil && int64(result.Tick()) == tick && result.Hash() == hash {
		e.result = nil
		e.sim.snapshots.Adopt(tick, result)
		return result
	}
	return e.rebuild(tick, hash)
}

// rebuild fills the hole at a tick by running up to it again. It returns nil if the result has another hash.
func (e *Evidence[S, I]) rebuild(tick int64, hash uint64) *kernel.Sim[S, I] {
	store := e.sim.snapshots
	from := store.Nearest(tick)
	tries := 1
	if from == tick-1 {
		tries = maxTries // a single step that is not repeatable may still, by chance, come out as it did in play
	}
	state := store.Before(from).Clone()
	for try := range tries {
		if try > 0 {
			state.CopyFrom(store.Before(from))
		}
		for int64(state.Tick()) < tick && !state.Ended() {
			e.sim.loader.Step(state)
		}
		if state.Hash() == hash {
			store.Adopt(tick, state)
			return state
		}
	}
	discard(state)
	return nil
}

// Rerun runs a confirmed tick again, from a snapshot that Freeze or Holds has found. A warm run uses the simulation whose results
// were hashed, with the scratch fields as play has left them, and then puts its state back.
func (e *Evidence[S, I]) Rerun(tick int64, warm bool) (run capture.Rerun, err error) {
	defer catch(&err)
	from := e.sim.snapshots.Before(tick)
	var state *kernel.Sim[S, I]
	if warm {
		state = e.sim.live
		if e.sim.sparse != nil {
			state = e.sim.sparse.final
		}
		saved := state.Clone()
		defer discard(saved)
		defer state.CopyFrom(saved)
		state.CopyFrom(from)
	} else {
		state = from.Clone()
		defer discard(state)
	}
	inputs := e.sim.loader.Prepare(state)
	run = capture.Rerun{Warm: warm, Stages: capture.Stages(state, inputs)}
	if tick+1 < e.sim.confirmed && e.sim.snapshots.Before(tick+1) == nil {
		e.result = state.Clone()
	}
	return run, nil
}

// discard lets the other simulations reuse the pages that a copy has shared with them.
func discard[S, I any](sim *kernel.Sim[S, I]) { control.Of(sim).Storage.ReleasePages() }

// catch is deferred around a run that is no part of play, and turns a panic into an error. A session that is collecting
// evidence must report the desync, and not a panic that the collection provoked.
func catch(err *error) {
	if v := recover(); v != nil {
		*err = fmt.Errorf("the game panicked: %v", v)
	}
}
