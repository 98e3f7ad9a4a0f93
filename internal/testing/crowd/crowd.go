// Package crowd is the workload by which replication is measured: 200 clients among 10,000 movers and any number of still
// entities, on a square of 2,048 m. Each client sees 200 m.
package crowd

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

// The workload's sizes.
const (
	Clients  = 200
	Movers   = 10_000
	TickRate = 60

	side  = 2048 * fixed.One
	sight = 200 * fixed.One
	// pace is 5 m/s, and fastestTurn half a turn a second.
	pace        = 5 * fixed.One / TickRate
	fastestTurn = fixed.Pi / TickRate
)

// Input is where a client walks, in 256ths of a turn.
type Input struct{ Heading uint8 }

// Walker is a client's own entity.
type Walker struct {
	Seat kernel.Seat `isotick:"seat"`
	Pos  fixed.Vec2  `isotick:"pos,step=1/32"`
}

// Entity is one of the crowd.
type Entity struct {
	Pos       fixed.Vec2 `isotick:"pos,step=1/32"`
	Heading   fixed.Q32  `isotick:"angle=8"`
	Animation uint8
	Health    uint8
	Turning   int32 `isotick:"secret"` // in the units of fixed.Q32, each tick
}

// State has the movers in the first slots of Entities.
type State struct {
	Rand     kernel.Rand          `isotick:"secret"`
	Bodies   []kernel.Entity      `isotick:"seats,owner"`
	Walkers  kernel.Table[Walker] `isotick:"predict"`
	Entities kernel.Table[Entity]
}

// Rules shows each client what is near it.
var Rules = replica.Rules[State]{See: func(s *State, v *replica.View) {
	replica.ShowNear(v, &s.Entities, s.Walkers.Get(s.Bodies[v.Seat()]).Pos, sight, nil)
}}

// Game returns the game with so many still entities.
func Game(still int) kernel.Game[State, Input] {
	return kernel.Game[State, Input]{
		Name: "crowd", Version: "1", TickRate: TickRate, MaxSeats: Clients,
		Init: func(s *State, m kernel.Match) error {
			s.populate(m, still)
			return nil
		},
		Step:   step,
		Decide: decide,
	}
}

func (s *State) populate(m kernel.Match, still int) {
	s.Rand = kernel.NewRand(m.Seed)
	somewhere := func() fixed.Vec2 { return fixed.Vec2{X: s.Rand.FixedRange(0, side), Y: s.Rand.FixedRange(0, side)} }
	for seat := range m.Seats {
		s.Bodies = append(s.Bodies, s.Walkers.Add(Walker{Seat: kernel.Seat(seat), Pos: somewhere()}))
	}
	s.Entities.Reserve(Movers + still)
	for range Movers + still {
		s.Entities.Add(Entity{Pos: somewhere(), Heading: s.Rand.FixedRange(-fixed.Pi, fixed.Pi), Health: 100})
	}
}

// Walk returns a client's input. It takes a new heading each second.
func Walk(seat kernel.Seat, t kernel.Tick) Input {
	random := kernel.NewRand(uint64(seat)<<32 | uint64(t+kernel.Tick(seat))/TickRate)
	return Input{Heading: uint8(random.Uint64())}
}

func stride(heading fixed.Q32) fixed.Vec2 { return fixed.Vec2{X: pace}.Rotate(heading) }

func step(s *State, f *kernel.Frame[Input]) {
	for _, w := range s.Walkers.All() {
		w.Pos = w.Pos.Add(stride(fixed.Pi / 128 * fixed.Q32(f.Inputs[w.Seat].Heading)))
	}
}

func decide(s *State, _ *kernel.Frame[Input]) {
	for i := range s.Entities.Items[:Movers] {
		e := &s.Entities.Items[i]
		if s.Rand.Chance(1, TickRate) {
			e.Animation, e.Turning = uint8(s.Rand.IntN(8)), 0
			if s.Rand.Chance(1, 2) {
				e.Turning = int32(s.Rand.FixedRange(-fastestTurn, fastestTurn))
			}
		}
		if s.Rand.Chance(1, 10*TickRate) {
			e.Health = uint8(s.Rand.Range(1, 100))
		}
		e.Heading += fixed.Q32(e.Turning)
		next := e.Pos.Add(stride(e.Heading))
		if inside := 0 <= next.X && next.X < side && 0 <= next.Y && next.Y < side; inside {
			e.Pos = next
		} else {
			e.Heading += fixed.Pi
		}
	}
}
