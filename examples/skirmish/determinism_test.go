package skirmish

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

var battle = Options{Units: 160}

// record plays bots far enough for their armies to meet, and returns the inputs of each tick and the hash after it.
func record(t *testing.T, ticks int) (inputs [][]Input, hashes []uint64) {
	t.Helper()
	m := newSim(battle, 8, 3)
	play := bots(3)
	for range ticks {
		before := m.Hash()
		inputs = append(inputs, play(m.State()))
		if m.Hash() != before {
			t.Fatal("a bot wrote to the state")
		}
		m.Step(inputs[len(inputs)-1])
		hashes = append(hashes, m.Hash())
	}
	if !slices.ContainsFunc(m.State().Players, func(p Player) bool { return p.Kills > 0 }) {
		t.Fatalf("there was no battle: %s", m.State().Summary())
	}
	return inputs, hashes
}

func TestScratchNeverChangesResults(t *testing.T) {
	inputs, hashes := record(t, 600)
	m := newSim(battle, 8, 3)
	r := kernel.NewRand(1)
	ring := kernel.NewRing(m, 8)

	// Another match leaves fields behind for other rocks and for every goal.
	other := newSim(Options{Units: 300}, 3, 9)
	other.Step(nil)
	for goal := range tileCount {
		other.State().paths.known[goal] = true
	}
	for int(m.Tick()) < len(inputs) {
		ring.Save()
		switch s := m.State(); {
		case m.Tick() == 200 && m != other:
			if err := other.UnmarshalBinary(testkit.Must(m.MarshalBinary())); err != nil {
				t.Fatal(err)
			}
			m = other
			ring = kernel.NewRing(other, 8)
		case r.Chance(1, 80):
			s.grid, s.paths = grid{}, paths{}
		case r.Chance(1, 10):
			_ = ring.Restore(m.Tick() - kernel.Tick(r.IntN(6))) // a tick that it does not hold changes nothing
		}
		tick := m.Tick()
		m.Step(inputs[tick])
		if m.Hash() != hashes[tick] {
			t.Fatalf("tick %d differs from the forward run", tick)
		}
	}
}

func TestSessionsMatchAForwardRun(t *testing.T) {
	const ticks = 500
	inputs, hashes := record(t, ticks+100)
	for name, mode := range map[string]arena.Mode[State, Input]{
		"lockstep": arena.With(lockstep.New[State, Input], lockstep.Options{}),
		"rollback": arena.With(rollback.New[State, Input], rollback.Options{}),
	} {
		link := netsim.Link{Latency: 80 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05}
		a := arena.New(t, 1, Game, mode, link, 1, 2, 3, 1, 2, 3, 1, 2)
		a.Config.Match = battle.Match(8, 3)
		a.Input = func(seat kernel.Seat, t kernel.Tick) Input { return inputs[t][seat] }
		a.JoinAll()
		a.Reach(ticks, time.Minute)
		a.CheckWhole()
		if a.Peers[0].Ticks[ticks-1].Hash != hashes[ticks-1] {
			t.Errorf("%s differs from the match that the bots played", name)
		}
	}
}

func TestUnitHasNoPadding(t *testing.T) {
	if fields, size := binary.Size(Unit{}), int(unsafe.Sizeof(Unit{})); fields != size {
		t.Errorf("a Unit's fields take %d of its %d bytes", fields, size)
	}
}

// Buffers grow until they fit the battle: the table's free list from the first death on, and the kernel's copies of the
// inputs over a few passes, since it hands its spare memory to commands of different lengths.
func TestNothingAllocatesInSteadyState(t *testing.T) {
	inputs, _ := record(t, 900)
	m := newSim(battle, 8, 3)
	for len(kernel.Events[Died](m)) == 0 {
		m.Step(inputs[m.Tick()])
	}
	start := m.Clone()
	ring := kernel.NewRing(m, 2)
	var blows int
	pass := func() {
		m.CopyFrom(start)
		clear(m.State().paths.known[:])
		for _, in := range inputs[start.Tick():] {
			ring.Save()
			m.Step(in)
			m.Hash()
			blows += len(kernel.Events[Struck](m))
		}
	}
	for range 3 {
		pass()
	}
	testkit.NoAllocs(t, pass)
	if blows == 0 {
		t.Errorf("no blow in %d ticks", m.Tick()-start.Tick())
	}
}
