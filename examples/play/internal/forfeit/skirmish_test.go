package forfeit

import (
	"testing"
	"time"

	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// war is a skirmish of three, refereed for seat 0.
type war struct {
	sim     *kernel.Sim[skirmish.State, skirmish.Input]
	referee *Skirmish
}

func newWar() war {
	sim := testkit.Must(kernel.New(skirmish.Game, skirmish.Options{Units: 3}.Match(3, 1)))
	return war{sim, NewSkirmish(sim.State, 0)}
}

func (w war) want(t *testing.T, ticks int, want Standing) {
	t.Helper()
	var got Standing
	for range ticks {
		if !w.sim.Ended() {
			w.sim.Step(make([]skirmish.Input, 3))
		}
		got = w.referee.Update(0)
	}
	if got != want {
		t.Fatalf("on tick %d: got %+v, want %+v", w.sim.Tick(), got, want)
	}
}

func TestOnlyTheLastOpponentOfASkirmishIsAwaited(t *testing.T) {
	const second = skirmish.TickRate
	w := newWar()
	w.sim.SetPresent(2, false)
	w.want(t, 5*second, Standing{})
	w.sim.SetPresent(1, false)
	w.want(t, second, Standing{Awaited, 1, 29 * time.Second})
	w.sim.SetPresent(1, true)
	w.want(t, 1, Standing{})
	w.sim.SetPresent(1, false)
	w.want(t, 29*second, Standing{Awaited, 1, time.Second})
	w.want(t, 2*second, Standing{Status: Forfeited, Opponent: 1})
}

func TestAnAbsentOpponentWhoIsBeatenHasNotForfeited(t *testing.T) {
	w := newWar()
	w.sim.SetPresent(2, false)
	w.want(t, skirmish.GraceTicks, Standing{})
	w.sim.SetPresent(1, false)
	w.want(t, skirmish.TickRate, Standing{Awaited, 1, 29 * time.Second})
	w.sim.State().Players[1].Buildings = 0
	w.want(t, 1, Standing{})
	if !w.sim.Ended() {
		t.Error("the match goes on")
	}
}
