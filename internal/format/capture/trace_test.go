package capture

import (
	"testing"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func TestLastStageCanBeComparedWithAnEarlierOne(t *testing.T) {
	for _, ends := range []bool{false, true} {
		g := kernel.Game[int32, uint8]{
			Name: "stages", TickRate: 60,
			Init: func(*int32, kernel.Match) error { return nil },
			Step: func(s *int32, f *kernel.Frame[uint8]) {
				f.Mark("write")
				*s++
				if ends && f.Tick == 1 {
					f.End()
				}
				f.Mark("idle")
			},
		}
		sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 3}))
		sim.SetPresent(1, false)
		sim.Step(nil)
		stages := Stages(sim, nil)
		in := Inputs{Tick: 1, Present: seats.Of(0, 2)}
		if !in.SameState(stages[1].Hash, stages[2].Hash) || in.SameState(stages[0].Hash, stages[2].Hash) {
			t.Errorf("with ends %t, only the last two of %v are of the same state", ends, stages)
		}
	}
}
