package kernel

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/seats"
)

// Tick numbers the steps of a match. Tick t is the step that reads inputs t; a fresh match begins at 0.
type Tick int64

// Seat is a player's place in the match, counted from 0.
type Seat int

// The limits. Going past one is an error.
const (
	MaxSeats       = 64          // in a match, unless Game.MaxSeats says otherwise
	SeatLimit      = seats.Limit // for Game.MaxSeats: 1,024
	MaxTickRate    = 1000
	MaxNameSize    = 255       // bytes in Game.Name, and in Game.Version
	MaxOptionsSize = 1 << 20   // bytes in Match.Options
	MaxStateSize   = 256 << 20 // bytes in the encoding of a state
)

// Match is all that the first state depends on.
type Match struct {
	Seats   int
	Seed    uint64
	Options []byte // stage, characters, map: whatever Init reads
}

// Game is a set of rules over a state S and an input I. The package documentation lists the types that they may hold.
type Game[S, I any] struct {
	Name     string
	Version  string // changes with the rules, and with nothing that only the view uses
	TickRate int    // ticks a second, 1 to MaxTickRate

	// Init fills in a zero state. It may run more than once for a match, and must give the same result each time.
	Init func(state *S, m Match) error
	// Step runs one tick. Its result must depend on nothing but the state and the frame.
	Step func(state *S, f *Frame[I])
	// Sanitize is optional. It is applied once to each present seat's input on its way into Step.
	Sanitize func(in I) I
	// Predict is optional. It guesses an input that has not arrived; last is the newest real one, age ticks old.
	Predict func(state *S, seat Seat, last I, age int) I

	// MaxSeats is the most seats that the rules can take, up to SeatLimit. 0 means the constant MaxSeats.
	MaxSeats int
	// Decide is optional. It is the second half of each tick, and gets the frame as Step has left it. Only the prediction of
	// a replica's client skips it, so it is the place for what needs the whole state: hit tests, loot, AI and victory.
	Decide func(state *S, f *Frame[I])
}

func (g *Game[S, I]) check() error {
	switch {
	case g.Name == "":
		return errors.New("kernel: Game.Name is empty; name the game, so that peers and replays can recognize it")
	case len(g.Name) > MaxNameSize:
		return fmt.Errorf("kernel: Game.Name is %d bytes long; use at most %d", len(g.Name), MaxNameSize)
	case len(g.Version) > MaxNameSize:
		return fmt.Errorf("kernel: Game.Version is %d bytes long; use at most %d", len(g.Version), MaxNameSize)
	case g.TickRate < 1 || g.TickRate > MaxTickRate:
		return fmt.Errorf("kernel: Game.TickRate is %d; use 1 to %d ticks a second", g.TickRate, MaxTickRate)
	case g.MaxSeats < 0 || g.MaxSeats > SeatLimit:
		return fmt.Errorf("kernel: Game.MaxSeats is %d; use 1 to %d, or 0 for %d", g.MaxSeats, SeatLimit, MaxSeats)
	case g.Init == nil:
		return errors.New("kernel: Game.Init is nil; set it to the function that fills in the first state")
	case g.Step == nil:
		return errors.New("kernel: Game.Step is nil; set it to the function that runs one tick")
	}
	return nil
}

func (m Match) check(maxSeats int) error {
	switch {
	case m.Seats < 1 || m.Seats > SeatLimit:
		return fmt.Errorf("kernel: Match.Seats is %d; use 1 to %d", m.Seats, maxSeats)
	case m.Seats > maxSeats:
		return fmt.Errorf("kernel: Match.Seats is %d; use 1 to %d, or raise Game.MaxSeats if the rules can take more", m.Seats, maxSeats)
	case len(m.Options) > MaxOptionsSize:
		return fmt.Errorf("kernel: Match.Options is %d bytes long and the limit is %d; ship large data with the game and name it here",
			len(m.Options), MaxOptionsSize)
	}
	return nil
}

func (m Match) clone() Match {
	m.Options = append([]byte(nil), m.Options...)
	return m
}

func (m Match) equal(o Match) bool {
	return m.Seats == o.Seats && m.Seed == o.Seed && string(m.Options) == string(o.Options)
}
