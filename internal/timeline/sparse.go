package timeline

import (
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// A sparse timeline saves no snapshot on each tick. A second simulation follows the live one on confirmed inputs alone;
// that one is hashed, and a rollback returns to it. Now and then it is saved as evidence, and the rest are holes.

// checkpointEvery is the most ticks that a capture has to run again.
const checkpointEvery = 32

type sparse[S, I any] struct {
	final    *kernel.Sim[S, I] // the live one itself if nothing is ever predicted; nil if the timeline is not sparse
	scribe   *kernel.Sim[S, I] // follows final for a recording that lags
	previous *kernel.Sim[S, I] // nil until a view asks for it
}

// Final returns the confirmed state.
func (t *Timeline[S, I]) Final() *kernel.Sim[S, I] {
	if t.final != nil {
		return t.final
	}
	return t.Before(t.confirmed)
}

// run steps any simulation of this timeline.
func (t *Timeline[S, I]) run(sim *kernel.Sim[S, I]) {
	step.Of(sim).Present = t.load(sim)
	sim.Step(t.inputs)
}

// restartSparse follows a change of the live state from outside.
func (t *Timeline[S, I]) restartSparse() {
	if t.final = t.sim; t.config.Window > 0 {
		t.final = t.sim.Clone()
	}
	if t.scribe != nil {
		t.scribe.CopyFrom(t.sim) // which is after the next tick to record
	}
	t.Keep()
}

// settle brings final past a tick that has just been confirmed.
func (t *Timeline[S, I]) settle(tick int64) {
	if t.final != t.sim {
		at := t.now()
		t.run(t.final)
		t.timers.Step.add(at, t.now())
	}
	if (tick+1)%checkpointEvery == 0 {
		at := t.now()
		t.save(t.snapshots.At(int(tick+1-t.oldest)), t.final)
		t.timers.Save.add(at, t.now())
	}
}

// Keep comes before the last step of a series, so that a sparse timeline has a state for Previous.
func (t *Timeline[S, I]) Keep() {
	if t.previous != nil {
		t.previous.CopyFrom(t.sim)
	}
}

// afterWritten returns the state after the next tick to record.
func (t *Timeline[S, I]) afterWritten() (after *kernel.Sim[S, I], err error) {
	switch {
	case t.final == nil:
		return t.Before(t.written + 1), nil
	case t.scribe == nil:
		return t.final, nil
	case int64(t.scribe.Tick()) == t.written:
		err = t.runScribe()
	}
	return t.scribe, err
}

// runScribe is no part of play. It also runs in Close, and between a panic and its Fault, whose tick it must leave alone.
func (t *Timeline[S, I]) runScribe() (err error) {
	defer func(tick int64) { t.stepping = tick }(t.stepping)
	defer catch(&err)
	t.run(t.scribe)
	return nil
}
