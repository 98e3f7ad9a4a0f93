package timeline

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// Describe returns the schemas of the state and the input.
func (t *Timeline[S, I]) Describe() (state, input []byte) {
	return t.stateType.Description().Append(nil), t.inputType.Description().Append(nil)
}

// Inputs returns what went into a confirmed tick.
func (t *Timeline[S, I]) Inputs(tick int64) evidence.Inputs {
	in := evidence.Inputs{Tick: tick, Present: t.roster.split(tick, t.parts)}
	for _, part := range t.parts {
		in.Seats = append(in.Seats, bytes.Clone(part))
	}
	return in
}

// held returns the newest tick, not after this one, that has a snapshot before it.
func (t *Timeline[S, I]) held(tick int64) int64 {
	for t.Before(tick) == nil {
		tick--
	}
	return tick
}

const maxTries = 48

// recall returns the moment before a confirmed tick, whose hash is known. It fills a hole by running up to it again,
// and returns nil if that comes out differently.
func (t *Timeline[S, I]) recall(tick int64, hash uint64) *kernel.Sim[S, I] {
	from := t.held(tick)
	switch {
	case from == tick:
		return t.Before(tick)
	case tick == t.confirmed:
		return t.Final()
	}
	sim := t.Before(from).Clone()
	for tries := 1; ; tries++ {
		for int64(sim.Tick()) < tick && !sim.Ended() {
			t.run(sim)
		}
		if sim.Hash() == hash {
			break
		}
		// A step that is not repeatable may yet come out that way.
		if from < tick-1 || tries == maxTries {
			return nil
		}
		sim.CopyFrom(t.Before(from))
	}
	*t.snapshots.At(int(tick - t.oldest)) = sim
	t.made++
	return sim
}

// catch turns a panic in a run outside play into an error. During an inquest, the desync is what the game must hear of.
func catch(err *error) {
	if v := recover(); v != nil {
		*err = fmt.Errorf("the game panicked: %v", v)
	}
}

// Encode returns a snapshot of the moment before a confirmed tick, whose hash is known. If that is lost, it returns
// the newest one before it, and false.
func (t *Timeline[S, I]) Encode(tick int64, hash uint64) (snapshot []byte, exact bool, err error) {
	defer catch(&err)
	sim := t.recall(tick, hash)
	if exact = sim != nil; !exact {
		sim = t.Before(t.held(tick))
	}
	snapshot, err = sim.MarshalBinary()
	return snapshot, exact, err
}

// Rerun runs a confirmed tick again, from a snapshot that Encode has found. A warm run is on the live simulation, with
// the scratch that play has left there.
func (t *Timeline[S, I]) Rerun(tick int64, warm bool) (run evidence.Rerun, err error) {
	defer catch(&err)
	from := t.Before(tick)
	sim := from.Clone()
	if warm {
		live := cmp.Or(t.final, t.sim) // the one whose results are hashed
		sim.CopyFrom(live)
		defer live.CopyFrom(sim)
		sim = live
		sim.CopyFrom(from)
	}
	step.Of(sim).Present = t.load(sim)
	return evidence.Rerun{Warm: warm, Stages: evidence.Stages(sim, t.inputs)}, nil
}
