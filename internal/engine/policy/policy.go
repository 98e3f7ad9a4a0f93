// Package policy says how far a peer predicts, which is all that tells rollback from lockstep. A policy is a few numbers
// and a rule for the input delay.
package policy

import (
	"time"

	"github.com/isotick/isotick/internal/netcode/timesync"
)

// The limits of every policy, in ticks.
const (
	MaxDelay    = 240
	MaxWindow   = 240
	MaxRunAhead = 8
	MaxTurn     = 120
)

// Policy says how a session treats inputs that have not come.
type Policy struct {
	Name   string
	Hosted bool // a server orders the inputs
	// Replicates says that the server's clients get a filtered state. Tags is the digest of how it is filtered.
	Replicates bool
	Tags       uint64
	MaxPeers   int
	Window     int // the most ticks to predict; 0 waits for every input
	Delay      int
	Auto       bool // whether Tuner sets the delay from the start
	Tuner      Tuner
	Stretch    timesync.Stretch
	Turn       int // ticks whose inputs are pulled together
	CatchUp    int // how many ticks one frame may run beyond its usual number

	Sparse bool // whether to save snapshots only now and then
	// SparseIfUnread lets a policy that never predicts become sparse by itself, where nothing would read the snapshots.
	SparseIfUnread bool
	RunAhead       int // ticks by which the view leads the simulation
	Stress         int // confirmed ticks to run again after each new one

	Slow      Slow
	DropAfter time.Duration
}

// Slow says what to do about a peer that cannot keep up.
type Slow uint8

// The choices.
const (
	Wait Slow = iota
	SlowDown
	Drop
)

// Link is what is known of the path to one player.
type Link struct {
	RoundTrip, Jitter time.Duration
	Loss              float64
}

// Conditions is what a Tuner sees.
type Conditions struct {
	Now    time.Duration // since the session began
	Period time.Duration // of a tick
	Repeat time.Duration // from one packet to the next
	Delay  int
	Links  []Link // never empty
}

// Tuner chooses the input delay. It is asked about ten times a second.
type Tuner interface {
	Delay(c Conditions) int
}
