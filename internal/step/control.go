// Package step lets the library's own packages reach into a simulation or a frame without exporting the means.
package step

import "github.com/isotick/isotick/internal/events"

// Control is what a driver sets before a step and reads after it.
type Control struct {
	Present uint64 // one bit for each seat
	Ended   bool
	Journal *events.Journal     // nil discards events
	OnMark  func(system string) // nil in play
	Frame   *Control            // of a simulation that has stepped: that of the frame which it hands to the game
}

// AtMark tells a simulation in the middle of a step whether the game has ended the match, so that its hash shows it.
func (c *Control) AtMark() { c.Ended = c.Ended || c.Frame.Ended }

// Handle is embedded, through an unexported alias, by each public type that has a Control.
type Handle struct{ c Control }

func (h *Handle) control() *Control { return &h.c }

// Source is a pointer to anything that embeds Handle.
type Source interface{ control() *Control }

// Of returns the Control of h. It is generic because a conversion between interfaces allocates once, at a random moment.
func Of[T Source](h T) *Control { return h.control() }

// AllSeats returns the presence mask of a full match of n seats.
func AllSeats(n int) uint64 { return 1<<uint(n) - 1 }

// In is Of for the type that embeds h. It inlines.
func In(h *Handle) *Control { return &h.c }
