package session

import (
	"bytes"
	"fmt"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/timeline"
)

// auditor is an audit without its types.
type auditor interface {
	remember()
	check() error
}

// audit remembers the states that a view is given, to tell whether it writes to them.
type audit[S, I any] struct {
	timeline *timeline.Timeline[S, I]
	given    [2][]byte
	now      []byte
}

func (a *audit[S, I]) states() [2]*S { return [...]*S{a.timeline.State(), a.timeline.Previous()} }

func (a *audit[S, I]) remember() {
	for i, s := range a.states() {
		a.given[i] = a.timeline.StateType().Append(a.given[i][:0], s)
	}
}

func (a *audit[S, I]) check() error {
	for i, s := range a.states() {
		if a.now = a.timeline.StateType().Append(a.now[:0], s); bytes.Equal(a.now, a.given[i]) {
			continue
		}
		differences, err := schema.Diff(a.timeline.StateType().Description(), a.given[i], a.now, 8)
		if err != nil {
			return err
		}
		return &detailed{ErrWritten, fmt.Sprintf("%s() was written outside Step, before tick %d: %s; only Step may change the state",
			[...]string{"State", "Previous"}[i], a.timeline.Tick(), schema.Summary(differences))}
	}
	return nil
}
