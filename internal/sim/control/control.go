// Package control lets the library's own packages reach into a simulation or a frame without exporting the means.
package control

import (
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/events"
)

// Control is what the library sets on a simulation before a step, and reads after it.
type Control struct {
	Present seats.Set
	Fresh   seats.Set // the seats that have a new owner on the next step
	Ended   bool
	Journal *events.Journal     // nil discards events
	OnMark  func(system string) // nil in play
	Frame   *Control            // that of the frame which the simulation hands to the game; nil until the first step
}

// AtMark copies the end of the match from the frame in the middle of a step, so that a hash taken there shows the end.
func (c *Control) AtMark() { c.Ended = c.Ended || c.Frame.Ended }

// Handle is embedded, through an unexported alias, by each public type that has a Control.
type Handle struct{ c Control }

func (h *Handle) control() *Control { return &h.c }

// Source is a pointer to anything that embeds Handle.
type Source interface{ control() *Control }

// Of returns the Control of h. It is generic because a conversion between interfaces allocates once, at a random moment.
func Of[T Source](h T) *Control { return h.control() }

// In is Of for the type that embeds h. It inlines.
func In(h *Handle) *Control { return &h.c }
