package cli_test

import (
	"errors"
	"os"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type firstFarm struct {
	Prices []int32 `isotick:"const"`
	Owner  string
	Gold   int16
	Grain  int32
	Cows   kernel.Table[struct{ Age, Mood int8 }]
}

type secondFarm struct {
	Prices  []int32 `isotick:"const"`
	Owner   string
	Gold    int64
	Grain   uint8
	Cows    kernel.Table[struct{ Age int8 }]
	Weather string
}

func farm[S, I any](version string, begin func(*S)) kernel.Game[S, I] {
	return kernel.Game[S, I]{
		Name: "farm", Version: version, TickRate: 10, Step: func(*S, *kernel.Frame[I]) {},
		Init: func(s *S, _ kernel.Match) error { begin(s); return nil },
	}
}

// pricedFarm is version 1, with the const data that a designer has chosen.
func pricedFarm(price int32) kernel.Game[firstFarm, bool] {
	return farm[firstFarm, bool]("1", func(s *firstFarm) { s.Prices = []int32{price} })
}

var patchedFarm = farm[secondFarm, uint8]("2", func(s *secondFarm) { s.Prices, s.Weather = []int32{5}, "rain" })

// fixFarm counts the grain in sacks of 100. The scripts plant faults in it through $FAULT.
func fixFarm(s *secondFarm, old *kernel.Old) error {
	var was struct{ Grain int32 }
	err := old.Read(&was)
	s.Grain = uint8(was.Grain / 100)
	if fault == "refuse" {
		return errors.New("planted")
	}
	return err
}

// writeFarmSaves writes one farm in each format.
func writeFarmSaves() {
	sim := testkit.Must(kernel.New(pricedFarm(5), kernel.Match{Seats: 3, Seed: 9}))
	sim.Step(nil)
	sim.SetPresent(1, false)
	s := sim.State()
	s.Owner, s.Gold, s.Grain = "Ann\x1b[2J", -7, 1200
	s.Cows.Add(struct{ Age, Mood int8 }{4, 1})
	var frozen snapshot.Frozen
	testkit.Must(0, control.Of(sim).Storage.Save(&frozen, []string{"k1\tann", "", "cy\n\xff"}))
	testkit.Must(0, os.WriteFile("farm.save", frozen.Bytes(), 0o666))
	testkit.Must(0, control.Of(sim).Storage.Freeze(&frozen))
	testkit.Must(0, os.WriteFile("first.save", frozen.Bytes(), 0o666))
}

// farmPrograms are the builds that the snapshot script runs.
var farmPrograms = map[string]func(){
	"savefarm":   writeFarmSaves,
	"rebalanced": func() { cli.Main(cli.NewGame(pricedFarm(6))) },
	"patched":    func() { cli.Main(cli.NewGame(patchedFarm)) },
	"fixed":      func() { cli.Main(cli.NewGame(patchedFarm).WithMigration(fixFarm), cli.NewGame(pricedFarm(5))) },
}
