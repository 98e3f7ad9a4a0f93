package kernel_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

const (
	armySize    = 10_000
	armyRing    = 8
	longestList = 8 // elements in a unit's slice
)

type waypoint struct{ X, Y int32 }

// order takes 8 bytes, of which 3 are padding.
type order struct {
	Kind   uint8
	Target uint32
}

// body is the 40 bytes that every unit has.
type body struct {
	X, Y, Heading int64
	Target        kernel.Entity
	Health, Team  int32
}

// Each flat unit takes as much memory as its counterpart does on average, with the header and the elements of a slice.
type (
	walker struct {
		body
		Path []waypoint
	}
	flatWalker struct {
		body
		Header [3]int
		Path   [longestList / 2]waypoint
	}
	veteran struct {
		walker
		Name   string
		Orders []order
	}
	flatVeteran struct {
		flatWalker
		Headers [5]int
		Name    [8]byte
		Orders  [longestList / 2]order
	}
)

// vary gives one slice in eight a new length, by append. A length of zero makes the slice nil.
func vary[E any](r *rand.Rand, list *[]E, element E) {
	if r.IntN(8) != 0 {
		return
	}
	length := r.IntN(longestList + 1)
	if length == 0 {
		*list = nil
		return
	}
	*list = (*list)[:0]
	for range length {
		*list = append(*list, element)
	}
}

func (u *walker) step(r *rand.Rand) {
	u.X++
	vary(r, &u.Path, waypoint{1, 2})
}

func (u *veteran) step(r *rand.Rand) {
	u.walker.step(r)
	vary(r, &u.Orders, order{1, 2})
	if r.IntN(8) == 0 {
		u.Name = "Sergeant-at-arms"[:r.IntN(17)]
	}
}

func (u *flatWalker) step(*rand.Rand) { u.X++ }

// tickTimes is what the parts of one tick took.
type tickTimes struct{ save, hash, restore time.Duration }

// army returns a function that runs one tick of a game with many units. With rollback, the tick is then taken back and
// run again.
func army[S, U any](units func(*S) []U, add func(*S), step func(*U, *rand.Rand), rollback bool) func() tickTimes {
	r := rand.New(rand.NewPCG(1, 2))
	sim := testkit.Must(kernel.New(kernel.Game[S, bool]{
		Name: "army", Version: "1", TickRate: 60,
		Init: func(s *S, _ kernel.Match) error {
			for range armySize {
				add(s)
			}
			return nil
		},
		Step: func(s *S, _ *kernel.Frame[bool]) {
			all := units(s)[:armySize]
			for i := range all {
				step(&all[i], r)
			}
		},
	}, kernel.Match{Seats: 1}))
	ring := kernel.NewRing(sim, armyRing)
	return func() (t tickTimes) {
		sim.Step(nil)
		t.save = timeOf(ring.Save)
		t.hash = timeOf(func() { sim.Hash() })
		if rollback {
			sim.Step(nil)
			t.restore = timeOf(func() { _ = ring.Restore(sim.Tick() - 1) })
		}
		return t
	}
}

func timeOf(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func inSlice[U any](step func(*U, *rand.Rand), rollback bool) func() tickTimes {
	add := func(s *[]U) { *s = append(*s, *new(U)) }
	return army(func(s *[]U) []U { return *s }, add, step, rollback)
}

func inTable[U any](step func(*U, *rand.Rand), rollback bool) func() tickTimes {
	add := func(s *kernel.Table[U]) {
		s.Reserve(armySize)
		s.Add(*new(U))
	}
	return army(func(s *kernel.Table[U]) []U { return s.Items }, add, step, rollback)
}

// compareArmies runs a tick of each army in turn. It reports the median time of each part, and of its ratio to the flat army's.
func compareArmies(b *testing.B, ours, flat func() tickTimes) {
	for range 50 * armyRing { // until the slices lie scattered, and each snapshot has met their longest lengths
		ours()
		flat()
	}
	samples := map[string][]float64{}
	record := func(part string, ours, flat time.Duration) {
		samples[part+"-µs"] = append(samples[part+"-µs"], float64(ours)/float64(time.Microsecond))
		samples[part+"-x-flat"] = append(samples[part+"-x-flat"], float64(ours)/float64(flat))
	}
	for b.Loop() {
		o, f := ours(), flat()
		if o.restore > 0 {
			record("restore", o.restore, f.restore)
			continue
		}
		record("save", o.save, f.save)
		record("hash", o.hash, f.hash)
		record("both", o.save+o.hash, f.save+f.hash)
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range samples {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

// BenchmarkUnits compares units that hold short slices with flat units of the same size.
func BenchmarkUnits(b *testing.B) {
	for _, mode := range []string{"save", "restore"} {
		rollback := mode == "restore"
		b.Run(mode+"/slice", func(b *testing.B) {
			compareArmies(b, inSlice((*walker).step, rollback), inSlice((*flatWalker).step, rollback))
		})
		b.Run(mode+"/table", func(b *testing.B) {
			compareArmies(b, inTable((*walker).step, rollback), inTable((*flatWalker).step, rollback))
		})
		b.Run(mode+"/three-lists", func(b *testing.B) {
			compareArmies(b, inTable((*veteran).step, rollback), inTable((*flatVeteran).step, rollback))
		})
	}
}
