package capture

import (
	"math/bits"

	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// MaxStages bounds a trace, because each stage costs a hash and a game may mark inside a loop. The rest of the tick
// counts as one stage, named Overflow.
const MaxStages = 256

// MaxRepeats is the most stages that a mark begins in a row. The last one takes in the further repeats, so that a mark
// in a loop over all units leaves stages for the systems after it.
const MaxRepeats = 16

// Overflow names the last stage of a trace that has too many.
const Overflow = "(later marks)"

// Trace runs one step, with no events, and calls done at the end of each system. Within done, the hash of sim already
// shows whether the game has ended the match.
func Trace[S, I any](sim *kernel.Sim[S, I], inputs []I, done func(system string)) {
	c := control.Of(sim)
	journal := c.Journal
	defer func() { c.Journal, c.OnMark = journal, nil }()
	c.Journal = nil

	system, marks, repeats := "", 0, 0
	c.OnMark = func(next string) {
		next = shorten(next) // as a file holds it, so that a run here has the same names as a peer's
		if next != system {
			repeats = 0
		}
		repeats++
		if repeats > MaxRepeats {
			return
		}
		marks++
		if marks >= MaxStages {
			system = Overflow
			return
		}
		c.AtMark()
		done(system)
		system = next
	}
	sim.Step(inputs)
	done(system)
}

// Stages runs one step and hashes the end of each system.
func Stages[S, I any](sim *kernel.Sim[S, I], inputs []I) (stages []Stage) {
	Trace(sim, inputs, func(system string) { stages = append(stages, Stage{system, sim.Hash()}) })
	return stages
}

// SameState reports whether two hashes, from stages of the step that got these inputs, are of the same state. The last
// stage is hashed after the tick has been counted and the others before, so the hashes of one state may differ by that.
func (in Inputs) SameState(a, b uint64) bool {
	clock := uint64(in.Tick) << 1
	const ended, oneTick = 1, 2
	difference := a ^ b
	return difference == 0 ||
		difference == in.clockHash(clock)^in.clockHash(clock+oneTick) ||
		difference == in.clockHash(clock+ended)^in.clockHash(clock+ended+oneTick)
}

// clockHash is the term that kernel.Sim.Hash combines with the hash of the state. Files fix it for good.
func (in Inputs) clockHash(clock uint64) uint64 {
	x := clock + bits.RotateLeft64(in.Present.Digest()*0x9e3779b97f4a7c15, 32)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
