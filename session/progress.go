package session

import (
	"fmt"

	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/peer"
)

// Phase is where a peer stands in a match, or on its way into one. Later releases may add phases.
type Phase uint8

// The phases.
const (
	Connecting = Phase(status.Connecting) // it waits for the handshake, or looks for a source
	Loading    = Phase(status.Loading)    // it waits for a snapshot
	CatchingUp = Phase(status.CatchingUp) // it runs the ticks since then; a joiner also waits for its first tick
	Watching   = Phase(status.Watching)   // it is a spectator
	Playing    = Phase(status.Playing)    // it is a player
	Resyncing  = Phase(status.Resyncing)  // the match stands still while the players exchange the evidence of a desync
)

// String returns the phase in words.
func (p Phase) String() string {
	if p < Connecting || p > Resyncing {
		return fmt.Sprintf("Phase(%d)", uint8(p))
	}
	return [...]string{"connecting", "loading", "catching up", "watching", "playing", "resyncing"}[p-Connecting]
}

// Progress is for a loading screen.
type Progress struct {
	Phase  Phase
	Source peer.ID // through which a spectator or a joiner gets the match
	// Received of Size compressed bytes have come. Size is 0 until the first bytes of the snapshot have come, and for a large
	// state it is a guess at first. While Resyncing they count the evidence in both directions.
	Received, Size int
	Behind         int // ticks that have come and are yet to be run
}

// Progress returns how far this peer has come.
func (s *Session[S, I]) Progress() Progress {
	p := s.engine.Topology.Progress()
	return Progress{Phase: Phase(p.Phase), Source: p.Source, Received: p.Received, Size: p.Size, Behind: p.Behind}
}
