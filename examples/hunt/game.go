package hunt

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	// TickRate is the number of ticks in a second.
	TickRate = 60
	// MaxSeats is the most players in a match.
	MaxSeats = 200

	aimBits = 16
)

// Game is the simulation. Start a match of it with [Options.Match], or with any number of seats and no options.
var Game = kernel.Game[State, Input]{
	Name:     "hunt",
	Version:  "1",
	TickRate: TickRate,
	MaxSeats: MaxSeats,
	Init:     initState,
	Step:     step,
	Decide:   decide,
	Sanitize: sanitize,
}

// Input is what a player does on one tick.
type Input struct {
	// X and Y are the stick, each -1, 0 or 1.
	X, Y int8
	// Aim is the direction in which the hunter faces. [AimAlong] makes one.
	Aim int16
	// Rifle fires for as long as it is held.
	Rifle bool
	// Rocket launches one rocket, however late it reaches the server.
	Rocket bool `isotick:"once"`
	// Lag is filled in by the library.
	Lag kernel.Lag
}

// AimAlong returns the [Input.Aim] for a direction.
func AimAlong(direction fixed.Vec2) int16 {
	return int16(fixed.QuantizeAngle(direction.Angle(), aimBits))
}

func sanitize(in Input) Input {
	in.X = min(max(in.X, -1), 1)
	in.Y = min(max(in.Y, -1), 1)
	return in
}

// initState also runs on each client, with a seed of 0. So the arena comes from the options, which are public.
func initState(s *State, m kernel.Match) error {
	options, err := readOptions(m.Options)
	if err != nil {
		return err
	}
	*s = State{
		Arena:       newArena(m.Seats, options.Map),
		Options:     options,
		Rand:        kernel.NewSecretRand(m.Seed),
		SecondsLeft: options.secondsLeft(0),
		Scores:      make([]Score, m.Seats),
		Bodies:      make([]kernel.Entity, m.Seats),
	}
	return nil
}

// step is the half of a tick that a client predicts. It reads no secret, and lets no hunter affect another.
func step(s *State, f *kernel.Frame[Input]) {
	f.Mark("rockets")
	s.flyRockets(f)

	f.Mark("hunters")
	for _, h := range s.Hunters.All() {
		h.Firing = false
		if h.Down {
			h.Respawn = countDown(h.Respawn)
			continue
		}
		if !f.Present(h.Seat) {
			continue
		}
		in := f.Inputs[h.Seat]
		h.Facing = fixed.DequantizeAngle(int32(in.Aim), aimBits)
		// Decide traces a shot from where the hunter stands then, so the stride comes first.
		s.walk(h, in)
		s.fire(f, h, in)
	}
}

// decide is the half of a tick that only a peer with the whole state runs.
func decide(s *State, f *kernel.Frame[Input]) {
	f.Mark("arrivals")
	s.seatPlayers(f)
	s.respawnHunters()
	for _, h := range s.Hunters.All() {
		h.Past.Record(f.Tick, h.Pos)
	}

	f.Mark("combat")
	s.judgeRifles(f)
	s.judgeRockets(f)

	f.Mark("pickups")
	s.takePickups(f)
	s.restock(f.Tick)

	f.Mark("victory")
	s.SecondsLeft = s.Options.secondsLeft(f.Tick + 1)
	if f.Tick+1 == s.Options.Ticks || s.killLimitReached() {
		f.End()
	}
}

func (s *State) killLimitReached() bool {
	for _, score := range s.Scores {
		if s.Options.Kills > 0 && score.Kills >= s.Options.Kills {
			return true
		}
	}
	return false
}

func countDown(ticks uint8) uint8 { return max(ticks, 1) - 1 }
