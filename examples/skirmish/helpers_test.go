package skirmish

import (
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type sim = kernel.Sim[State, Input]

func newSim(o Options, seats int, seed uint64) *sim {
	return testkit.Must(kernel.New(Game, o.Match(seats, seed)))
}

// bots returns a source of every seat's input.
func bots(seed uint64) func(*State) []Input {
	var all [MaxSeats]*Bot
	for seat := range all {
		all[seat] = NewBot(seed*MaxSeats + uint64(seat))
	}
	return func(s *State) []Input {
		inputs := make([]Input, len(s.Players))
		for seat := range inputs {
			inputs[seat] = all[seat].Input(s, kernel.Seat(seat))
		}
		return inputs
	}
}

func run(m *sim, ticks int) {
	for range ticks {
		m.Step(nil)
	}
}

func owned(s *State, seat kernel.Seat, k Kind) (ids []kernel.Entity) {
	for id, u := range s.Units.All() {
		if u.Owner() == seat && u.Kind == k {
			ids = append(ids, id)
		}
	}
	return ids
}

// middle returns a point near the middle of the map, where the ground is open.
func middle(s *State, x, y int) fixed.Vec2 {
	half := s.Terrain.Size() >> 1
	return fixed.Vec2{X: half + fixed.FromInt(x), Y: half + fixed.FromInt(y)}
}

func anywhere(s *State, r *kernel.Rand) fixed.Vec2 {
	for {
		size := s.Terrain.Size()
		pos := fixed.Vec2{X: r.FixedRange(0, size), Y: r.FixedRange(0, size)}
		if s.Terrain.Open(pos) {
			return pos
		}
	}
}

// melee is the game with all seats' units mixed over the map, each on its way to a place of its own, and too tough to
// die. Half fight whoever they meet, and half march through the fighting.
func melee() kernel.Game[State, Input] {
	g := Game
	g.Init = func(s *State, m kernel.Match) error {
		err := initState(s, m)
		r := kernel.NewRand(m.Seed)
		for _, u := range s.Units.All() {
			u.HP = 1 << 30
			if !u.Kind.IsBuilding() {
				u.Pos = anywhere(s, &r)
				u.Goal = anywhere(s, &r)
				u.Order = Moving + Order(r.IntN(2))
			}
		}
		return err
	}
	return g
}

func checkCounts(t *testing.T, s *State) {
	t.Helper()
	var units, buildings [MaxSeats]int32
	for id, u := range s.Units.All() {
		units[u.Seat]++
		if u.Kind.IsBuilding() {
			buildings[u.Seat]++
		}
		if !s.Terrain.Open(u.Pos) || u.HP <= 0 || u.HP > u.Kind.Stats().HP {
			t.Fatalf("tick %d: unit %v is in rock or has impossible health: %+v", s.Tick, id, *u)
		}
	}
	for seat, p := range s.Players {
		countsMatch := p.Units == units[seat] && p.Buildings == buildings[seat]
		if !countsMatch || p.Gold < 0 || p.Units > s.UnitLimit {
			t.Fatalf("tick %d: seat %d has %d units and %d buildings, and its counters say %+v", s.Tick, seat, units[seat], buildings[seat], p)
		}
	}
}
