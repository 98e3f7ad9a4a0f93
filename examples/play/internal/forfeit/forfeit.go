// Package forfeit decides when a player wins because the last opponent has gone and not come back.
package forfeit

import (
	"time"

	"github.com/isotick/isotick/kernel"
)

// Status says whether there is still an opponent.
type Status uint8

// The statuses.
const (
	Contested Status = iota // an opponent is there, or the match was decided by play
	Awaited                 // the last opponent has gone, and may still return
	Forfeited               // the last opponent did not return in time
)

// Standing is how the match stands for the player at this machine.
type Standing struct {
	Status   Status
	Opponent kernel.Seat   // who is awaited, or has forfeited
	Left     time.Duration // of the grace, while Awaited
}

// A Referee watches one match for one player.
type Referee interface {
	// Update is called once after each Update of the session, with the time since the last call.
	Update(elapsed time.Duration) Standing
}
