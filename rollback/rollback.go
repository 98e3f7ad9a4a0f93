// Package rollback plays a match without waiting for the other players: it predicts their inputs, and when a guess turns
// out wrong it restores a snapshot and runs those ticks again.
package rollback

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/pace"
	"github.com/isotick/isotick/internal/policy"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// The limits of a rollback match.
const (
	MaxPeers  = 8
	MaxWindow = policy.MaxWindow
)

// Options may differ from peer to peer.
type Options struct {
	Delay  int // ticks of input delay; with AutoDelay, the least
	Window int // most ticks to predict; 0 means 8
	// AutoDelay makes the delay follow the ping, up and down, so that rollbacks stay about 50 ms deep.
	AutoDelay bool
	MaxDelay  int // the most that AutoDelay chooses; 0 means Delay + 8
	// Sparse saves a snapshot on every 32nd tick only. In exchange each tick is run once more when it is
	// confirmed, so it pays when copying the state takes longer than a step.
	Sparse bool
	// RunAhead hides up to this many ticks of input delay, at most 8: State and Previous show a copy that has been run on, with the
	// local inputs and guesses for the rest. It costs a copy and that many steps on each tick. Events are not run ahead.
	RunAhead int
	// Stress rolls back this many ticks on every frame, with or without a network, and makes Update fail with ErrDesync,
	// naming the tick and the fields, if one comes out differently. It is for playing a game in development.
	Stress int
}

// New starts a rollback session.
func New[S, I any](g kernel.Game[S, I], c session.Config[S, I], o Options) (*session.Session[S, I], error) {
	o.Window, o.MaxDelay = cmp.Or(o.Window, 8), cmp.Or(o.MaxDelay, min(o.Delay+8, session.MaxDelay))
	switch {
	case o.Delay < 0 || o.Delay > session.MaxDelay:
		return nil, fmt.Errorf("rollback: Options.Delay is %d; it must be from 0 to %d", o.Delay, session.MaxDelay)
	case o.Window < 0 || o.Window > MaxWindow:
		return nil, fmt.Errorf("rollback: Options.Window is %d; it must be from 1 to %d, or 0 for the default", o.Window, MaxWindow)
	case o.Stress < 0 || o.Stress > MaxWindow:
		return nil, fmt.Errorf("rollback: Options.Stress is %d; it must be from 0 to %d", o.Stress, MaxWindow)
	case o.Stress > 0 && o.Sparse:
		return nil, errors.New("rollback: Options.Stress needs the snapshots that Options.Sparse leaves out; set one of them")
	case o.MaxDelay < o.Delay || o.MaxDelay > session.MaxDelay:
		return nil, fmt.Errorf("rollback: Options.MaxDelay is %d; it must be from Delay, %d, to %d", o.MaxDelay, o.Delay, session.MaxDelay)
	}
	return session.New(g, c, policy.Policy{
		Name: "rollback", MaxPeers: MaxPeers, Window: o.Window, Turn: 1, CatchUp: 3, Stress: o.Stress, Sparse: o.Sparse, RunAhead: o.RunAhead,
		Delay: o.Delay, Auto: o.AutoDelay, Tuner: &tuner{options: o},
		// Even an offset under half a tick is worked off, slowly, because it makes one player predict deeper than the other.
		Stretch: pace.Stretch{Near: 0.004, Far: 0.012, Limit: 0.05},
	})
}
