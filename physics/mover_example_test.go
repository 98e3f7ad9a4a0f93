package physics_test

import (
	"fmt"
	"log"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/physics"
)

func ExampleMover() {
	world, err := physics.NewWorld(physics.Config{TickRate: 60})
	if err != nil {
		log.Fatal(err)
	}
	const o, X = physics.Empty, physics.Solid
	level := physics.TileMap(6, 3, fixed.One, []physics.Tile{ // The bottom row comes first.
		X, X, X, X, X, X,
		o, o, physics.SlopeUp, X, X, X,
		o, o, o, o, o, X,
	})
	if _, err := world.Add(physics.Body{Kind: physics.Static, Shape: level}); err != nil {
		log.Fatal(err)
	}

	hero := physics.Mover{Pos: fixed.Vec2{X: fixed.One, Y: 3 * fixed.One}}
	stick, jump := fixed.One, false
	for range 120 {
		world.Step()
		hero.Vel.X = 6 * stick
		hero.Vel.Y -= 30 * fixed.One / 60 // gravity
		if jump && hero.Grounded {
			hero.Vel.Y = 12 * fixed.One
		}
		if err := hero.Move(&world); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("at %.2f, %.2f; grounded %v; wall %d\n", hero.Pos.X, hero.Pos.Y, hero.Grounded, hero.Wall)
	// Output: at 4.60, 2.90; grounded true; wall 1
}
