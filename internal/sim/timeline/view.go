package timeline

import "github.com/isotick/isotick/kernel"

// View has the two states that a game draws between. They may be ahead of the live simulation.
type View[S, I any] struct {
	sim *Simulation[S, I]

	depth              int               // how many ticks ahead the view is
	ahead, beforeAhead *kernel.Sim[S, I] // nil until the first RunAhead

	kept *kernel.Sim[S, I] // what Keep saved; nil unless the simulation is sparse and Previous has been called
}

// RunAhead runs a copy of the live simulation so many ticks further, on guesses and with no events.
func (v *View[S, I]) RunAhead(ticks int) {
	v.depth = 0
	if ticks <= 0 || v.sim.head.Ended {
		return
	}
	v.sim.head.Running = true
	if v.ahead == nil {
		v.ahead, v.beforeAhead = v.sim.live.Clone(), v.sim.live.Clone()
	}
	v.ahead.CopyFrom(v.sim.live)
	for v.depth < ticks && !v.ahead.Ended() {
		if v.depth > 0 {
			v.beforeAhead.CopyFrom(v.ahead)
		}
		v.sim.loader.Step(v.ahead)
		v.depth++
	}
	v.sim.head.Running = false
}

// Keep must come before the last step of a series, so that a sparse simulation has a state for Previous.
func (v *View[S, I]) Keep() {
	if v.kept != nil {
		v.kept.CopyFrom(v.sim.live)
	}
}

// State returns the state to draw.
func (v *View[S, I]) State() *S {
	if v.depth > 0 {
		return v.ahead.State()
	}
	return v.sim.live.State()
}

// Previous returns the state one tick before State. A sparse simulation keeps that state only once it has been asked
// for, so there the first call returns a copy of State.
func (v *View[S, I]) Previous() *S {
	if v.sim.sparseAbove > 0 {
		v.sim.endAutomaticSparse(true)
	}
	switch {
	case v.depth > 1:
		return v.beforeAhead.State()
	case v.depth == 1:
		return v.sim.live.State()
	case v.sim.sparse == nil:
		return v.sim.snapshots.Before(v.sim.head.Tick - 1).State()
	}
	if v.kept == nil {
		v.kept = v.sim.live.Clone()
	}
	return v.kept.State()
}
