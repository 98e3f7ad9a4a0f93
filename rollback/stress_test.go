package rollback_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func TestStressLeavesAGoodGameAlone(t *testing.T) {
	for peers := 1; peers <= 2; peers++ {
		a := match(t, 1, rollback.Options{Stress: 5}, netsim.Link{Latency: 40 * ms}, arena.Owners(peers)...)
		var steps, shown int
		step := a.Game.Step
		a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			steps++
			step(s, f)
			kernel.Emit(f, f.Tick)
		}
		one := a.JoinAll()[0]
		one.After = func() { shown += len(kernel.Events[kernel.Tick](one)) }
		a.Reach(200, 5*time.Second)
		if steps < 5*195*peers || shown != int(one.Tick()) {
			t.Errorf("%d peers: %d steps and %d events in %d ticks", peers, steps, shown, one.Tick())
		}
		a.CheckWhole()
	}
}

func TestStressNamesStateOutsideTheSnapshot(t *testing.T) {
	a := match(t, 1, rollback.Options{Stress: 3}, netsim.Link{}, 1)
	var combo int64 // the game's fault: this belongs in the state
	a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
		f.Mark("movement")
		s.Sum++
		f.Mark("combat")
		if f.Tick >= 40 {
			combo++
			s.Ticks = combo
		}
	}
	p := a.Join(1)
	a.Run(time.Second)
	for _, want := range []string{"tick 40", "Ticks from 1 to 2", `"combat"`} {
		if !errors.Is(p.Err, session.ErrDesync) || !strings.Contains(p.Err.Error(), want) || strings.Contains(p.Err.Error(), "movement") {
			t.Errorf("the error %v does not say %s", p.Err, want)
		}
	}
}
