package turf

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/isotick/isotick/kernel"
)

const (
	// TickRate is the number of ticks in a second.
	TickRate = 20
	// SplashRadius is how many cells a splash reaches in each direction.
	SplashRadius = 2
	// RefillTicks is the time from one splash to the next.
	RefillTicks = 2 * TickRate

	cellsPerSeat = 16
	smallestSide = 16
)

// Game is the rules. Start a match of it with [Options.Match], or with any number of seats and no options.
var Game = kernel.Game[State, Input]{
	Name:     "turf",
	Version:  "1",
	TickRate: TickRate,
	MaxSeats: kernel.SeatLimit,
	Init:     initState,
	Step:     step,
	Sanitize: sanitize,
}

// Input is what a player does on one tick.
type Input struct {
	// X and Y are the stick, each -1, 0 or 1.
	X, Y int8
	// Splash paints the cells around the player.
	Splash bool `isotick:"once"`
}

// Options are the settings of a match. With the zero value it never ends.
type Options struct {
	// Ticks ends the match after this many.
	Ticks kernel.Tick `json:"ticks,omitempty"`
}

// Match returns a match with these options.
func (o Options) Match(seats int, seed uint64) kernel.Match {
	data, _ := json.Marshal(o) // an integer always marshals
	return kernel.Match{Seats: seats, Seed: seed, Options: data}
}

func readOptions(data []byte) (Options, error) {
	var o Options
	if len(data) == 0 {
		return o, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&o); err != nil {
		return o, fmt.Errorf(`turf: Match.Options: %w; write them as {"ticks":1200}`, err)
	}
	if rest := bytes.TrimSpace(data[decoder.InputOffset():]); len(rest) > 0 {
		return o, fmt.Errorf("turf: Match.Options has %d bytes after its closing brace; remove them", len(rest))
	}
	if o.Ticks < 0 {
		return o, fmt.Errorf("turf: Options.Ticks is %d; use a number of ticks, or 0 for no limit", o.Ticks)
	}
	return o, nil
}

func initState(s *State, m kernel.Match) error {
	options, err := readOptions(m.Options)
	if err != nil {
		return err
	}
	side := smallestSide
	for side*side < cellsPerSeat*m.Seats {
		side++
	}
	*s = State{
		Options: options,
		Rand:    kernel.NewRand(m.Seed),
		Side:    side,
		Board:   make([]Paint, side*side),
		Players: make([]Player, m.Seats),
	}
	return nil
}

func sanitize(in Input) Input {
	in.X = min(max(in.X, -1), 1)
	in.Y = min(max(in.Y, -1), 1)
	return in
}

func step(s *State, f *kernel.Frame[Input]) {
	f.Mark("arrivals")
	for seat := range kernel.Seat(len(s.Players)) {
		if f.Fresh(seat) {
			s.arrive(seat)
		}
		s.Players[seat].Present = f.Present(seat)
	}

	f.Mark("painting")
	// The last to paint a cell keeps it, so the seats take turns to go first.
	first := int(f.Tick % kernel.Tick(len(s.Players)))
	for i := range s.Players {
		seat := kernel.Seat((first + i) % len(s.Players))
		if f.Present(seat) {
			s.play(seat, f.Inputs[seat])
		}
	}

	if f.Tick+1 == s.Options.Ticks {
		f.End()
	}
}

// arrive removes what an earlier owner of the seat has left, and puts the new one somewhere on the board.
func (s *State) arrive(seat kernel.Seat) {
	if s.Players[seat].Cells > 0 {
		for cell, paint := range s.Board {
			if paint == PaintOf(seat) {
				s.Board[cell] = Bare
			}
		}
	}
	s.Players[seat] = Player{X: int16(s.Rand.IntN(s.Side)), Y: int16(s.Rand.IntN(s.Side))}
}

func (s *State) play(seat kernel.Seat, in Input) {
	p := &s.Players[seat]
	if x, y := p.X+int16(in.X), p.Y+int16(in.Y); s.onBoard(x, y) {
		p.X, p.Y = x, y
	}
	p.Refill = max(p.Refill-1, 0)
	var radius int16
	if in.Splash && p.Refill == 0 {
		radius = SplashRadius
		p.Refill = RefillTicks
	}
	for y := p.Y - radius; y <= p.Y+radius; y++ {
		for x := p.X - radius; x <= p.X+radius; x++ {
			s.paint(x, y, seat)
		}
	}
}

func (s *State) paint(x, y int16, seat kernel.Seat) {
	if !s.onBoard(x, y) {
		return
	}
	cell := &s.Board[int(y)*s.Side+int(x)]
	if *cell != Bare {
		s.Players[cell.Seat()].Cells--
	}
	*cell = PaintOf(seat)
	s.Players[seat].Cells++
}
