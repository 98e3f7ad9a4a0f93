package timeline

import (
	"fmt"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
)

// Stress rolls the live simulation back over so many confirmed ticks and runs them again, as a bad network would. If one
// comes out differently, it returns that tick and a description.
func (t *Timeline[S, I]) Stress(ticks int, hash func(tick int64) uint64) (bad int64, differences string) {
	from := t.held(max(t.confirmed-int64(ticks), t.oldest))
	t.head.Running = true
	t.sim.CopyFrom(t.Before(from))
	for bad = from; bad < t.confirmed; bad++ {
		t.control.Present = t.load(t.sim)
		if t.sim.Step(t.inputs); t.sim.Hash() != hash(bad+1) {
			differences = t.describe(bad)
			break
		}
	}
	t.sim.CopyFrom(t.Before(t.head.Tick))
	t.head.Running = false
	return bad, differences
}

// describe compares the live simulation with the snapshot after a tick, and names the systems that write the first field
// that differs.
func (t *Timeline[S, I]) describe(tick int64) string {
	kept := t.Before(tick + 1)
	if kept == nil {
		return "in a state that was let go at the memory cap"
	}
	diff := func(a []byte, b *kernel.Sim[S, I], limit int) []schema.Difference {
		differences, _ := schema.Diff(t.stateType.Description(), a, t.stateType.Append(nil, b.State()), limit) // both are encoded here
		return differences
	}
	differences := diff(t.stateType.Append(nil, kept.State()), t.sim, 8)
	if len(differences) == 0 {
		return "in whether the match ended"
	}
	text := schema.Summary(differences)
	if before := t.Before(tick); before != nil {
		t.sim.CopyFrom(before)
		t.control.Present = t.load(t.sim)
		last := t.stateType.Append(nil, t.sim.State())
		evidence.Trace(t.sim, t.inputs, func(system string) {
			for _, d := range diff(last, t.sim, 0) {
				if d.Path == differences[0].Path && system != "" {
					text += fmt.Sprintf("; %s is written in %q", d.Path, system)
				}
			}
			last = t.stateType.Append(last[:0], t.sim.State())
		})
	}
	return "in " + text
}
