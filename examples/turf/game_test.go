package turf_test

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/examples/turf"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

func TestGameIsDeterministic(t *testing.T) { simtest.Check(t, turf.Game) }

func start(seats int, o turf.Options) *kernel.Sim[turf.State, turf.Input] {
	return testkit.Must(kernel.New(turf.Game, o.Match(seats, 1)))
}

func TestScoresCountTheBoardInAFullMatch(t *testing.T) {
	const ticks = 100
	sim := start(kernel.SeatLimit, turf.Options{Ticks: ticks})
	var bots []*turf.Bot
	for seat := range kernel.Seat(kernel.SeatLimit) {
		bots = append(bots, turf.NewBot(seat, 1))
	}
	inputs := make([]turf.Input, len(bots))
	for range ticks {
		for seat, bot := range bots {
			inputs[seat] = bot.Input(sim.State())
		}
		sim.Step(inputs)
	}
	counted := map[kernel.Seat]int16{}
	for _, paint := range sim.State().Board {
		counted[paint.Seat()]++
	}
	for seat, p := range sim.State().Players {
		if p.Cells != counted[kernel.Seat(seat)] {
			t.Fatalf("seat %d has a score of %d, and %d cells", seat, p.Cells, counted[kernel.Seat(seat)])
		}
	}
	if bare := int(counted[turf.Nobody]); !sim.Ended() || bare > len(sim.State().Board)/4 {
		t.Errorf("%d cells are bare, and ended is %v", bare, sim.Ended())
	}
}

func TestSplashWaitsForItsRefill(t *testing.T) {
	sim := start(1, turf.Options{})
	splash := []turf.Input{{Splash: true}}
	sim.Step(splash)
	for range turf.RefillTicks - 1 {
		clear(sim.State().Board)
		sim.State().Players[0].Cells = 0
		sim.Step(splash)
		if cells := sim.State().Players[0].Cells; cells != 1 {
			t.Fatalf("tick %d painted %d cells", sim.Tick()-1, cells)
		}
	}
	sim.Step(splash)
	if cells := sim.State().Players[0].Cells; cells < 9 {
		t.Errorf("after the refill a splash painted %d cells", cells)
	}
}

func TestOnlyANewOwnerStartsAgain(t *testing.T) {
	sim := start(1, turf.Options{})
	sim.Step([]turf.Input{{Splash: true}})
	painted := slices.Clone(sim.State().Board)
	sim.SetPresent(0, false)
	sim.Step(nil)
	sim.SetPresent(0, true)
	sim.Step(nil)
	if !slices.Equal(sim.State().Board, painted) {
		t.Error("an owner who came back has lost the paint")
	}
	sim.SetFresh(0)
	sim.Step(nil)
	left := slices.DeleteFunc(slices.Clone(sim.State().Board), func(p turf.Paint) bool { return p == turf.Bare })
	if p := sim.State().Players[0]; len(left) != 1 || p.Cells != 1 || p.Refill != 0 {
		t.Errorf("a new owner has %d cells, and is %+v", len(left), p)
	}
}

func TestWrongOptionsAreNamed(t *testing.T) {
	for options, want := range map[string]string{`{"tick":1}`: `"tick"`, `{"ticks":-1}`: "is -1", `{} {}`: "after its closing brace"} {
		_, err := kernel.New(turf.Game, kernel.Match{Seats: 2, Options: []byte(options)})
		testkit.WantError(t, err, want)
	}
}
