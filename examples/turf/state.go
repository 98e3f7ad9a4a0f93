package turf

import (
	"fmt"

	"github.com/isotick/isotick/kernel"
)

// State is the whole game.
type State struct {
	Options Options
	Rand    kernel.Rand
	// Board holds Side rows of Side cells.
	Side  int
	Board []Paint
	// Players is by seat.
	Players []Player
}

// Player is the owner of a seat. One who is absent keeps the painted cells until others paint over them.
type Player struct {
	X, Y    int16
	Cells   int16 // that have this player's paint
	Refill  int8  // ticks until the next splash
	Present bool
}

// Paint says whose a cell is.
type Paint uint16

// Bare is a cell that is nobody's.
const Bare Paint = 0

// Nobody is the seat of a bare cell, and the leader in a tie.
const Nobody kernel.Seat = -1

// PaintOf returns a seat's paint.
func PaintOf(seat kernel.Seat) Paint { return Paint(seat + 1) }

// Seat returns whose paint this is.
func (p Paint) Seat() kernel.Seat { return kernel.Seat(p) - 1 }

func (s *State) onBoard(x, y int16) bool {
	return x >= 0 && y >= 0 && int(x) < s.Side && int(y) < s.Side
}

// Leader returns the seat with the most cells, or [Nobody].
func (s *State) Leader() kernel.Seat {
	leader, most := Nobody, int16(0)
	for seat, p := range s.Players {
		switch {
		case p.Cells > most:
			leader, most = kernel.Seat(seat), p.Cells
		case p.Cells == most:
			leader = Nobody
		}
	}
	return leader
}

// Summary says who leads, in a few words.
func (s *State) Summary() string {
	leader := s.Leader()
	if leader == Nobody {
		return "nobody leads"
	}
	return fmt.Sprintf("seat %d leads with %d cells", leader, s.Players[leader].Cells)
}
