package kernel_test

import (
	"fmt"
	"log"

	"github.com/isotick/isotick/kernel"
)

func Example() {
	type State struct{ Rope int }
	type Input struct{ Pull bool }
	type Won struct{ Seat kernel.Seat }

	tug := kernel.Game[State, Input]{
		Name: "tug", Version: "1", TickRate: 60,
		Init: func(*State, kernel.Match) error { return nil },
		Step: func(s *State, f *kernel.Frame[Input]) {
			if f.Inputs[0].Pull {
				s.Rope++
			}
			if s.Rope == 3 {
				kernel.Emit(f, Won{Seat: 0})
				f.End()
			}
		},
	}
	sim, err := kernel.New(tug, kernel.Match{Seats: 2})
	if err != nil {
		log.Fatal(err)
	}
	ring := kernel.NewRing(sim, 8)
	for !sim.Ended() {
		ring.Save()
		sim.Step([]Input{{Pull: true}, {}})
		for _, e := range kernel.Events[Won](sim) {
			fmt.Println("seat", e.Value.Seat, "won on tick", e.Tick)
		}
	}
	if err := ring.Restore(1); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sim.State().Rope, sim.Ended())
	// Output:
	// seat 0 won on tick 2
	// 1 false
}

func ExampleTable() {
	var units kernel.Table[string]
	scout := units.Add("scout")
	units.Add("tank")
	units.Remove(scout)
	units.Add("medic")

	fmt.Println(units.Get(scout) == nil)
	for id, name := range units.All() {
		fmt.Println(id, *name)
	}
	// Output:
	// true
	// 0v2 medic
	// 1v1 tank
}

func ExampleRand() {
	dice := kernel.NewRand(0)
	fmt.Println(dice.Range(1, 6), dice.Range(1, 6))
	// Output: 6 3
}
