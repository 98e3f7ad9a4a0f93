package physics_test

import (
	"fmt"
	"log"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// A world lives in the state, and Step steps it.
func Example() {
	type State struct {
		World physics.World
		Ball  kernel.Entity
	}
	game := kernel.Game[State, bool]{
		Name: "drop", Version: "1", TickRate: 60,
		Init: func(s *State, _ kernel.Match) (err error) {
			s.World, err = physics.NewWorld(physics.Config{Gravity: fixed.Vec2{Y: -10 * fixed.One}, TickRate: 60})
			if err != nil {
				return err
			}
			_, err = s.World.Add(physics.Body{Kind: physics.Static, Shape: physics.Box(20*fixed.One, fixed.Half)})
			if err != nil {
				return err
			}
			s.Ball, err = s.World.Add(physics.Body{Shape: physics.Circle(fixed.Half), Pos: fixed.Vec2{Y: 6 * fixed.One}})
			return err
		},
		Step: func(s *State, _ *kernel.Frame[bool]) { s.World.Step() },
	}

	sim, err := kernel.New(game, kernel.Match{Seats: 1})
	if err != nil {
		log.Fatal(err)
	}
	s := sim.State()
	for !s.World.Asleep(s.Ball) {
		sim.Step(nil)
		for _, e := range s.World.Events() {
			fmt.Printf("it lands at %.0f m/s\n", e.Speed)
		}
	}
	fmt.Printf("it rests at a height of %.2f m\n", s.World.Pos(s.Ball).Y)
	// Output:
	// it lands at 10 m/s
	// it rests at a height of 1.00 m
}

func ExamplePlaced() {
	jab := physics.Box(fixed.Half, fixed.One/8).Moved(fixed.Vec2{X: fixed.One}, 0)
	opponent := physics.Placed{Shape: physics.Circle(fixed.Half), Pos: fixed.Vec2{X: -7 * fixed.One / 4}}

	fmt.Println(physics.Placed{Shape: jab}.Overlaps(opponent))
	fmt.Println(physics.Placed{Shape: jab.MirrorX()}.Overlaps(opponent))
	// Output:
	// false
	// true
}

func ExampleWorld_AddJoint() {
	world, _ := physics.NewWorld(physics.Config{TickRate: 60})
	door, _ := world.Add(physics.Body{Shape: physics.Box(fixed.One, fixed.One/10), Pos: fixed.Vec2{X: fixed.One}})
	hinge, err := world.AddJoint(physics.Joint{
		Kind: physics.Revolute, B: door, // With no A and no Anchor, it hangs on the world's origin.
		Limit: physics.Limit{On: true, Max: fixed.HalfPi},
		Motor: physics.Motor{Speed: fixed.One, Force: 50 * fixed.One},
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 120 {
		world.Step()
	}
	fmt.Printf("%.0f degrees\n", world.JointPos(hinge).Degrees())
	// Output: 90 degrees
}
