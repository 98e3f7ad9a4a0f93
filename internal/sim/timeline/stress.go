package timeline

import (
	"fmt"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/schema"
)

// MaxListed is how many differing fields an error lists.
const MaxListed = 8

// ListDifferences puts the first differences on one line, and says so if there are more. To tell, it needs one more than
// MaxListed.
func ListDifferences(differences []schema.Difference) string {
	if len(differences) <= MaxListed {
		return schema.Summary(differences)
	}
	return fmt.Sprintf("%s, and more (only the first %d fields are listed)", schema.Summary(differences[:MaxListed]), MaxListed)
}

// StressTest rolls a simulation back when nothing asks for it, to find a game that does not survive a rollback. The
// simulation must not be sparse.
type StressTest[S, I any] struct{ sim *Simulation[S, I] }

// Stress rolls the live simulation back over so many confirmed ticks and runs them again, as a bad network would. hash
// gives the hash from before a tick. If a tick comes out differently, Stress returns that tick and a description;
// otherwise the description is empty.
func (t *StressTest[S, I]) Stress(ticks int, hash func(tick int64) uint64) (bad int64, differences string) {
	s := t.sim
	from := s.snapshots.Nearest(max(s.confirmed-int64(ticks), s.Oldest()))
	s.head.Running = true
	s.live.CopyFrom(s.snapshots.Before(from))
	bad = from
	for bad < s.confirmed {
		s.loader.Step(s.live)
		if s.live.Hash() != hash(bad+1) {
			differences = t.describe(bad)
			break
		}
		bad++
	}
	s.live.CopyFrom(s.snapshots.Before(s.head.Tick))
	s.head.Running = false
	return bad, differences
}

// describe compares the live simulation, which has just run a tick again, with the snapshot from after that tick.
func (t *StressTest[S, I]) describe(tick int64) string {
	after := t.sim.snapshots.Before(tick + 1)
	if after == nil {
		return "in a state that was let go at the memory cap"
	}
	differences := t.diff(t.encode(after.State()), t.encode(t.sim.live.State()), MaxListed+1)
	if len(differences) == 0 {
		return "in whether the match ended"
	}
	return "in " + ListDifferences(differences) + t.writers(tick, differences[0].Path)
}

// writers runs a tick once more, and names each system that changes the field at path.
func (t *StressTest[S, I]) writers(tick int64, path string) (text string) {
	live := t.sim.live
	before := t.sim.snapshots.Before(tick)
	if before == nil {
		return ""
	}
	live.CopyFrom(before)
	inputs := t.sim.loader.Prepare(live)
	last := t.encode(live.State())
	capture.Trace(live, inputs, func(system string) {
		now := t.encode(live.State())
		for _, d := range t.diff(last, now, 0) {
			if d.Path == path && system != "" {
				text += fmt.Sprintf("; %s is written in %q", path, system)
			}
		}
		last = now
	})
	return text
}

func (t *StressTest[S, I]) encode(state *S) []byte { return t.sim.stateType.Append(nil, state) }

func (t *StressTest[S, I]) diff(a, b []byte, limit int) []schema.Difference {
	differences, _ := schema.Diff(t.sim.stateType.Description(), a, b, limit) // both were encoded here, so both parse
	return differences
}
