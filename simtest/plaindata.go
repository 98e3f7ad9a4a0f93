package simtest

import (
	"errors"

	"github.com/isotick/isotick/internal/schema"
)

// checkExports fails if an ExportState breaks its rules. It comes before the state is encoded, because such a method
// makes every later encoding and copy unreliable.
func (t *testCase[S, I]) checkExports(state *S) {
	if breach := t.stateType.CheckExports(state); breach != nil {
		t.failOnBreach(breach)
	}
}

// failOnBreach fails if err says that an ExportState or ImportState broke its rules.
func (t *testCase[S, I]) failOnBreach(err error) {
	breach, ok := errors.AsType[*schema.Breach](err)
	if !ok {
		return
	}
	field, detail := breach.Path, breach.Rule
	if breach.Want != nil {
		var differences string
		field, differences = t.difference(breach.Want, breach.Got)
		detail += "\n" + differences
	}
	t.system = "" // no system of Step is at fault
	t.fail(PlainData, field, detail)
}
