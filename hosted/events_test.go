package hosted_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
)

// chime is an event of every tick, which no guess can change. bang is the event of a command.
type (
	chime struct{ Tick kernel.Tick }
	bang  struct{ Shot uint64 }
)

// stages counts how often one event was shown, confirmed and cancelled.
type stages [3]int

// listen counts the stages of each event that a machine gets.
func listen[E comparable](m *machine) map[E]stages {
	heard := map[E]stages{}
	earlier := m.After
	m.After = func() {
		if earlier != nil {
			earlier()
		}
		for _, events := range [][]kernel.Event[E]{kernel.Events[E](m), kernel.ConfirmedEvents[E](m), kernel.CancelledEvents[E](m)} {
			for _, e := range events {
				counts := heard[e.Value]
				counts[e.Status]++
				heard[e.Value] = counts
			}
		}
	}
	return heard
}

func TestEventsAreShownOnceThroughRollbacksPausesAndRepairs(t *testing.T) {
	const ticks = 400
	v := newVenue(t, 1, oneWay(60*time.Millisecond, 0), serverID, 1, 2, 3, 4)
	v.Game = newGame(ticks)
	step := v.Game.Step
	v.Game.Step = func(w *world, f *kernel.Frame[input]) {
		kernel.Emit(f, chime{f.Tick})
		for _, in := range f.Inputs {
			if in.Shot != 0 {
				kernel.Emit(f, bang{in.Shot})
			}
		}
		step(w, f)
	}
	server := v.serve(hosted.ServerOptions{})
	v.join(1, hosted.Options{})
	v.join(2, hosted.Options{Sparse: true})
	v.join(3, hosted.Options{Lockstep: true})
	v.join(4, hosted.Options{}, errOn(func(t kernel.Tick) bool { return t == 250 }))
	chimes, bangs := map[*machine]map[chime]stages{}, map[*machine]map[bang]stages{}
	for _, m := range v.machines {
		m.Shoot = every(11, 0)
		chimes[m], bangs[m] = listen[chime](m), listen[bang](m)
	}
	v.Run(2 * time.Second)
	server.Pause()
	v.Run(time.Second)
	server.Unpause()
	v.until(10*time.Second, "the match is over", allDone(v.machines...))
	v.check(server, v.machines...)

	once := stages{kernel.Shown: 1, kernel.Confirmed: 1}
	for _, m := range v.machines {
		for tick := range kernel.Tick(ticks) {
			if got := chimes[m][chime{tick}]; got != once {
				t.Errorf("peer %d had the event of tick %d shown, confirmed and cancelled %v times", m.ID, tick, got)
			}
		}
		for event := range bangs[server] {
			if got := bangs[m][event]; got != once {
				t.Errorf("peer %d had command %x shown, confirmed and cancelled %v times", m.ID, event.Shot, got)
			}
		}
	}
	if len(bangs[server]) < 150 || len(v.machines[4].Captures) != 1 {
		t.Errorf("there were %d commands and %d desyncs", len(bangs[server]), len(v.machines[4].Captures))
	}
}
