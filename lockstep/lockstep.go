package lockstep

import (
	"cmp"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/netcode/timesync"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// The limits of a lockstep match.
const (
	MaxPeers = 16
	MaxTurn  = policy.MaxTurn // in ticks
)

// Slow says what to do when a peer's ticks take longer to run than to play.
type Slow uint8

// The choices.
const (
	Wait     = Slow(policy.Wait)     // stall whenever the slow peer's inputs are late
	SlowDown = Slow(policy.SlowDown) // run evenly, at the speed that the slow peer can keep
	Drop     = Slow(policy.Drop)     // wait, and drop the slow peer once it has been too slow for Options.DropAfter
)

// Options may differ from peer to peer. The zero value adapts the delay to the network.
type Options struct {
	// Turn is how many ticks' inputs are read and sent at once. Longer turns take fewer packets. 0 means 1.
	Turn int
	// Delay fixes the input delay, in ticks. With 0 it adapts, unless Config.Ready is set.
	Delay int
	// MinDelay and MaxDelay bound a delay that adapts. A MaxDelay of 0 means two seconds' worth.
	MinDelay, MaxDelay int

	// Sparse saves a snapshot on every 32nd tick only. That spares a copy of the state on the others, unless the
	// game calls Previous. A large state is saved so without this option, as long as nothing reads its snapshots.
	Sparse bool
	// RunAhead hides up to this many ticks of input delay, at most 8. State and Previous then show a copy of the state that
	// has been run further, on the local inputs and predictions of the others. That costs a copy and as many steps on each
	// tick. Events are not run ahead.
	RunAhead int

	// Slow says what to do about a peer whose CPU cannot keep up. The default is Wait.
	Slow Slow
	// DropAfter is how long a peer may be too slow under Drop. 0 means 10 s.
	DropAfter time.Duration
}

// New starts a lockstep session. It returns at once: the peers find each other during the first calls to Update. An error
// names the field of the game, the config or the options that is wrong.
func New[S, I any](g kernel.Game[S, I], c session.Config[S, I], o Options) (*session.Session[S, I], error) {
	o.Turn = cmp.Or(o.Turn, 1)
	o.DropAfter = cmp.Or(o.DropAfter, 10*time.Second)
	o.MaxDelay = cmp.Or(o.MaxDelay, min(max(2*g.TickRate, o.MinDelay), session.MaxDelay))
	if err := o.check(); err != nil {
		return nil, err
	}
	if c.Ready != nil && o.Turn > 1 {
		return nil, fmt.Errorf("lockstep: Options.Turn is %d, and with Config.Ready each tick is a turn of its own; leave it 0", o.Turn)
	}
	return session.New(g, c, policy.Policy{
		Name:           "lockstep",
		MaxPeers:       MaxPeers,
		Turn:           o.Turn,
		CatchUp:        1,
		Slow:           policy.Slow(o.Slow),
		DropAfter:      o.DropAfter,
		Sparse:         o.Sparse,
		SparseIfUnread: true,
		RunAhead:       o.RunAhead,
		Delay:          cmp.Or(o.Delay, o.MinDelay),
		Auto:           o.Delay == 0 && c.Ready == nil,
		Tuner:          &tuner{options: o},
		// An offset under half a tick costs nothing here, and working it off could cross into a stall.
		Stretch: timesync.Stretch{Far: 0.7 / float64(max(g.TickRate, 10)), Limit: 0.2},
	})
}

func (o Options) check() error {
	switch {
	case o.Turn < 0 || o.Turn > MaxTurn:
		return fmt.Errorf("lockstep: Options.Turn is %d; it must be from 1 to %d, or 0 for 1", o.Turn, MaxTurn)
	case o.Delay < 0 || o.Delay > session.MaxDelay:
		return fmt.Errorf("lockstep: Options.Delay is %d; it must be from 1 to %d, or 0 to adapt", o.Delay, session.MaxDelay)
	case o.MinDelay < 0 || o.MinDelay > session.MaxDelay:
		return fmt.Errorf("lockstep: Options.MinDelay is %d; it must be from 0 to %d", o.MinDelay, session.MaxDelay)
	case o.MaxDelay < o.MinDelay || o.MaxDelay > session.MaxDelay:
		return fmt.Errorf("lockstep: Options.MaxDelay is %d; it must be from MinDelay, %d, to %d", o.MaxDelay, o.MinDelay, session.MaxDelay)
	case o.Slow > Drop:
		return fmt.Errorf("lockstep: Options.Slow is %d; it must be Wait, SlowDown or Drop", o.Slow)
	case o.DropAfter < 0:
		return fmt.Errorf("lockstep: Options.DropAfter is %v; it must be positive, or 0 for the default", o.DropAfter)
	}
	return nil
}
