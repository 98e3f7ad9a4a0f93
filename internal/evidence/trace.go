package evidence

import (
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// MaxStages bounds a trace, because each stage costs a hash and a game may mark inside a loop. The rest of the tick
// counts as one stage, named Overflow.
const MaxStages = 256

// Overflow names the last stage of a trace that has too many.
const Overflow = "(later marks)"

// Trace runs one step, with no events, and calls done at the end of each system. By then sim knows of a call of End.
func Trace[S, I any](sim *kernel.Sim[S, I], inputs []I, done func(system string)) {
	c := step.Of(sim)
	journal, system, stages := c.Journal, "", 0
	defer func() { c.Journal, c.OnMark = journal, nil }()
	c.Journal, c.OnMark = nil, func(next string) {
		if stages++; stages < MaxStages {
			c.AtMark()
			done(system)
			system = next
		} else {
			system = Overflow
		}
	}
	sim.Step(inputs)
	done(system)
}

// Stages runs one step and hashes the end of each system.
func Stages[S, I any](sim *kernel.Sim[S, I], inputs []I) (stages []Stage) {
	Trace(sim, inputs, func(system string) { stages = append(stages, Stage{system, sim.Hash()}) })
	return stages
}
