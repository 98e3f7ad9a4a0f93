package view

import (
	"time"

	"github.com/isotick/isotick/kernel"
)

// Match is all that a game's loop needs to play and draw. A session of any mode is one, and so are a replay's player and
// a replica's client, so one view serves them all. [kernel.Events] takes a Match, and returns the events of its last Update.
//
// A client has no state to draw until it has started, so give it to the view only then.
type Match[S any] interface {
	kernel.EventSource

	// Update moves the match on to a moment. It is called once a frame.
	Update(now time.Time) error
	// Done reports whether the match is over.
	Done() bool
	// Tick returns the next tick to run.
	Tick() kernel.Tick

	// Previous and State return the two states to draw between. They are read only, and valid until the next Update.
	Previous() *S
	State() *S
	// Alpha returns how far the view stands between the two, from 0 to 1.
	Alpha() float64
}
