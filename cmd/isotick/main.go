// Isotick plays demo matches of the example games and checks their replays. To get the same tool for a game of
// your own, copy this file and name your game in it.
package main

import (
	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/kernel"
)

func main() {
	cli.Main(cli.NewGame(duel.Game).WithDemo(cli.Demo[duel.State, duel.Input]{
		Match: func(m cli.DemoMatch) kernel.Match {
			return duel.Options{TickLimit: m.Ticks, Rematch: true}.Match(m.Seed)
		},
		Bot: func(seat kernel.Seat, seed uint64) func(*duel.State) duel.Input {
			return duel.NewBot(seat, seed).Input
		},
		Status: (*duel.State).Score,
	}))
}
