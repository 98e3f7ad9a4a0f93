package replicacheck

import (
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

// entry is an entity that has entered a client's state, and not gone.
type entry struct {
	table int
	id    kernel.Entity
}

// checkChanges requires that each key enters and goes in turns, and that the changes add up to the drawn state.
func (a *audit) checkChanges(t *layout.Table) *Fault {
	if t.Kind != layout.Entities {
		return nil
	}
	fault := func(id kernel.Entity, format string, args ...any) *Fault {
		return faultf(Entries, a.seat, a.held.CoreTick(), pathOf(t, id, ""), format, args...)
	}
	table := a.held.Table(t.Index)
	for _, c := range table.Changes {
		_, isIn := a.entered[c.Key]
		switch {
		case c.Kind == scene.Entered && isIn:
			return fault(c.ID, "it has entered twice in a row")
		case c.Kind == scene.Entered:
			a.entered[c.Key] = entry{table: t.Index, id: c.ID}
		case !isIn:
			return fault(c.ID, "it is reported as %v, and has not entered", replica.ChangeKind(c.Kind))
		case c.Kind == scene.Removed && !a.everPredicted(t, c.ID) && t.In(a.truth).Holds(c.ID):
			return fault(c.ID, "it is reported as removed, and the server still has it")
		default:
			delete(a.entered, c.Key)
		}
	}
	for _, id := range idsIn(t, a.drawn) {
		key := table.Key(id)
		if _, isIn := a.entered[key]; !isIn {
			return fault(id, "it is in the client's state, and has not entered")
		}
		a.entered[key] = entry{table: t.Index, id: id}
	}
	var vanished kernel.Entity
	for key, e := range a.entered {
		if e.table != t.Index {
			continue
		}
		if table.Key(e.id) != key || !t.In(a.drawn).Holds(e.id) {
			vanished = max(vanished, e.id)
		}
	}
	if vanished != 0 {
		return fault(vanished, "it has gone from the client's state, and no change says so")
	}
	return nil
}

// everPredicted reports whether some round has had the client predict an entity, whose removal may then be a wrong guess.
func (v *viewer) everPredicted(t *layout.Table, id kernel.Entity) bool {
	for _, r := range v.rounds {
		if seen := r.find(t, id); seen != nil && seen.Predicted {
			return true
		}
	}
	return false
}
