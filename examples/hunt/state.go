package hunt

import (
	"fmt"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// State is the whole game. On a client, what the client may not see is absent or zero.
type State struct {
	Arena   Arena `isotick:"const"`
	Options Options
	// Rand places the hunters and the pickups. A client that had it could wait at the next spawn.
	Rand kernel.SecretRand
	// SecondsLeft is 0 in a match with no time limit. A count of ticks would change in every snapshot.
	SecondsLeft int32

	// Scores is the scoreboard, which everyone gets.
	Scores []Score `isotick:"seats"`
	// Bodies has the hunter of each seat that is present.
	Bodies []kernel.Entity `isotick:"seats,owner"`

	Hunters kernel.Table[Hunter] `isotick:"predict"`
	Rockets kernel.Table[Rocket] `isotick:"predict"`
	Pickups kernel.Table[Pickup]
}

// Score is one seat's row of the scoreboard. A player who is away keeps it.
type Score struct {
	Kills, Deaths int32
	Present       bool
}

// Hunter is a player's body. Lengths are in metres.
type Hunter struct {
	Seat   kernel.Seat `isotick:"seat"`
	Pos    fixed.Vec2  `isotick:"pos,step=1/32"`
	Facing fixed.Q32   `isotick:"angle=8"`
	// Life changes with each respawn, so that no client draws the hunter gliding to the new place.
	Life uint8 `isotick:"cut"`
	// Down says that the hunter has been killed, and waits to respawn.
	Down bool

	Health  int16 `isotick:"owner"`
	Rockets uint8 `isotick:"owner"`
	// Reload and Respawn count down the ticks until the next shot and the next life.
	Reload  uint8 `isotick:"owner"`
	Respawn uint8 `isotick:"owner"`
	// Firing tells Decide that Step has fired the rifle on this tick.
	Firing bool `isotick:"owner"`

	// Past is where the hunter has been in this life, for the shots of those who see the past.
	Past kernel.History[fixed.Vec2] `isotick:"secret"`
}

// Rocket is a projectile. Its owner's client predicts it from the tick on which it is launched.
type Rocket struct {
	Seat kernel.Seat `isotick:"seat"`
	Pos  fixed.Vec2  `isotick:"pos,step=1/32"`
	// Heading is the direction of flight.
	Heading fixed.Q32 `isotick:"angle=8"`
	// Fuse counts down the ticks of flight. At 0 the rocket has burst, and the next tick removes it.
	Fuse uint8 `isotick:"owner"`
}

// Pickup lies on the floor until a hunter who needs it walks over it.
type Pickup struct {
	Pos  fixed.Vec2 `isotick:"pos,step=1/32"`
	Kind PickupKind
}

// PickupKind says what a pickup gives.
type PickupKind uint8

// The kinds of pickup.
const (
	Medkit PickupKind = iota
	RocketBox
	pickupKinds
)

// Nobody is the leader in a tie.
const Nobody kernel.Seat = -1

// HunterOf returns a seat's hunter, or nil. On a client it finds only the client's own, because Bodies is private.
func (s *State) HunterOf(seat kernel.Seat) *Hunter {
	if seat < 0 || int(seat) >= len(s.Bodies) {
		return nil
	}
	return s.Hunters.Get(s.Bodies[seat])
}

// Leader returns the seat with the most kills, or [Nobody].
func (s *State) Leader() kernel.Seat {
	leader, most := Nobody, int32(0)
	for seat, score := range s.Scores {
		switch {
		case score.Kills > most:
			leader, most = kernel.Seat(seat), score.Kills
		case score.Kills == most:
			leader = Nobody
		}
	}
	return leader
}

// Summary says how the match stands, in a few words.
func (s *State) Summary() string {
	var kills int32
	for _, score := range s.Scores {
		kills += score.Kills
	}
	leader := s.Leader()
	if leader == Nobody {
		return fmt.Sprintf("kills %d, and nobody leads", kills)
	}
	return fmt.Sprintf("kills %d, and seat %d leads with %d", kills, leader, s.Scores[leader].Kills)
}
