package screen

import "github.com/isotick/isotick/internal/schema/plan"

// Handle is embedded by a session, through an unexported alias.
type Handle struct{ hooks Hooks }

// Hooks is what a session and package replica tell each other about a screen.
type Hooks struct {
	// Open returns the session's one screen, and makes it for a seat if there is none yet. It is nil unless the session is a
	// replica's server or standby.
	Open func(seat int) (s *Screen, isNew bool)
	// OnDraw is given the drawn state after each frame. It is nil without Config.Audit.
	OnDraw func(state plan.Address)
}

func (h *Handle) screenHooks() *Hooks { return &h.hooks }

// Of returns the hooks of a session.
func Of[T interface{ screenHooks() *Hooks }](session T) *Hooks { return session.screenHooks() }
