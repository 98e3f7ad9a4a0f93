package siege

import (
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/nav"
	"github.com/isotick/isotick/simtest"
)

// bot gives an order on one tick in eight, so that searches and builds have time to end.
func bot(_ kernel.Seat, seed uint64) func(*State) Input {
	random := kernel.NewRand(seed)
	return func(*State) Input {
		if random.IntN(8) != 0 {
			return Input{}
		}
		return Input{Order: uint8(random.IntN(orders)), X: uint8(random.IntN(side)), Y: uint8(random.IntN(side))}
	}
}

func TestDeterminism(t *testing.T) {
	suite := simtest.New(Game)
	suite.Bot, suite.Runs, suite.Ticks = bot, 4, 150
	suite.Check(t)
}

func TestQueriesOfTheViewAndRollbacksChangeNoResult(t *testing.T) {
	plain := testkit.Must(kernel.New(Game, kernel.Match{Seats: 1, Seed: 3}))
	busy := testkit.Must(kernel.New(Game, kernel.Match{Seats: 1, Seed: 3}))
	ring := kernel.NewRing(busy, 2)
	player, guess := bot(0, 1), kernel.NewRand(2)
	var view nav.Finder
	for tick := range kernel.Tick(600) {
		// One peer first runs a wrong guess, which fills its Finder from a grid that the other peer never has.
		ring.Save()
		wrong := Input{Order: uint8(Build + guess.IntN(3)), X: uint8(guess.IntN(side)), Y: uint8(guess.IntN(side))}
		busy.Step([]Input{wrong})
		state := busy.State()
		state.Finder.Path(&state.Grid, nav.Cell{}, nav.Cell{X: side - 1, Y: side - 1}, nil)
		testkit.OK(t, ring.Restore(tick))
		view.Path(&state.Grid, nav.Cell{}, nav.Cell{X: 9, Y: 20}, nil)

		in := player(nil)
		plain.Step([]Input{in})
		busy.Step([]Input{in})
		if plain.Hash() != busy.Hash() {
			t.Fatalf("the peers part on tick %d", tick)
		}
	}
	if plain.State().Score == 0 {
		t.Error("the match found no path and no neighbour")
	}
}
