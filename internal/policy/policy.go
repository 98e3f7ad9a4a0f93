// Package policy is the socket into which rollback and lockstep plug. A policy is a few numbers and a rule for the
// delay; all else is the session's.
package policy

import (
	"time"

	"github.com/isotick/isotick/internal/pace"
)

// The limits of every policy, in ticks.
const (
	MaxDelay  = 240
	MaxWindow = 240
)

// Policy says how a session treats inputs that have not come.
type Policy struct {
	Name     string
	MaxPeers int
	Window   int // the most ticks to predict; 0 waits for every input
	Delay    int
	Auto     bool // whether Tuner sets the delay from the start
	Tuner    Tuner
	Stretch  pace.Stretch
}

// Link is what is known of the path to one player.
type Link struct {
	RoundTrip, Jitter time.Duration
	Loss              float64
}

// Conditions is what a Tuner sees.
type Conditions struct {
	Now    time.Duration // since the session began
	Period time.Duration // of a tick
	Delay  int
	Links  []Link // never empty
}

// Tuner chooses the input delay. It is asked about ten times a second.
type Tuner interface {
	Delay(c Conditions) int
}
