// Isotick plays and hosts matches of the example games, checks their replays and bisects their desyncs. To get the
// same tool for a game of your own, copy this file and name your game in it.
package main

import (
	"slices"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/duel/online"
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/examples/turf"
	"github.com/isotick/isotick/kernel"
)

var duelDemo = cli.Demo[duel.State, duel.Input]{
	Match: func(m cli.DemoMatch) kernel.Match {
		return duel.Options{TickLimit: m.Ticks, Rematch: true}.Match(m.Seed)
	},
	Bot: func(seat kernel.Seat, seed uint64) func(*duel.State) duel.Input {
		return duel.NewBot(seat, seed).Input
	},
	Status: (*duel.State).Score,
	Rules:  online.Rules,
	Bug:    cli.Bug[duel.State]{System: "combat", Plant: func(s *duel.State) { s.Fighters[1].Health-- }},
}

var skirmishDemo = cli.Demo[skirmish.State, skirmish.Input]{
	Mode:    cli.Lockstep,
	Players: cli.Range{Min: skirmish.MinSeats, Default: 4, Max: skirmish.MaxSeats},
	Units:   cli.Range{Min: 1, Default: 1000, Max: skirmish.MaxUnits},
	Match: func(m cli.DemoMatch) kernel.Match {
		return skirmish.Options{Units: m.Units, Ticks: int(m.Ticks)}.Match(m.Players, m.Seed)
	},
	Bot: func(seat kernel.Seat, seed uint64) func(*skirmish.State) skirmish.Input {
		bot := skirmish.NewBot(seed + uint64(seat))
		return func(s *skirmish.State) skirmish.Input { return bot.Input(s, seat) }
	},
	Status: (*skirmish.State).Summary,
	Bug:    cli.Bug[skirmish.State]{System: "combat", Plant: woundLastUnit},
}

// woundLastUnit never kills a unit, because a death would change more than one field.
func woundLastUnit(s *skirmish.State) {
	for i := range slices.Backward(s.Units.Items) {
		if u := &s.Units.Items[i]; u.HP > 1 {
			u.HP--
			return
		}
	}
}

var turfDemo = cli.Demo[turf.State, turf.Input]{
	Mode:    cli.Hosted,
	Players: cli.Range{Min: 2, Default: 32, Max: kernel.SeatLimit},
	Match: func(m cli.DemoMatch) kernel.Match {
		return turf.Options{Ticks: m.Ticks}.Match(m.Players, m.Seed)
	},
	Bot: func(seat kernel.Seat, seed uint64) func(*turf.State) turf.Input {
		return turf.NewBot(seat, seed).Input
	},
	Status: (*turf.State).Summary,
	Bug:    cli.Bug[turf.State]{System: "painting", Plant: func(s *turf.State) { s.Players[1].Cells++ }},
}

var huntDemo = cli.Demo[hunt.State, hunt.Input]{
	Players: cli.Range{Min: 2, Default: 8, Max: hunt.MaxSeats},
	Match: func(m cli.DemoMatch) kernel.Match {
		return hunt.Options{Ticks: m.Ticks}.Match(m.Players, m.Seed)
	},
	Bot: func(seat kernel.Seat, seed uint64) func(*hunt.State) hunt.Input {
		return hunt.NewBot(seat, seed).Input
	},
	Status: (*hunt.State).Summary,
	Bug:    cli.Bug[hunt.State]{System: "combat", Plant: func(s *hunt.State) { s.Scores[1].Deaths++ }},
}

var brawlDemo = cli.Demo[brawl.State, brawl.Input]{
	Players: cli.Range{Min: brawl.MinSeats, Default: brawl.MaxSeats, Max: brawl.MaxSeats},
	Match: func(m cli.DemoMatch) kernel.Match {
		return brawl.Options{Stocks: brawl.MaxStocks, Ticks: m.Ticks}.Match(m.Players, m.Seed)
	},
	Bot: func(seat kernel.Seat, seed uint64) func(*brawl.State) brawl.Input {
		return brawl.NewBot(seat, seed).Input
	},
	Status: (*brawl.State).Summary,
	Bug:    cli.Bug[brawl.State]{System: "combat", Plant: func(s *brawl.State) { s.Fighters[1].Stocks++ }},
}

var games = []cli.Game{
	cli.NewGame(duel.Game).WithDemo(duelDemo),
	cli.NewGame(skirmish.Game).WithDemo(skirmishDemo),
	cli.NewGame(turf.Game).WithDemo(turfDemo),
	cli.NewGame(hunt.Game).WithReplica(hunt.Rules).WithDemo(huntDemo),
	cli.NewGame(brawl.Game).WithDemo(brawlDemo),
}

func main() { cli.Main(games...) }
