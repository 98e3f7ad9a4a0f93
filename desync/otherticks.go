package desync

import (
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/report/digits"
	"github.com/isotick/isotick/kernel"
)

// probeOtherTicks runs straight through the ticks of the capture, and runs each of them from a fresh load too. That finds
// a fault which the bad tick alone does not show here, or whose start is lost. Sparse saving loses it when a snapshot
// lacks something, since the start has to be rebuilt from an earlier snapshot.
func (l *rerunner[S, I]) probeOtherTicks() (f probeResult) {
	unexplained := len(l.sides) == 1 || slices.ContainsFunc(l.sides, func(s *capture.Side) bool { return !l.repeatsItself(s) })
	if l.here.kind != Unknown || !unexplained {
		return f
	}
	oldest := l.Earliest
	if len(oldest) == 0 {
		oldest = l.Agreed
	}
	sim, err := l.load(oldest)
	if err != nil {
		return f
	}
	ticks := plannedRuns(len(oldest), 1)
	l.advance(sim, l.Inputs, l.Tick-int64(ticks/2))
	for _, in := range l.Inputs {
		if in.Tick != int64(sim.Tick()) {
			continue
		}
		if ticks == 0 || !l.compareWithFresh(&f, sim, in) {
			break
		}
		ticks--
	}
	return f
}

// compareWithFresh steps sim, and reports whether a fresh load of its snapshot gives the same result.
func (l *rerunner[S, I]) compareWithFresh(f *probeResult, sim *kernel.Sim[S, I], in capture.Inputs) bool {
	var before []byte
	guard(func() { before, _ = sim.MarshalBinary() }) // a state that cannot be saved does not load
	runFresh := func() (run, error) {
		loaded, err := l.load(before)
		if err != nil {
			return run{}, err
		}
		return l.step(loaded, in)
	}
	straight, err := l.step(sim, in)
	if err != nil || straight.panicked != "" {
		return false
	}
	fresh, err := runFresh()
	if err != nil {
		return false
	}
	if fresh.same(straight) {
		f.clean = &fresh
		return true
	}
	tick := digits.Group(in.Tick)
	for range plannedRuns(len(before), len(fresh.stages)) {
		if again, err := runFresh(); err == nil && !again.same(fresh) {
			f.found(NotRepeatable, in, fresh, again, "the step is not repeatable: runs here of tick %s from the same snapshot differ", tick)
			return false
		}
	}
	f.found(OutsideSnapshot, in, fresh, straight, "%s: on tick %s, a run here straight from earlier ticks differs from one after a load, "+
		"as with %s, or when two fields share memory", outside, tick, l.leftover)
	return false
}

// levelStates runs the peers' states on to the tick of the latest. A peer that has lost its state after the bad tick sends
// its newest one instead, and two states can be compared only on the same tick.
func (l *rerunner[S, I]) levelStates() (states []peerValue) {
	latest := l.Tick + 1
	for _, s := range l.sides {
		latest = max(latest, capture.SnapshotTick(s.State))
	}
	if latest == l.Tick+1 {
		return nil
	}
	for _, s := range l.sides {
		state := s.State
		if len(state) > 0 && capture.SnapshotTick(state) < latest {
			state = l.runOn(state, latest)
		}
		if len(state) > 0 {
			states = append(states, peerValue{s.Peer, state})
		}
	}
	return states
}

// runOn returns the snapshot that another one leads to before a tick, or nil.
func (l *rerunner[S, I]) runOn(saved []byte, tick int64) (later []byte) {
	sim, err := l.load(saved)
	if err != nil {
		return nil
	}
	l.advance(sim, l.Inputs, tick)
	if int64(sim.Tick()) == tick {
		guard(func() { later, _ = sim.MarshalBinary() }) // a state that cannot be saved counts as missing
	}
	return later
}
