package physics_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/playground"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
	"github.com/isotick/isotick/simtest"
)

func TestAGameOfPhysicsPassesSimtest(t *testing.T) {
	suite := simtest.New(playground.Game)
	suite.Bot = func(_ kernel.Seat, seed uint64) func(*playground.State) playground.Input {
		var tick kernel.Tick
		return func(*playground.State) playground.Input {
			tick++
			return playground.Bot(seed, tick)
		}
	}
	if !testkit.Soak() {
		suite.Runs, suite.Ticks = 2, 100
	}
	suite.Check(t)
}

func newPlayground() *kernel.Sim[playground.State, playground.Input] {
	return testkit.Must(kernel.New(playground.Game, kernel.Match{Seats: 1}))
}

func TestARollbackAcrossSleepWakingAddingAndRemovingGivesTheForwardRun(t *testing.T) {
	const depth = 5
	forward, rolled := newPlayground(), newPlayground()
	ring := kernel.NewRing(rolled, depth+1)
	var slept, woke, added, removed int
	for tick := range kernel.Tick(1300) {
		s := forward.State()
		count, sleepers := len(s.Loose), countSleepers(s)
		input := []playground.Input{playground.Bot(1, tick)}
		forward.Step(input)
		slept, woke = slept+max(countSleepers(s)-sleepers, 0), woke+max(sleepers-countSleepers(s), 0)
		added, removed = added+max(len(s.Loose)-count, 0), removed+max(count-len(s.Loose), 0)

		ring.Save()
		for guess := range kernel.Tick(depth) {
			rolled.Step([]playground.Input{playground.Bot(2, (tick*depth+guess)%100)})
		}
		testkit.OK(t, ring.Restore(tick))
		rolled.Step(input)
		if rolled.Hash() != forward.Hash() || !slices.Equal(rolled.State().World.Events(), s.World.Events()) {
			t.Fatalf("the two part on tick %d", tick)
		}
	}
	if min(slept, woke, added, removed) < 3 {
		t.Errorf("%d bodies fell asleep, %d woke, %d were added and %d removed", slept, woke, added, removed)
	}
}

func countSleepers(s *playground.State) (count int) {
	for _, id := range s.Loose {
		if s.World.Asleep(id) {
			count++
		}
	}
	return count
}

func TestAQueryWritesNothing(t *testing.T) {
	sim := newPlayground()
	for tick := range kernel.Tick(100) {
		before := sim.Hash()
		askEverything(&sim.State().World)
		if sim.Hash() != before {
			t.Fatalf("a query has changed the world on tick %d", tick)
		}
		sim.Step([]playground.Input{playground.Bot(3, tick)})
	}
}

func askEverything(w *physics.World) {
	probe := physics.Placed{Shape: box(3, 2)}
	w.CastRay(xy(-8, 7), xy(5, -2), physics.Filter{Sensors: true})
	w.Cast(probe, xy(3, -3), physics.Filter{})
	w.Overlapping(probe, physics.Filter{}, nil)
	w.Outlines(fixed.Box{Min: xy(-20, -20), Max: xy(20, 20)}, nil)
	for c := range w.Contacts() {
		w.Touching(c.A, c.B)
	}
	for id := range w.Bodies() {
		w.VelAt(id, w.Pos(id))
		w.Tile(id, 1, 1)
		w.JointPos(physics.JointID(id))
		w.JointForce(physics.JointID(id))
	}
}

// damage overwrites some of the numbers in a value, unexported ones too, and cuts some of its slices short.
func damage(r *rand.Rand, v reflect.Value, odds int) {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	hit := r.IntN(odds) == 0
	extreme := []int64{0, 1, -1, 2, 7, 1 << 20, 1<<31 - 1, -1 << 31, 1<<63 - 1, -1 << 63, r.Int64(), r.Int64() >> 32, int64(r.IntN(30))}[r.IntN(13)]
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			damage(r, v.Field(i), odds)
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Len() > 0 && r.IntN(40) == 0 {
			v.SetLen(r.IntN(v.Len()))
		}
		for i := range v.Len() {
			damage(r, v.Index(i), odds)
		}
	case reflect.Bool:
		v.SetBool(v.Bool() != hit)
	default:
		if hit && v.CanInt() {
			v.SetInt(extreme)
		} else if hit {
			v.SetUint(uint64(extreme))
		}
	}
}

func TestAWorldOfAnyBytesNeitherPanicsNorHangs(t *testing.T) {
	source := newPlayground()
	for seed := range testkit.SeedCount(240, 200_000) {
		r := rand.New(rand.NewPCG(seed, 0))
		source.Step([]playground.Input{playground.Bot(4, source.Tick())})
		sim := newPlayground()
		kernel.Copy(sim.State(), source.State())
		damage(r, reflect.ValueOf(&sim.State().World).Elem(), []int{3, 15, 80, 400}[seed%4])
		hash := func() (hash uint64) {
			twin := newPlayground()
			kernel.Copy(twin.State(), sim.State())
			for tick := range kernel.Tick(4) {
				askEverything(&twin.State().World)
				twin.Step([]playground.Input{{Action: uint8((seed + uint64(tick)) % 17), Which: uint8(seed), X: 20, Y: 5}})
			}
			return twin.Hash()
		}
		if first := hash(); first != hash() {
			t.Fatalf("seed %d: the damaged world depends on what an earlier step has left behind", seed)
		}
	}
}

type rooms struct {
	Listed []physics.World
	Tabled kernel.Table[physics.World]
}

func TestWorldsInASliceAndATableAreSavedAndMigrated(t *testing.T) {
	game := kernel.Game[rooms, bool]{
		Name: "rooms", TickRate: tickRate,
		Init: func(s *rooms, _ kernel.Match) error {
			s.Listed = append(s.Listed, newPlayground().State().World)
			s.Tabled.Add(newPlayground().State().World)
			return nil
		},
		Step: func(s *rooms, _ *kernel.Frame[bool]) {
			s.Listed[0].Step()
			for _, w := range s.Tabled.All() {
				w.Step()
			}
		},
	}
	play := func(sim *kernel.Sim[rooms, bool]) {
		for range 25 {
			sim.Step([]bool{false})
		}
	}
	sim := testkit.Must(kernel.New(game, kernel.Match{Seats: 1}))
	play(sim)
	game.Version = "2"
	migrated := testkit.Must(kernel.Migrate(game, testkit.Must(sim.MarshalBinary()), nil))
	play(sim)
	play(migrated)
	if got, want := simOf(&migrated.State().Listed[0]).Hash(), simOf(&sim.State().Listed[0]).Hash(); got != want {
		t.Error("the migrated world has gone another way")
	}
	for _, w := range migrated.State().Tabled.All() {
		if simOf(w).Hash() != simOf(&sim.State().Listed[0]).Hash() {
			t.Error("the world in the table has gone another way")
		}
	}
}
