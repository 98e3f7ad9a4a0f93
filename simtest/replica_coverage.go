package simtest

import (
	"github.com/isotick/isotick/internal/proptest/replicacheck"
	"github.com/isotick/isotick/kernel"
)

var replicaProperties = [replicacheck.Properties]Property{
	replicacheck.NoLeak:       NoLeak,
	replicacheck.TrueValues:   TrueValues,
	replicacheck.Convergence:  Convergence,
	replicacheck.NoCorrection: NoCorrection,
	replicacheck.Entries:      Entries,
	replicacheck.Audience:     Audience,
	replicacheck.ByteCap:      ByteCap,
	replicacheck.ReadOnly:     ReadOnly,
	replicacheck.NoPanic:      NoPanic,
	replicacheck.Repeat:       Repeat,
}

// replicaTally gathers the coverage of a ReplicaSuite.
type replicaTally struct{ Coverage }

// newReplicaTally leaves Repeat out, which a match can fail and does not test.
func newReplicaTally(game string, seed uint64) *replicaTally {
	t := &replicaTally{Coverage{Game: game, Seed: seed, replicated: true}}
	for _, p := range replicaProperties[:replicacheck.Repeat] {
		t.Properties = append(t.Properties, PropertyCoverage{Property: p})
	}
	return t
}

// add counts a match that has passed.
func (t *replicaTally) add(seatCount, first, ticks int, ended bool, checked *[replicacheck.Properties]int) {
	last := kernel.Tick(first + ticks - 1)
	t.Matches++
	t.Ticks += ticks
	t.Furthest = max(t.Furthest, last)
	t.Seats = max(t.Seats, seatCount)
	if ended {
		t.Ended++
	}
	for i := range t.Properties {
		if p := &t.Properties[i]; checked[i] > 0 {
			p.Ticks += checked[i]
			p.Furthest = max(p.Furthest, last)
		}
	}
}

func (t *replicaTally) report() Coverage {
	for i := range t.Properties {
		switch p := &t.Properties[i]; {
		case p.Ticks > 0:
		case p.Property == NoCorrection && t.Matches > 1:
			p.Skipped = "no match of one player lasted until its inputs were timely"
		default:
			p.Skipped = "no match got as far as this check"
		}
	}
	return t.Coverage
}
