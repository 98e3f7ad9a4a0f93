package simtest_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/leanovate/gopter"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

// seated returns a game that takes so many seats, and whose Init accepts only some counts.
func seated(most int, accepts func(seats int) bool, step func(*arena, *padFrame)) kernel.Game[arena, pad] {
	g := rules(nil, step)
	g.MaxSeats = most
	g.Init = func(_ *arena, m kernel.Match) error {
		if accepts != nil && !accepts(m.Seats) {
			return errors.New("not so many")
		}
		return nil
	}
	return g
}

func TestSeatCountsFollowMaxSeatsAndInit(t *testing.T) {
	for name, c := range map[string]struct {
		most    int
		accepts func(int) bool
		want    int
	}{
		"unsaid":         {0, nil, 4},
		"one":            {1, nil, 1},
		"three":          {3, nil, 3},
		"in sevens":      {100, func(n int) bool { return n%7 == 0 }, 98},
		"only very many": {200, func(n int) bool { return n == 70 }, 70},
	} {
		s := suite(t, seated(c.most, c.accepts, mixing.Step))
		s.Runs, s.Ticks = 7, 8
		s.SkipFreshProcess = true
		coverage, err := s.Cover()
		if err != nil || coverage.Seats != c.want || len(coverage.Notes) > 0 {
			t.Errorf("%s: want at most %d seats, got %v\n%v", name, c.want, err, coverage)
		}
	}
}

// owning is changed for good by every new owner too. It panics for a seat that is played before it was fresh.
func owning(s *arena, f *padFrame) {
	mixing.Step(s, f)
	if s.A == nil {
		s.A = make([]int32, len(f.Inputs))
	}
	for seat := range f.Inputs {
		if f.Fresh(kernel.Seat(seat)) {
			s.A[seat]++
		}
		if f.Present(kernel.Seat(seat)) && s.A[seat] == 0 {
			panic("the seat was never set up")
		}
	}
}

func TestEveryPropertyHoldsWithAllSeatsAndNewOwners(t *testing.T) {
	s := suite(t, seated(kernel.SeatLimit, nil, owning))
	s.Runs, s.Ticks = 9, 40
	c, err := s.Cover()
	testkit.OK(t, err)
	if c.Seats != kernel.SeatLimit || c.NewOwners == 0 || c.Of(simtest.Network).CutShort != "" {
		t.Error(c)
	}
}

func FuzzOwners(f *testing.F) { simtest.Fuzz(f, seated(0, nil, owning)) }

func TestFaultPastSeat64IsShrunkToTheFewestSeats(t *testing.T) {
	g := seated(200, nil, func(s *arena, f *padFrame) {
		if len(f.Inputs) > 130 && f.Inputs[130].X != 0 {
			s.Sum = first()
		}
	})
	f := failure(t, suite(t, g))
	short := len(f.Inputs) == 1 && strings.HasPrefix(f.Inputs[0], "tick 0: seat 130 {") && strings.HasSuffix(f.Inputs[0], "} | the rest idle")
	if f.Property != simtest.Repeat || f.Match.Seats != 131 || !short || openReplay(t, f.Replay).Info().Match.Seats != 131 {
		t.Error("want one input of the last of 131 seats")
	}
}

func TestPanicWithSeatsThatTheGameClaimsIsAFailure(t *testing.T) {
	g := seated(100, nil, func(_ *arena, f *padFrame) {
		var room [kernel.MaxSeats]pad
		_ = room[len(f.Inputs)-1]
	})
	if f := failure(t, suite(t, g)); f.Property != simtest.NoPanic || f.Match.Seats != kernel.MaxSeats+1 {
		t.Error("want a panic with one seat too many")
	}
}

func TestFaultOfANewOwnerIsShrunkSavedAndFollowed(t *testing.T) {
	for property, fault := range map[simtest.Property]func(*arena){
		simtest.Repeat:  func(s *arena) { s.Sum = first() },
		simtest.NoPanic: func(*arena) { panic("taken") },
	} {
		g := rules(nil, func(s *arena, f *padFrame) {
			owning(s, f)
			f.Mark("handover")
			if f.Fresh(0) && s.A[0] == 2 {
				fault(s)
			}
		})
		f := failure(t, suite(t, g))
		want := []string{
			"tick 0: {Buttons:0 X:0 Y:0} | {Buttons:0 X:0 Y:0}",
			"tick 1: fresh {Buttons:0 X:0 Y:0} | {Buttons:0 X:0 Y:0}",
		}
		if f.Property != property || f.System != "handover" || !slices.Equal(f.Inputs, want) {
			t.Errorf("want %q on the first change of owner", property)
		}
		// With one made-up match, which has no absences, only the replay can bring the fault back.
		s := suite(t, g)
		s.Replay, s.Runs, s.Ticks = f.Replay, 1, 1
		if again := failure(t, s); again.Property != property || !slices.Equal(again.Inputs, want) {
			t.Error("the replay has lost its new owner")
		}
	}
}

func TestOnceFieldsAreGeneratedLikeAnyOther(t *testing.T) {
	type plain struct{ Aim, Fire int16 }
	type tagged struct {
		Aim  int16
		Fire int16 `isotick:"once"`
	}
	plainParameters, taggedParameters := gopter.DefaultGenParameters().CloneWithSeed(1), gopter.DefaultGenParameters().CloneWithSeed(1)
	for range 20 {
		want := simtest.Inputs[plain]()(plainParameters).Result.(plain)
		if got := simtest.Inputs[tagged]()(taggedParameters).Result.(tagged); plain(got) != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}
