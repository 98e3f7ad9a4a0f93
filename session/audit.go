package session

import (
	"bytes"
	"fmt"

	"github.com/isotick/isotick/internal/schema"
)

// audit remembers the states that a view is given, to tell whether it writes to them.
type audit[S any] struct {
	stateType *schema.Type[S]
	given     [2][]byte
	now       []byte
}

func (a *audit[S]) remember(state, previous *S) {
	a.given[0], a.given[1] = a.stateType.Append(a.given[0][:0], state), a.stateType.Append(a.given[1][:0], previous)
}

func (a *audit[S]) check(tick int64, state, previous *S) error {
	for i, s := range [...]*S{state, previous} {
		if a.now = a.stateType.Append(a.now[:0], s); bytes.Equal(a.now, a.given[i]) {
			continue
		}
		differences, err := schema.Diff(a.stateType.Description(), a.given[i], a.now, 8)
		if err != nil {
			return err
		}
		return &detailed{ErrWritten, fmt.Sprintf("%s() was written outside Step, before tick %d: %s; only Step may change the state",
			[...]string{"State", "Previous"}[i], tick, schema.Summary(differences))}
	}
	return nil
}
