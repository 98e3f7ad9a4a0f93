package session

import (
	"bytes"

	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/timeline"
)

// audit is the engine.Auditor of Config.Audit. It remembers the states that the game is given to draw.
type audit[S, I any] struct {
	timeline *timeline.Timeline[S, I]
	given    [2][]byte
	now      []byte
}

func newAudit[S, I any](t *timeline.Timeline[S, I]) *audit[S, I] {
	a := &audit[S, I]{timeline: t}
	t.WatchAllConst()
	a.Remember()
	return a
}

func (a *audit[S, I]) states() [2]*S { return [...]*S{a.timeline.State(), a.timeline.Previous()} }

func (a *audit[S, I]) Remember() {
	for i, s := range a.states() {
		a.given[i] = a.timeline.StateType().Append(a.given[i][:0], s)
	}
}

func (a *audit[S, I]) Check() error {
	for i, s := range a.states() {
		if stale := a.timeline.StateType().FindStaleWrite(s); stale != nil {
			return status.Errorf(ErrWritten, "before tick %d, %v", a.timeline.Tick(), stale)
		}
		a.now = a.timeline.StateType().Append(a.now[:0], s)
		if bytes.Equal(a.now, a.given[i]) {
			continue
		}
		differences, err := schema.Diff(a.timeline.StateType().Description(), a.given[i], a.now, timeline.MaxListed+1)
		if err != nil {
			return err
		}
		method := [...]string{"State", "Previous"}[i]
		return status.Errorf(ErrWritten, "%s() was written outside Step, before tick %d: %s; only Step may change the state",
			method, a.timeline.Tick(), timeline.ListDifferences(differences))
	}
	return a.checkConst()
}

func (a *audit[S, I]) checkConst() error {
	var differences []schema.Difference
	for _, w := range a.timeline.ConstWrites() {
		differences = append(differences, schema.Difference{Path: w.Path, A: w.Was, B: w.Now})
	}
	if len(differences) == 0 {
		return nil
	}
	return status.Errorf(ErrWritten, "const data was written before tick %d: %s; not even Step may change it, since no rollback "+
		"restores it, so keep what changes in a saved field", a.timeline.Tick(), timeline.ListDifferences(differences))
}
