package portable

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"

	"github.com/isotick/isotick/internal/testing/playground"
	"github.com/isotick/isotick/kernel"
)

const physicsTicks = 1000

func TestPhysicsPlaysAlikeEverywhere(t *testing.T) {
	sameEverywhere(t, playground.Game, kernel.Match{Seats: 1}, physicsTicks,
		func(_ *playground.State, _ kernel.Seat, t kernel.Tick) playground.Input { return playground.Bot(1, t) })
}

func TestThePhysicsMatchPutsTheMoverOnEveryKindOfGround(t *testing.T) {
	sim := testkit.Must(kernel.New(playground.Game, kernel.Match{Seats: 1}))
	ticks := map[string]int{}
	for tick := range kernel.Tick(physicsTicks) {
		sim.Step([]playground.Input{playground.Bot(1, tick)})
		s := sim.State()
		hero := &s.Hero
		for place, isThere := range map[string]bool{
			"on the tiles":   hero.Ground == s.Level,
			"on the lift":    hero.Ground == s.Lift,
			"on the seesaw":  hero.Ground == s.Seesaw,
			"on a crate":     slices.Contains(s.Loose, hero.Ground),
			"on a slope":     s.World.Mass(hero.Ground) == 0 && hero.Ground != s.Lift && hero.GroundNormal.X != 0,
			"against a wall": hero.Wall != 0,
		} {
			count := ticks[place]
			if isThere {
				count++
			}
			ticks[place] = count
		}
	}
	t.Log(ticks)
	for place, count := range ticks {
		if count < 5 {
			t.Errorf("the mover is %s for only %d ticks", place, count)
		}
	}
}
