package replicacheck

import (
	"fmt"
	"slices"
)

// notice returns the first way in which a round on a varied state differs from the true one, or nil.
func (s *subject) notice(got, want *round) *Fault {
	fault := func(field, format string, args ...any) *Fault {
		return faultf(NoLeak, want.viewer.seat, want.tick, field, "after Vary "+format, args...)
	}
	if got.allies != want.allies {
		return fault("", "the client has other allies")
	}
	for _, t := range s.layout.Tables {
		for _, id := range slices.Concat(want.ids(t), got.ids(t)) {
			a, b := got.find(t, id), want.find(t, id)
			if a == nil || b == nil || a.Sighting != b.Sighting {
				return fault(pathOf(t, id, ""), "it is %s, and on the true state it is %s", a.describe(), b.describe())
			}
			if d := differ(&t.Record, a.sent(t), b.sent(t)); d != nil {
				return fault(pathOf(t, id, d.field), "the client is sent it as %s, and on the true state as %s", d.got, d.want)
			}
		}
	}
	for i, rule := range s.rules {
		if !slices.Equal(got.heard[i], want.heard[i]) {
			return fault(rule.Type().Name(), "the client hears %d such events, and on the true state %d", len(got.heard[i]), len(want.heard[i]))
		}
	}
	return nil
}

// describe takes nil for a record that is not shown.
func (r *record) describe() string {
	switch {
	case r == nil:
		return "hidden"
	case r.Predicted:
		return "predicted"
	}
	return fmt.Sprintf("shown with weight %d", r.Weight)
}
