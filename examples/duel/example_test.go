package duel_test

import (
	"fmt"
	"log"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/kernel"
)

// Two bots play a match. The hash is the same on every platform; if a change to the rules moves it, raise
// Game.Version.
func Example() {
	sim, err := kernel.New(duel.Game, duel.Options{RoundsToWin: 2}.Match(0))
	if err != nil {
		log.Fatal(err)
	}
	left, right := duel.NewBot(0, 7), duel.NewBot(1, 7)
	for !sim.Ended() {
		sim.Step([]duel.Input{left.Input(sim.State()), right.Input(sim.State())})
		for _, e := range kernel.ConfirmedEvents[duel.RoundEnded](sim) {
			fmt.Printf("tick %d: round %d to seat %d\n", e.Tick, e.Value.Round, e.Value.Winner)
		}
	}
	fmt.Printf("%016x\n", sim.Hash())
	// Output:
	// tick 2188: round 1 to seat 0
	// tick 5281: round 2 to seat 1
	// tick 8537: round 3 to seat 1
	// 07a1d2f0377d0ace
}
