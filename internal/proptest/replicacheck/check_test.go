package replicacheck_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/leanovate/gopter/gen"

	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/simtest"
)

type suite = simtest.ReplicaSuite[fair, fairInput]

var smallFair = fairPlan{stalls: 8}

func newSuite(t *testing.T, g kernel.Game[fair, fairInput], r replica.Rules[fair]) *suite {
	s := simtest.NewReplica(g, r)
	s.Vary, s.Spectator, s.Dir = varyFair, true, t.TempDir()
	return s
}

// TestAwkwardFairsPass draws the size of the fair, its end, the rate and the cap from each seed.
func TestAwkwardFairsPass(t *testing.T) {
	for seed := range testkit.SeedCount(2, 60) {
		r := rand.New(rand.NewPCG(seed, 0))
		p := fairPlan{stalls: 4 << r.IntN(4), poster: []int{0, 300, 3000, 20_000}[r.IntN(4)], closesAt: kernel.Tick(r.IntN(2) * r.IntN(200))}
		rules := fairRules()
		rules.Rate = []int{5, 15, 20, 30}[r.IntN(4)]
		rules.Bytes = (rules.Rate + 1) * publish.LeastRound << r.IntN(4)
		p.ground = []int{1500, 0, 20, 20_000}[seed%4]
		t.Run(fmt.Sprintf("seed %d", seed), func(t *testing.T) {
			t.Logf("%+v at %d snapshots and %d bytes a second", p, rules.Rate, rules.Bytes)
			s := newSuite(t, p.game(), rules)
			s.Seed, s.Runs = seed+1, 4
			if !testkit.Soak() {
				s.Runs, s.Ticks = 2, 90
			}
			t.Setenv("ISOTICK_SOAK", "") // The seeds are the soak.
			testkit.OK(t, s.Run())
		})
	}
}

func TestTheCoverageHasEveryProperty(t *testing.T) {
	s := newSuite(t, smallFair.game(), fairRules())
	s.Runs, s.Ticks = 4, 90
	coverage, err := s.Cover()
	testkit.OK(t, err)
	for _, p := range []simtest.Property{
		simtest.NoLeak, simtest.TrueValues, simtest.Convergence, simtest.NoCorrection, simtest.Entries, simtest.Audience, simtest.ByteCap,
	} {
		if coverage.Of(p).Ticks < 150 {
			t.Errorf("%q was hardly checked:\n%v", p, coverage)
		}
	}
	if coverage.Seats != fairSeats || coverage.NewOwners == 0 {
		t.Errorf("no match was full, or had a newcomer:\n%v", coverage)
	}
}

func TestAGameThatEndsAtOnceSkipsTheLonePlayer(t *testing.T) {
	s := newSuite(t, fairPlan{closesAt: 3}.game(), fairRules())
	s.Runs = 1
	coverage, err := s.Cover()
	testkit.OK(t, err)
	if coverage.Ended != 2 || coverage.Of(simtest.NoCorrection).Skipped == "" {
		t.Errorf("the coverage is\n%v", coverage)
	}
}

func TestMatchesStartFromASnapshot(t *testing.T) {
	sim := testkit.Must(kernel.New(smallFair.game(), kernel.Match{Seats: 3, Seed: 5}))
	for range 500 {
		sim.Step(nil)
	}
	s := newSuite(t, smallFair.game(), fairRules())
	s.Snapshot, s.Runs, s.Ticks = testkit.Must(sim.MarshalBinary()), 2, 60
	coverage, err := s.Cover()
	testkit.OK(t, err)
	if coverage.Of(simtest.NoCorrection).Furthest < 550 {
		t.Errorf("the coverage is\n%v", coverage)
	}
}

func TestRulesThatServeRefusesAreNoFailure(t *testing.T) {
	rules := fairRules()
	rules.Bytes = 1
	err := newSuite(t, smallFair.game(), rules).Run()
	testkit.WantError(t, err, "simtest: no match can be served", "Rules.Bytes is 1")
}

func TestAGeneratorOfAnotherTypeIsNoFailure(t *testing.T) {
	s := newSuite(t, smallFair.game(), fairRules())
	s.Inputs = gen.Int()
	err := s.Run()
	if _, failed := errors.AsType[*simtest.Failure](err); failed {
		t.Fatalf("the game is blamed: %v", err)
	}
	testkit.WantError(t, err, "Suite.Inputs gave a int")
}

func TestADisguiseLeavesAPackagesTableAlone(t *testing.T) {
	stock := []ware{{Label: 1, Cost: 77}}
	g := smallFair.game()
	decide := g.Decide
	g.Decide = func(s *fair, f *kernel.Frame[fairInput]) {
		decide(s, f)
		for _, st := range s.Stalls.All() {
			st.Wares = stock[:1:1]
		}
	}
	s := newSuite(t, g, fairRules())
	s.Runs, s.Ticks = 1, 30
	s.Vary = func(s *fair, _ kernel.Seat, seed uint64) {
		for _, st := range s.Stalls.All() {
			st.Wares[0].Cost = seed
		}
		if stock[0].Cost != 77 {
			t.Fatalf("the table has become %v", stock)
		}
	}
	testkit.OK(t, s.Run())
}
