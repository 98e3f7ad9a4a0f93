package brawl

import (
	"cmp"
	"fmt"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// Nobody is the leader in a tie.
const Nobody kernel.Seat = -1

// State is the whole game.
type State struct {
	Options Options
	Rand    kernel.Rand

	World physics.World
	// These are bodies of the world.
	Island, Seesaw kernel.Entity
	Platforms      [len(routes)]kernel.Entity
	Crates         [len(crateStarts)]Crate

	// Fighters is by seat.
	Fighters []Fighter
}

// Fighter is the character of one seat.
type Fighter struct {
	Stocks int32
	Absent int32 // ticks for which the seat has been absent
	Wait   int32 // ticks until the fighter may return to the stage
	Held   Input // on the last tick

	// The rest begins anew with each stock.
	OnStage bool
	Mover   physics.Mover
	Facing  int8 // -1 or 1
	Damage  int32
	Attack  Attack
	Stun    int32 // ticks until the player has control again
	Shield  int32 // ticks until the fighter can be hit
	// These are given back by a landing, and by a hit.
	UsedAirJump, UsedUppercut bool
}

// Crate is a dynamic body that hurts for a while after an attack has sent it flying.
type Crate struct {
	Body    kernel.Entity
	Flight  int32 // ticks for which it still hurts
	Thrower kernel.Seat
}

func (s *State) seats() kernel.Seat { return kernel.Seat(len(s.Fighters)) }

func (s *State) survivors() (count int) {
	for seat := range s.Fighters {
		if s.Fighters[seat].Stocks > 0 {
			count++
		}
	}
	return count
}

// Leader returns the seat with the most stocks, and of those the least damage, or [Nobody].
func (s *State) Leader() kernel.Seat {
	leader, best := Nobody, &Fighter{}
	for seat := range s.seats() {
		me := &s.Fighters[seat]
		switch cmp.Or(cmp.Compare(me.Stocks, best.Stocks), cmp.Compare(best.Damage, me.Damage)) {
		case 1:
			leader, best = seat, me
		case 0:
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
	return fmt.Sprintf("seat %d leads with %d stocks and %d%% damage", leader, s.Fighters[leader].Stocks, s.Fighters[leader].Damage)
}
