package rollback

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/netcode/timesync"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// The limits of a rollback match.
const (
	MaxPeers  = 8
	MaxWindow = policy.MaxWindow
)

// Options tune one peer's session, and may differ from peer to peer. The zero value is ready to use.
type Options struct {
	Delay  int // ticks of input delay; with AutoDelay, the least
	Window int // most ticks to predict; 0 means 8
	// AutoDelay makes the delay follow the ping, up and down, so that rollbacks stay about 50 ms deep.
	AutoDelay bool
	MaxDelay  int // the most that AutoDelay chooses; 0 means Delay + 8
	// Sparse saves a snapshot on every 32nd tick only. In exchange each tick is run once more when it is
	// confirmed, so it pays when copying the state takes longer than a step.
	Sparse bool
	// RunAhead hides up to this many ticks of input delay, at most 8. State and Previous then show a copy of the state that
	// has been run further, on the local inputs and predictions of the others. That costs a copy and as many steps on each
	// tick. Events are not run ahead.
	RunAhead int
	// Stress rolls back this many ticks on every frame, with or without a network, and makes Update fail with ErrDesync,
	// naming the tick and the fields, if one comes out differently. It is for playing a game in development.
	Stress int
}

// New starts a rollback session. It returns at once: the peers find each other during the first calls to Update. An error
// names the field of the game, the config or the options that is wrong.
func New[S, I any](g kernel.Game[S, I], c session.Config[S, I], o Options) (*session.Session[S, I], error) {
	o.Window = cmp.Or(o.Window, 8)
	o.MaxDelay = cmp.Or(o.MaxDelay, min(o.Delay+8, session.MaxDelay))
	if err := o.check(); err != nil {
		return nil, err
	}
	return session.New(g, c, policy.Policy{
		Name:     "rollback",
		MaxPeers: MaxPeers,
		Window:   o.Window,
		Turn:     1,
		CatchUp:  3,
		Stress:   o.Stress,
		Sparse:   o.Sparse,
		RunAhead: o.RunAhead,
		Delay:    o.Delay,
		Auto:     o.AutoDelay,
		Tuner:    &tuner{options: o},
		// Even an offset under half a tick is worked off, slowly, because it makes one player predict deeper than the other.
		Stretch: timesync.Stretch{Near: 0.004, Far: 0.012, Limit: 0.05},
	})
}

func (o Options) check() error {
	switch {
	case o.Delay < 0 || o.Delay > session.MaxDelay:
		return fmt.Errorf("rollback: Options.Delay is %d; it must be from 0 to %d", o.Delay, session.MaxDelay)
	case o.Window < 0 || o.Window > MaxWindow:
		return fmt.Errorf("rollback: Options.Window is %d; it must be from 1 to %d, or 0 for the default", o.Window, MaxWindow)
	case o.Stress < 0 || o.Stress > MaxWindow:
		return fmt.Errorf("rollback: Options.Stress is %d; it must be from 0 to %d", o.Stress, MaxWindow)
	case o.Stress > 0 && o.Sparse:
		return errors.New("rollback: Options.Stress needs the snapshots that Options.Sparse leaves out; set one of them")
	case o.MaxDelay < o.Delay || o.MaxDelay > session.MaxDelay:
		return fmt.Errorf("rollback: Options.MaxDelay is %d; it must be from Delay, %d, to %d", o.MaxDelay, o.Delay, session.MaxDelay)
	}
	return nil
}
