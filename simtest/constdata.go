package simtest

import (
	"fmt"

	"github.com/isotick/isotick/internal/proptest/inspect"
)

func (t *testCase[S, I]) recordConst(state *S) {
	t.wantConst = t.stateType.ConstHash(state)
	if t.constants == nil || t.constHash != t.wantConst {
		t.constants = inspect.SurveyConst(state, true)
		t.constHash = t.wantConst
		t.work += 500 * int64(t.constants.Size)
	}
}

func (t *testCase[S, I]) checkConst(state *S) { t.sameConst(Const, state) }

// constInterval is how many ticks may pass between two looks at the const data.
func (t *testCase[S, I]) constInterval() int { return 1 + t.constants.Size/64 }

// watchesConst reports whether the const data is looked at after each system. A write to it may happen only once in a
// process, so that is done whenever the data's size allows.
func (t *testCase[S, I]) watchesConst() bool {
	suspect := t.shrinking && (!t.sampled || t.nearFault(t.tick))
	return t.constants.Size > 0 && (t.constInterval() == 1 || suspect)
}

func (t *testCase[S, I]) sameConst(p Property, state *S) {
	if field, detail := t.constChange(state); detail != "" {
		t.fail(p, field, detail)
	}
}

// constChange describes a write to the const data. The detail is empty if there was none.
func (t *testCase[S, I]) constChange(state *S) (field, detail string) {
	t.work += constWork * int64(t.constants.Size)
	if t.stateType.ConstHash(state) == t.wantConst {
		return "", ""
	}
	if path, was, now := t.constants.Change(inspect.SurveyConst(state, true)); path != "" {
		return path, fmt.Sprintf("the const value was %s and is %s", was, now)
	}
	return "", "the hash of the const data has changed"
}
