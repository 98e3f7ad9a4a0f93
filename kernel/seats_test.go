package kernel_test

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// greeter is a game whose state is the seats that were fresh on the last tick.
func greeter(maxSeats int) kernel.Game[[]kernel.Seat, uint8] {
	return kernel.Game[[]kernel.Seat, uint8]{
		Name: "greeter", TickRate: 60, MaxSeats: maxSeats,
		Init: func(*[]kernel.Seat, kernel.Match) error { return nil },
		Step: func(fresh *[]kernel.Seat, f *kernel.Frame[uint8]) {
			*fresh = nil
			for seat := kernel.Seat(-1); int(seat) <= len(f.Inputs); seat++ {
				if f.Fresh(seat) {
					*fresh = append(*fresh, seat)
				}
			}
		},
	}
}

func TestGameSaysHowManySeatsItTakes(t *testing.T) {
	for _, c := range []struct {
		maxSeats, seats int
		refusal         string
	}{
		{0, 64, ""},
		{0, 65, "raise Game.MaxSeats"},
		{2, 3, "use 1 to 2"},
		{200, 200, ""},
		{200, 201, "use 1 to 200"},
		{1024, 1024, ""},
		{1024, 1025, "Match.Seats is 1025"},
		{1025, 1, "Game.MaxSeats is 1025"},
		{-1, 1, "Game.MaxSeats is -1"},
	} {
		_, err := kernel.New(greeter(c.maxSeats), kernel.Match{Seats: c.seats})
		if c.refusal == "" {
			testkit.OK(t, err)
		} else {
			testkit.WantError(t, err, c.refusal)
		}
	}
}

func TestSnapshotKeepsThePresenceOfEverySeat(t *testing.T) {
	g := greeter(kernel.SeatLimit)
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: kernel.SeatLimit}))
	hashes := map[uint64]bool{sim.Hash(): true}
	for _, seat := range []kernel.Seat{63, 64, 500, kernel.SeatLimit - 1} {
		sim.SetPresent(seat, false)
		loaded := testkit.Must(kernel.Load(g, testkit.Must(sim.MarshalBinary())))
		if hashes[sim.Hash()] || loaded.Hash() != sim.Hash() || loaded.Present(seat) || !loaded.Present(seat-2) {
			t.Errorf("the absence of seat %d is not hashed, or not saved", seat)
		}
		hashes[sim.Hash()] = true
	}
	_, err := kernel.Load(greeter(0), testkit.Must(sim.MarshalBinary()))
	testkit.WantError(t, err, "Game.MaxSeats")
}

func TestSeatIsFreshOnTickZeroAndForOneTickAfterSetFresh(t *testing.T) {
	sim := testkit.Must(kernel.New(greeter(200), kernel.Match{Seats: 200}))
	step := func(sim *kernel.Sim[[]kernel.Seat, uint8], when string, want ...kernel.Seat) {
		t.Helper()
		sim.Step(nil)
		if got := *sim.State(); !slices.Equal(got, want) {
			t.Errorf("%s the fresh seats are %v, want %v", when, got, want)
		}
	}
	for seat := range kernel.Seat(200) {
		sim.SetPresent(seat, seat == 1 || seat == 150)
	}
	step(sim, "on tick 0", 1, 150)
	sim.SetPresent(2, true)
	step(sim, "after a return")

	sim.SetFresh(1)
	sim.SetFresh(199)
	step(sim.Clone(), "in a copy")
	step(sim, "after SetFresh", 1, 199)
	step(sim, "a tick later")

	sim.SetFresh(5)
	sim.SetPresent(5, false)
	step(sim, "when the new owner is absent")
}

func TestSetFreshPanicsForASeatThatTheMatchLacks(t *testing.T) {
	defer func() {
		if got := recover(); got != "kernel: SetFresh of seat 2 in a match with seats 0 to 1" {
			t.Error(got)
		}
	}()
	testkit.Must(kernel.New(greeter(0), kernel.Match{Seats: 2})).SetFresh(2)
}
