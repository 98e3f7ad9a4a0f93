package kernel_test

import (
	"fmt"
	"log"

	"github.com/isotick/isotick/kernel"
)

// savedByVersion1 plays a tick of a game whose units have HP and Morale, and saves it.
func savedByVersion1() []byte {
	type Unit struct{ HP, Morale int16 }
	type State struct {
		Gold  int16
		Units kernel.Table[Unit]
	}
	sim, err := kernel.New(kernel.Game[State, bool]{
		Name: "keep", Version: "1", TickRate: 10,
		Init: func(*State, kernel.Match) error { return nil },
		Step: func(s *State, _ *kernel.Frame[bool]) {
			s.Gold += 250
			s.Units.Add(Unit{HP: 7, Morale: 3})
		},
	}, kernel.Match{Seats: 1})
	if err != nil {
		log.Fatal(err)
	}
	sim.Step(nil)
	saved, err := sim.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	return saved
}

// Version 2 widens Gold, adds Weather, removes Morale, and replaces HP with a Health that is ten times as fine.
func ExampleMigrate() {
	type Unit struct{ Health int32 }
	type State struct {
		Gold    int64
		Weather string
		Units   kernel.Table[Unit]
	}
	game := kernel.Game[State, bool]{
		Name: "keep", Version: "2", TickRate: 10,
		Init: func(s *State, _ kernel.Match) error { s.Weather = "clear"; return nil },
		Step: func(*State, *kernel.Frame[bool]) {},
	}
	fix := func(s *State, old *kernel.Old) error {
		if old.Version != "1" {
			return nil
		}
		old.Drop("Units.Morale")
		var was struct {
			Units kernel.Table[struct{ HP int32 }]
		}
		if err := old.Read(&was); err != nil {
			return err
		}
		for id, unit := range was.Units.All() {
			s.Units.Get(id).Health = 10 * unit.HP
		}
		return nil
	}

	sim, err := kernel.Migrate(game, savedByVersion1(), fix)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sim.Tick(), sim.State().Gold, sim.State().Weather)
	for id, unit := range sim.State().Units.All() {
		fmt.Println(id, unit.Health)
	}
	// Output:
	// 1 250 clear
	// 0v1 70
}
