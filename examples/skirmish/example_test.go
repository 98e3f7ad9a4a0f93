package skirmish_test

import (
	"fmt"

	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/kernel"
)

// A bot beats a seat that does nothing.
func Example() {
	sim, err := kernel.New(skirmish.Game, skirmish.Options{Units: 20}.Match(2, 1))
	if err != nil {
		panic(err)
	}
	bot := skirmish.NewBot(1)
	for !sim.Ended() {
		sim.Step([]skirmish.Input{bot.Input(sim.State(), 0), nil})
	}
	fmt.Println("seat", sim.State().Winner, "wins")
	// Output: seat 0 wins
}
