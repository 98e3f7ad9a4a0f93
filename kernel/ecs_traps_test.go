package kernel_test

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/simtest"
)

// trap is a way to get a World's two methods wrong. A nil method is the right one.
type trap struct {
	exportState func(w *World, to *WorldData)
	importState func(w *World, from *WorldData) error
}

// traps are those that docs/ecs.md lists.
var traps = map[string]trap{
	"the free list is rebuilt in order of ID": {exportState: func(w *World, to *WorldData) {
		w.ExportState(to)
		slices.Sort(to.Free)
	}},
	"tables are sorted by mask": {exportState: func(w *World, to *WorldData) {
		w.ExportState(to)
		slices.SortFunc(to.Tables, func(a, b Archetype) int { return cmp.Compare(a.Mask, b.Mask) })
	}},
	"empty tables are left out": {exportState: func(w *World, to *WorldData) {
		w.ExportState(to)
		to.Tables = slices.DeleteFunc(to.Tables, func(t Archetype) bool { return len(t.IDs) == 0 })
	}},
	"a restore keeps later tables": {importState: func(w *World, from *WorldData) error {
		old := slices.Sorted(maps.Keys(w.byMask))
		err := w.ImportState(from)
		for _, mask := range old {
			if w.byMask[mask] == nil {
				w.addTable(mask)
			}
		}
		return err
	}},
}

// breaches break the rules of the two methods. Each name begins the explanation that simtest must give.
var breaches = map[string]trap{
	"ImportState kept memory/the free list": {importState: func(w *World, from *WorldData) error {
		w.free = nil
		err := w.ImportState(from)
		w.free = from.Free
		return err
	}},
	"ImportState kept memory/a column": {importState: func(w *World, from *WorldData) error {
		err := w.ImportState(from)
		for i, t := range w.tables {
			t.Health = from.Tables[i].Health
		}
		return err
	}},
	"ExportState gives different data": {exportState: func(w *World, to *WorldData) {
		w.ExportState(to)
		i := 0
		for _, t := range w.byMask {
			to.Tables[i].copyFrom(t)
			i++
		}
	}},
	"ExportState left data": {exportState: func(w *World, to *WorldData) {
		old := slices.Clone(to.Free)
		w.ExportState(to)
		if len(w.free) == 0 {
			to.Free = old
		}
	}},
	"ExportState left its argument sharing": {exportState: func(w *World, to *WorldData) {
		w.ExportState(to)
		to.Free = w.free
	}},
}

type trappedWorld struct {
	_     kernel.SavedAs[WorldData]
	world World
	trap  trap
}

func (w *trappedWorld) ExportState(to *WorldData) {
	if w.trap.exportState == nil {
		w.world.ExportState(to)
		return
	}
	w.trap.exportState(&w.world, to)
}

func (w *trappedWorld) ImportState(from *WorldData) error {
	if w.trap.importState == nil {
		return w.world.ImportState(from)
	}
	return w.trap.importState(&w.world, from)
}

type trappedSwarm struct {
	Rand  kernel.Rand
	World trappedWorld
}

func trappedGame(fault trap) kernel.Game[trappedSwarm, Order] {
	g := game(func(s *trappedSwarm, f *kernel.Frame[Order]) { runSystems(&s.World.world, &s.Rand, f) })
	g.Init = func(s *trappedSwarm, m kernel.Match) error {
		s.Rand = kernel.NewRand(m.Seed)
		s.World.trap = fault
		return nil
	}
	return g
}

func shortSuite[S any](t *testing.T, g kernel.Game[S, Order]) *simtest.Suite[S, Order] {
	s := simtest.New(g)
	s.Runs, s.Ticks, s.ShrinkTime, s.Dir = 6, 80, -1, t.TempDir()
	return s
}

func failureOf[S any](t *testing.T, g kernel.Game[S, Order]) *simtest.Failure {
	t.Helper()
	err := shortSuite(t, g).Run()
	failure, ok := errors.AsType[*simtest.Failure](err)
	if !ok {
		t.Fatalf("simtest returned %v", err)
	}
	t.Log(failure)
	return failure
}

func isWorldField(path string) bool {
	return strings.HasPrefix(path, "World.Tables") || strings.HasPrefix(path, "World.Free")
}

func TestSimtestPassesCorrectWorlds(t *testing.T) {
	shortSuite(t, SwarmGame).Check(t)
	nested := shortSuite(t, yardGame[Order]())
	nested.Runs = 1
	nested.Check(t)
}

func TestSimtestNamesAFieldForEachTrap(t *testing.T) {
	for name, fault := range traps {
		t.Run(name, func(t *testing.T) {
			failure := failureOf(t, trappedGame(fault))
			blamesSaving := slices.Contains([]simtest.Property{simtest.Restore, simtest.Rollback, simtest.PlainData}, failure.Property)
			if !blamesSaving || !isWorldField(failure.Field) {
				t.Errorf("%q fails at the field %q", failure.Property, failure.Field)
			}
		})
	}
}

func TestSimtestExplainsEachBreach(t *testing.T) {
	for name, fault := range breaches {
		t.Run(name, func(t *testing.T) {
			failure := failureOf(t, trappedGame(fault))
			want, _, _ := strings.Cut(name, "/")
			explains := failure.Property == simtest.PlainData && strings.HasPrefix(failure.Detail, want)
			if !explains || !isWorldField(failure.Field) {
				t.Errorf("%q fails at the field %q", failure.Property, failure.Field)
			}
		})
	}
}

func TestSimtestFindsAWriteToAWorldThatWasAssigned(t *testing.T) {
	g := game(func(s *[2]stack, f *kernel.Frame[Order]) {
		s[0].values[0]++
		if f.Tick == 5 {
			s[0] = s[1]
		}
	})
	g.Init = func(s *[2]stack, _ kernel.Match) error {
		s[0].values, s[1].values = []int{1}, []int{2}
		return nil
	}
	if failure := failureOf(t, g); failure.Property != simtest.OwnMemory || failure.Field != "[1].Total" {
		t.Errorf("%q fails at the field %q", failure.Property, failure.Field)
	}
}

// swarmMatch returns a rollback match of two peers. The second peer's order never changes, so after the first ticks only
// that peer rolls back. A trap that both peers fell into alike would not part them.
func swarmMatch[S any](t *testing.T, g kernel.Game[S, Order], o rollback.Options) *arena.Arena[S, Order] {
	link := netsim.Link{Latency: 60 * time.Millisecond}
	a := arena.New(t, 1, g, arena.With(rollback.New[S, Order], o), link, arena.Owners(2)...)
	a.Input = func(seat kernel.Seat, tick kernel.Tick) Order {
		if seat > 0 {
			return Order{Spawn: true, Mask: HasPos | HasVel}
		}
		r := kernel.NewRand(uint64(tick))
		return Order{Spawn: r.Chance(1, 3) || tick == 1, Mask: Mask(r.IntN(4))}
	}
	return a
}

func TestACaptureNamesAFieldForEachTrap(t *testing.T) {
	for name, fault := range traps {
		t.Run(name, func(t *testing.T) {
			g := trappedGame(fault)
			a := swarmMatch(t, g, rollback.Options{})
			a.JoinAll()
			a.Until(10*time.Second, func(p *arena.Peer[trappedSwarm, Order]) bool { return p.Err != nil })
			found, ok := errors.AsType[*session.DesyncError](a.Peers[0].Err)
			if !ok {
				t.Fatal(a.Peers[0].Err)
			}
			var file bytes.Buffer
			testkit.Must(found.Capture.WriteTo(&file))
			capture := testkit.Must(desync.ReadCapture(&file))
			withoutTheGame := testkit.Must(capture.Inspect())
			withTheGame := testkit.Must(desync.Bisect(g, capture))
			t.Log(withTheGame)
			if !strings.Contains(withTheGame.String(), "ExportState") {
				t.Error("Bisect does not point to the two methods")
			}
			for _, report := range []*desync.Report{withoutTheGame, withTheGame} {
				if !slices.ContainsFunc(report.Fields, func(d desync.Diff) bool { return isWorldField(d.Path) }) {
					t.Errorf("no field of the world is named in:\n%v", report)
				}
			}
		})
	}
}

func TestTheExampleWorldRefusesBadData(t *testing.T) {
	one := Archetype{IDs: []uint32{0}, Health: []int32{1}}
	for want, data := range map[string]WorldData{
		"two tables":       {Tables: []Archetype{{}, {}}},
		"differ in length": {Tables: []Archetype{{Mask: HasPos, IDs: one.IDs, Health: one.Health}}},
		"ID 0 is repeated": {Tables: []Archetype{one}, Free: []uint32{0}},
		"out of range":     {Free: []uint32{1 << 31}},
	} {
		testkit.WantError(t, new(World).ImportState(&data), want)
	}
}

func TestTheExampleWorldRollsBackWithoutAllocating(t *testing.T) {
	s := start(t, SwarmGame, kernel.Match{Seats: 2})
	ring := kernel.NewRing(s, 8)
	// A crowd that soon dies gives every slice more room than the game will need again.
	for i := range 200 {
		s.State().World.Spawn(Mask(i%4), 20)
	}
	orders := make([]Order, 2)
	tick := func() {
		ring.Save()
		orders[0] = Order{Spawn: true, Mask: Mask(s.Tick())}
		s.Step(orders)
		testkit.OK(t, ring.Restore(s.Tick()-1))
		s.Step(orders)
		s.Hash()
	}
	for range 100 {
		tick()
	}
	testkit.NoAllocs(t, tick)
}

func TestTheExampleWorldPlaysJoinsAndReplays(t *testing.T) {
	for name, options := range map[string]rollback.Options{"plain": {}, "sparse": {Sparse: true}, "run ahead": {Delay: 2, RunAhead: 2}} {
		t.Run(name, func(t *testing.T) {
			a := swarmMatch(t, SwarmGame, options)
			a.Config.Audit = true
			var file bytes.Buffer
			recorder := a.Join(1, func(s *arena.Setup[Swarm, Order]) { s.Record = &file })
			leaver := a.Join(2)
			a.Reach(60, 5*time.Second)
			leaver.Stopped = true
			joiner := a.Join(2)
			a.Until(20*time.Second, func(p *arena.Peer[Swarm, Order]) bool { return len(p.Ticks) > 60 })
			a.Check(recorder, leaver, joiner)

			previous, now := &joiner.Previous().World, &joiner.State().World
			if len(previous.tables) == 0 || previous.tables[0] == now.tables[0] {
				t.Error("Previous has no tables of its own")
			}
			testkit.OK(t, recorder.Close())
			replay := testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
			testkit.OK(t, replays.Verify(SwarmGame, replay))
		})
	}
}

func TestAnInputMayBeSavedAsPlainData(t *testing.T) {
	g := game(func(sum *uint64, f *kernel.Frame[dial]) {
		for _, in := range f.Inputs {
			*sum = *sum*3 + in.inverted
		}
	})
	link := netsim.Link{Latency: 60 * time.Millisecond}
	a := arena.New(t, 1, g, arena.With(rollback.New[uint64, dial], rollback.Options{}), link, arena.Owners(2)...)
	a.Input = func(seat kernel.Seat, tick kernel.Tick) dial { return dial{inverted: uint64(tick) >> seat} }
	var file bytes.Buffer
	recorder := a.Join(1, func(s *arena.Setup[uint64, dial]) { s.Record = &file })
	a.Join(2)
	a.Reach(60, 5*time.Second)
	a.CheckWhole()
	testkit.OK(t, recorder.Close())
	replay := testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
	testkit.OK(t, replays.Verify(g, replay))
}

func TestTheManualQuotesTheExample(t *testing.T) {
	example := string(testkit.Must(os.ReadFile("example_ecs_test.go")))
	_, quoted, _ := strings.Cut(string(testkit.Must(os.ReadFile("../docs/ecs.md"))), "```go\n")
	quoted, _, _ = strings.Cut(quoted, "```")
	for paragraph := range strings.SplitSeq(quoted, "\n\n") {
		if paragraph == "" || !strings.Contains(example, paragraph) {
			t.Errorf("the example lacks:\n%s", paragraph)
		}
	}
}
