// Package control lets the library's own packages reach into a simulation or a frame without exporting the means.
package control

import (
	"fmt"
	"math"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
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
	Storage Storage             // nil in a frame
}

// Storage saves and loads a simulation in pieces, so that the work can be spread over frames.
type Storage interface {
	// Header returns that of a snapshot of format 1 taken now, with the holders of the snapshot that the simulation was loaded
	// or migrated from. Its options and holders are read only.
	Header() snapshot.Header
	// Freeze makes a snapshot of format 1, in the memory of an earlier one. It costs only what lies outside the state's pages.
	Freeze(into *snapshot.Frozen) error
	// Save is Freeze for a saved game. It writes format 2 with the given holders, which are by seat, or nil.
	Save(into *snapshot.Frozen, holders []string) error
	// BeginLoad overwrites the simulation with a snapshot of its own match, and does not run Init. Until the filling is done,
	// state must not change. Until then, and after any error, the simulation is good only for being overwritten. The
	// simulation keeps the holders that it had.
	BeginLoad(h *snapshot.Header, state []byte) (*schema.Filling, error)
	// ReleasePages is for a simulation that is about to be dropped. It lets the copies reuse the pages that it shared.
	ReleasePages()
}

// Load is BeginLoad, and all of the filling at once.
func Load(s Storage, h *snapshot.Header, state []byte) error {
	filling, err := s.BeginLoad(h, state)
	if err != nil {
		return err
	}
	if _, err := filling.Work(math.MaxInt32); err != nil {
		return fmt.Errorf("kernel: the snapshot's state is malformed: %w", err)
	}
	return nil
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
